"""Fused recurrent layers. At each step, each row of the batch meets every weight once."""

from collections.abc import Sequence

from shapelint.registry.costs import cost_fn
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape, TensorType

Outputs = Sequence[TensorType]

_GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}


@cost_fn("LSTMBlockCell")
def lstm_cell(c: InferenceContext, outputs: Outputs) -> Shape:
    """Its gradient op has no products: those are nodes of their own."""
    return c.input("x", 2)[:1] + c.input("w", 2)


@cost_fn("BlockLSTM BlockLSTMV2 BlockLSTMGrad BlockLSTMGradV2")
def lstm_sequence(c: InferenceContext, outputs: Outputs) -> Shape:
    """A gradient has one product for the inputs and one for the weights."""
    products = 2 if "Grad" in c.op.name else 1
    return Shape(products, c.scalar("seq_len_max"), c.input("x", 3)[1]) + c.input("w", 2)


@cost_fn("GRUBlockCell GRUBlockCellGrad")
def gru_cell(c: InferenceContext, outputs: Outputs) -> Shape:
    return Shape(c.input("x", 2)[0], c.input("w_ru", 2).size + c.input("w_c", 2).size)


@cost_fn("CudnnRNN CudnnRNNV2 CudnnRNNV3 CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3")
def cudnn_stack(c: InferenceContext, outputs: Outputs) -> Shape:
    """Every sequence counts at its padded length."""
    products = 2 if "Backprop" in c.op.name else 1
    return Shape(products, _cudnn_weights(c)) + c.input("input", 3)[:2]


def _cudnn_weights(c: InferenceContext) -> Dim:
    """The elements of the matrices among ``params``, whose own length is the device's business."""
    state, features = c.input("input_h", 3), c.input("input", 3)[2]
    cells, width = state[0 if c.attr("time_major", True) else 1], state[2]
    directions = 2 if c.attr("direction") == "bidirectional" else 1
    is_projected = bool(c.attr("num_proj", 0))
    units = c.input("input_c", 3)[2] if is_projected else width
    first_inputs = 0 if c.attr("input_mode") == "skip_input" else features
    inputs = directions * first_inputs + (cells - directions) * directions * width
    projections = cells * units * width if is_projected else 0
    return _GATES[c.attr("rnn_mode")] * units * (inputs + cells * width) + projections

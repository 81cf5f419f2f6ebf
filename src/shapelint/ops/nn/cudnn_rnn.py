"""cuDNN's stacks of recurrent layers, which keep all their weights in one opaque vector."""

from functools import partial

from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.registry import Results, defines, derived, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, Dim, Shape

_GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}


def _directions(c: InferenceContext, direction: str) -> int:
    return 2 if direction == "bidirectional" else 1


def _forward(
    c: InferenceContext,
    steps: Input,
    /,
    input_h: Input,
    input_c: Input,
    params: Input,
    rnn_mode: str,
    sequence_lengths: Input | None = None,
    time_major: bool = True,
    num_proj: int = 0,
    directions: int = derived(_directions),
) -> tuple[Shape, Shape, Shape]:
    """The shapes of the output sequence and of the last hidden and cell states."""
    sequence, hidden = steps.ranked(3), input_h.ranked(3)
    params.ranked(1)
    batch_axis = 1 if time_major else 0
    batch = c.same(sequence[batch_axis], hidden[batch_axis], "the batch sizes of 'input' and 'input_h'")
    if sequence_lengths:
        sequence_lengths.ranked(1)
    hidden, cell = hidden.replaced(batch_axis, batch), SCALAR
    if rnn_mode == "lstm":
        what = "the shapes of 'input_h' and 'input_c'"
        cell = input_c.ranked(3)
        if num_proj:  # the hidden state is projected to a width of its own
            cell = c.merge(hidden[:2], cell[:2], what) + cell[2:]
        else:
            hidden = cell = c.merge(hidden, cell, what)
    return sequence.replaced(batch_axis, batch).replaced(2, directions * hidden[2]), hidden, cell


def _weights(
    c: InferenceContext,
    steps: Input,
    /,
    input_h: Input,
    input_c: Input,
    rnn_mode: str,
    input_mode: str,
    time_major: bool = True,
    num_proj: int = 0,
    directions: int = derived(_directions),
) -> Dim:
    """The elements of the matrices among ``params``, whose own length is the device's business."""
    state = input_h.ranked(3)
    cells, width = state[0 if time_major else 1], state[2]
    units = input_c.ranked(3)[2] if num_proj else width
    first_inputs = 0 if input_mode == "skip_input" else steps.ranked(3)[2]
    inputs = directions * first_inputs + (cells - directions) * directions * width
    projections = cells * units * width if num_proj else 0
    return _GATES[rnn_mode] * units * (inputs + cells * width) + projections


def _cost(
    c: InferenceContext, results: Results, steps: Input, /, weights: Dim = derived(_weights), *, products: int = 1
) -> Shape:
    """At each step, each row of the batch meets every weight. Every sequence counts at its padded length."""
    return Shape(products, weights) + steps.ranked(3)[:2]


@defines("CudnnRNN CudnnRNNV2 CudnnRNNV3", cost=_cost)
def rnn(c: InferenceContext, outputs: tuple[Shape, Shape, Shape] = derived(_forward)) -> list[Shape]:
    return with_workspace_outputs(c, *outputs)


@defines("CudnnRNNBackprop CudnnRNNBackpropV2 CudnnRNNBackpropV3", cost=partial(_cost, products=2))
def rnn_grad(
    c: InferenceContext,
    steps: Input,
    /,
    input_h: Input,
    input_c: Input,
    params: Input,
    output: Input,
    output_h: Input,
    output_c: Input,
    output_backprop: Input,
    output_h_backprop: Input,
    output_c_backprop: Input,
    rnn_mode: str,
    forward: tuple[Shape, Shape, Shape] = derived(_forward),
) -> list[Shape]:
    pairs = [(output, output_backprop), (output_h, output_h_backprop)]
    if rnn_mode == "lstm":
        pairs.append((output_c, output_c_backprop))
    for pair, shape in zip(pairs, forward):
        for each in pair:
            c.merge(each.shape, shape, f"the shapes of '{each.name}' and of the forward result")
    return [steps.ranked(3), input_h.ranked(3), input_c.shape, params.ranked(1)]


@defines("CudnnRNNParamsSize")
def params_size(c: InferenceContext, num_layers: Input, num_units: Input, input_size: Input) -> Shape:
    c.scalars(num_layers, num_units, input_size)
    return Shape(1)


@defines("CudnnRNNCanonicalToParams CudnnRNNCanonicalToParamsV2")
def pack_params(c: InferenceContext) -> Shape:
    return Shape(c.fresh())


@defines("CudnnRNNParamsToCanonical CudnnRNNParamsToCanonicalV2")
def unpack_params(
    c: InferenceContext, params: Input, matrices: int = named("num_params", "num_params_weights")
) -> list[Shape]:
    params.ranked(1)
    return [Shape(UNKNOWN, UNKNOWN)] * matrices + [Shape(UNKNOWN)] * (c.output_count - matrices)

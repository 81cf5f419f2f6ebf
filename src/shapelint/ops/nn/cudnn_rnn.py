"""cuDNN's stacks of recurrent layers, which keep all their weights in one opaque vector."""

from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, Shape


def _forward(c: InferenceContext) -> tuple[Shape, Shape, Shape]:
    """The shapes of the output sequence and of the last hidden and cell states."""
    sequence, hidden = c.input("input", 3), c.input("input_h", 3)
    c.input("params", 1)
    batch_axis = 1 if c.attr("time_major", True) else 0
    batch = c.same(sequence[batch_axis], hidden[batch_axis], "the batch sizes of 'input' and 'input_h'")
    if c.has_input("sequence_lengths"):
        c.input("sequence_lengths", 1)
    hidden, cell = hidden.replaced(batch_axis, batch), SCALAR
    if c.attr("rnn_mode") == "lstm":
        what = "the shapes of 'input_h' and 'input_c'"
        cell = c.input("input_c", 3)
        if c.attr("num_proj", 0):  # the hidden state is projected to a width of its own
            cell = c.merge(hidden[:2], cell[:2], what) + cell[2:]
        else:
            hidden = cell = c.merge(hidden, cell, what)
    directions = 2 if c.attr("direction") == "bidirectional" else 1
    return sequence.replaced(batch_axis, batch).replaced(2, directions * hidden[2]), hidden, cell


@shape_fn("CudnnRNN", "CudnnRNNV2", "CudnnRNNV3")
def rnn(c: InferenceContext) -> list[Shape]:
    return with_workspace_outputs(c, *_forward(c))


@shape_fn("CudnnRNNBackprop", "CudnnRNNBackpropV2", "CudnnRNNBackpropV3")
def rnn_grad(c: InferenceContext) -> list[Shape]:
    outputs = ["output", "output_h"]
    if c.attr("rnn_mode") == "lstm":
        outputs.append("output_c")
    for output, shape in zip(outputs, _forward(c)):
        for name in (output, f"{output}_backprop"):
            c.merge(c.input(name), shape, f"the shapes of '{name}' and of the forward result")
    return [c.input("input", 3), c.input("input_h", 3), c.input("input_c"), c.input("params", 1)]


@shape_fn("CudnnRNNParamsSize")
def params_size(c: InferenceContext) -> Shape:
    c.scalars("num_layers", "num_units", "input_size")
    return Shape(1)


@shape_fn("CudnnRNNCanonicalToParams", "CudnnRNNCanonicalToParamsV2")
def pack_params(c: InferenceContext) -> Shape:
    return Shape(c.fresh())


@shape_fn("CudnnRNNParamsToCanonical", "CudnnRNNParamsToCanonicalV2")
def unpack_params(c: InferenceContext) -> list[Shape]:
    c.input("params", 1)
    weights = c.attr("num_params", None) or c.attr("num_params_weights")
    return [Shape(UNKNOWN, UNKNOWN)] * weights + [Shape(UNKNOWN)] * (c.output_count - weights)

"""Connectionist temporal classification: the loss, and the decoders."""

from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Dim, Shape, TensorType, gt, le, lt, valued


def _logits(c: InferenceContext) -> Shape:
    """The shape of ``inputs``, as time, batch and classes, checked against the lengths of the sequences."""
    steps, batch, classes = c.input("inputs", 3)
    batch = c.same(batch, c.input("sequence_length", 1)[0], "the batch sizes of 'inputs' and 'sequence_length'")
    c.require(gt(steps, 0), "input 'inputs' has no time steps")
    for length in c.value("sequence_length") or ():
        c.require(le(length, steps), "a sequence has the length {}, but there are only {} time steps", length, steps)
    return Shape(steps, batch, classes)


@shape_fn("CTCLoss", "CTCLossV2")
def ctc_loss(c: InferenceContext) -> tuple[Shape, Shape]:
    logits = _logits(c)
    labels, coordinates = c.input("labels_indices", 2)
    c.same(labels, c.input("labels_values", 1)[0], "the lengths of 'labels_indices' and 'labels_values'")
    c.same(coordinates, 2, "the columns of 'labels_indices' and the rank of the labels")
    return Shape(logits[1]), logits


def _decoded(c: InferenceContext, steps: Dim, batch: Dim, paths: int) -> list[Shape | TensorType]:
    """A sparse matrix of labels for each path, then the paths' probabilities."""
    counts = [c.fresh() for _ in range(paths)]
    longest = [c.fresh(most=steps) if c.effects.is_proving else UNKNOWN for _ in range(paths)]
    return [
        *[Shape(count, 2) for count in counts],
        *[Shape(count) for count in counts],
        *[valued(Shape(2), (batch, length)) for length in longest],
        Shape(batch, paths),
    ]


@shape_fn("CTCGreedyDecoder")
def greedy_decoder(c: InferenceContext) -> list[Shape | TensorType]:
    steps, batch, classes = _logits(c)
    c.require(gt(batch, 0), "input 'inputs' holds no sequences")
    blank = c.attr("blank_index")
    is_class = lt(blank, classes) if blank >= 0 else le(-blank, classes)
    c.require(is_class, "attr 'blank_index' is {}, but there are {} classes", blank, classes)
    return _decoded(c, steps, batch, 1)


@shape_fn("CTCBeamSearchDecoder")
def beam_search_decoder(c: InferenceContext) -> list[Shape | TensorType]:
    steps, batch, _ = _logits(c)
    return _decoded(c, steps, batch, c.attr("top_paths"))

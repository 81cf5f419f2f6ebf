"""Connectionist temporal classification: the loss, and the decoders."""

from shapelint.ops.common.coverage import BOOLEANS, FLOATS
from shapelint.ops.common.ranges import coordinates_in, spelt
from shapelint.ops.common.sizes import assume_elements
from shapelint.registry import ALL, Proof, Ranges, Results, Unprovable, any_value, defines, derived
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN, Dim, Shape, TensorType, ValueRange, all_of, ge, gt, le, lt, range_of, valued
from shapelint.types.ranges import Ranged


def _logits(c: InferenceContext, inputs: Input, sequence_length: Input) -> Shape:
    """The shape of ``inputs``, as time, batch and classes, checked against the lengths of the sequences."""
    steps, batch, classes = inputs.ranked(3)
    batch = c.same(batch, sequence_length.ranked(1)[0], "the batch sizes of 'inputs' and 'sequence_length'")
    c.require(gt(steps, 0), "input 'inputs' has no time steps")
    for length in sequence_length.value() or ():
        c.require(le(length, steps), "a sequence has the length {}, but there are only {} time steps", length, steps)
    return Shape(steps, batch, classes)


@defines("CTCLoss CTCLossV2", proof=Unprovable("a sequence of labels may hold the blank, or not fit its time steps"))
def ctc_loss(
    c: InferenceContext, labels_indices: Input, labels_values: Input, logits: Shape = derived(_logits)
) -> tuple[Shape, Shape]:
    labels, coordinates = labels_indices.ranked(2)
    c.same(labels, labels_values.ranked(1)[0], "the lengths of 'labels_indices' and 'labels_values'")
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


def _decoded_ranges(c: InferenceContext, results: Results, inputs: Input, top_paths: int = 1) -> Ranges:
    """Each path's indices come first, then their labels, and then their dense shapes."""
    dense_shapes = results[2 * top_paths : 3 * top_paths]
    found: list[Ranged | None] = [coordinates_in(spelt(sizes), is_ordered=True) for sizes in dense_shapes]
    found += [ValueRange.between(0, inputs.shape[2] - 1)] * top_paths
    return found + [None] * (top_paths + 1)


def _prove_decoding(
    c: InferenceContext, results: Results, inputs: Input, sequence_length: Input, top_paths: int = 1
) -> None:
    assume_elements(c, inputs.shape, "the logits")
    shortest, longest = (end.value for end in range_of(sequence_length.type))
    c.prove(all_of(ge(shortest, 0), le(longest, inputs.shape[0])), "a length may not fit the time steps")
    if top_paths > 1:
        c.cannot_prove("the search may find fewer paths than attr 'top_paths' asks for")


_DECODING = Proof(
    data=ALL,
    covers={"T": FLOATS, "merge_repeated": BOOLEANS, "blank_index": any_value, "beam_width": range(1, 2**31)},
    check=_prove_decoding,
)


@defines("CTCGreedyDecoder", ranges=_decoded_ranges, proof=_DECODING)
def greedy_decoder(c: InferenceContext, blank_index: int, logits: Shape = derived(_logits)) -> list[Shape | TensorType]:
    steps, batch, classes = logits
    c.require(gt(batch, 0), "input 'inputs' holds no sequences")
    is_class = lt(blank_index, classes) if blank_index >= 0 else le(-blank_index, classes)
    c.require(is_class, "attr 'blank_index' is {}, but there are {} classes", blank_index, classes)
    return _decoded(c, steps, batch, 1)


@defines("CTCBeamSearchDecoder", ranges=_decoded_ranges, proof=_DECODING)
def beam_search_decoder(
    c: InferenceContext, top_paths: int, logits: Shape = derived(_logits)
) -> list[Shape | TensorType]:
    steps, batch, _ = logits
    return _decoded(c, steps, batch, top_paths)

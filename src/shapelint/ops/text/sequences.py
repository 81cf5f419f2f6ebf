"""Trimming, joining, tagging and scoring sequences of tokens."""

from shapelint.ops.common.coverage import INDICES
from shapelint.ops.common.patterns import patterned
from shapelint.ops.common.ragged import made_splits, prove_nested_splits, prove_splits
from shapelint.ops.common.ranges import picked_range
from shapelint.ops.text.tokenizers import tokens_in_rows
from shapelint.registry import ALL, Proof, Ranges, Results, Unprovable, any_value, defines
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.types import SCALAR, Shape, dtypes, eq, ge

patterned({"MaxSpanningTree": "scores[batch,n,n] -> [batch] [batch,n]"}, proof=Unprovable("there may be no such tree"))
patterned(
    {
        "TFText>BoiseTagsToOffsets": "input_token_begin_row_splits(splits) -> [_k] [_k] [_k] [splits]",
        "TFText>OffsetsToBoiseTags": "input_token_begin_offsets(tokens) -> [tokens]",
    },
    proof=Unprovable("its tags and offsets may not fit each other"),
)

# Trimming


def _trimmed_ranges(c: InferenceContext, results: Results, input_values: Inputs) -> Ranges:
    kept = [picked_range(values.type).weakened() for values in input_values]
    return [*kept, *[made_splits(values.shape[0]) for values in results[: len(kept)]]]


def _prove_segments(
    c: InferenceContext, results: Results, max_sequence_length: Input, input_values: Inputs, input_row_splits: Inputs
) -> None:
    c.prove(max_sequence_length.shape == SCALAR, "the greatest length may not be a scalar", concern=Concern.SIZES)
    c.assume(ge(max_sequence_length.element(), 0), "the greatest length may be negative")
    for values, splits in zip(input_values, input_row_splits):
        c.prove(values.shape.rank == 1, "the values of a segment may not be a vector", concern=Concern.SIZES)
        c.assume(eq(splits.shape.size, input_row_splits[0].shape.size), "the segments may differ in their rows")
        prove_splits(c, splits, values.shape.size)


_TRIM = Proof(
    data="input_values input_row_splits",
    covers={"T": INDICES | {dtypes.STRING, dtypes.FLOAT32}, "Tsplits": INDICES},
    check=_prove_segments,
)


@defines("TFText>RoundRobinTrim", ranges=_trimmed_ranges, proof=_TRIM)
def trim(c: InferenceContext, input_values: Inputs, input_row_splits: Inputs) -> list[Shape]:
    """Each segment loses some of its values, and keeps its rows."""
    kept = [Shape(c.fresh(most=values.shape.size)) for values in input_values]
    return [*kept, *[Shape(splits.shape.size) for splits in input_row_splits]]


@defines("TFText>RoundRobinGenerateMasks", proof=_TRIM)
def trim_masks(c: InferenceContext, input_values: Inputs) -> list[Shape]:
    return [Shape(values.shape.size) for values in input_values]


# N-grams


def _ngram_ranges(c: InferenceContext, results: Results, input_row_splits: Inputs) -> Ranges:
    """Only the innermost rows change."""
    outer = [splits.type.range for splits in input_row_splits[:-1]]
    return [None, *outer, made_splits(results[0].shape[0])] if input_row_splits else None


def _prove_ngrams(c: InferenceContext, results: Results, input_values: Input, input_row_splits: Inputs) -> None:
    is_ragged = bool(input_row_splits) and input_values.shape.rank == 1
    c.prove(is_ragged, "a row of a dense tensor may be shorter than an n-gram", concern=Concern.SIZES)
    prove_nested_splits(c, input_row_splits, input_values.shape.size)


@defines(
    "TFText>NgramsStringJoin",
    ranges=_ngram_ranges,
    proof=Proof(
        data=ALL, covers={"width": range(1, 2**31), "axis": [-1], "string_separator": any_value}, check=_prove_ngrams
    ),
)
def ngrams(c: InferenceContext, input_values: Input, input_row_splits: Inputs) -> list[Shape]:
    """Without splits the input is dense, and its last axis is the one that shrinks."""
    values, splits = input_values.shape, [each.shape for each in input_row_splits]
    return [Shape(c.fresh()), *splits] if splits else [values.replaced(-1, c.fresh()) if values else values]


# Scores


@defines("RougeL", proof=Unprovable("the hypotheses and the references may not pair up, or alpha may exceed 1"))
def rouge(c: InferenceContext, hyp_splits: Input) -> Shape:
    return Shape(hyp_splits.shape.size - 1)


@defines("ConstrainedSequence", proof=Unprovable("the lengths and the transitions may not fit the scores"))
def constrained_sequence(c: InferenceContext, scores: Input) -> list[Shape]:
    return tokens_in_rows(c, scores.ranked(3)[0])

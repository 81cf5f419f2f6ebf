"""Joining strings, and splitting them into tokens."""

from shapelint.ops.common.coverage import BOOLEANS, INDICES
from shapelint.ops.common.ragged import check_ends, check_splits_within, made_splits, prove_splits
from shapelint.ops.common.sizes import at_least, merge_unless_scalar
from shapelint.ops.common.sparse import longest_row, sparse_result, valid_result
from shapelint.ops.math.reductions import reduction
from shapelint.ops.strings.elementwise import ELEMENTWISE
from shapelint.registry import ALL, Output, Outputs, Proof, Ranges, Results, any_value, defines, derived
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.types import SCALAR, Shape

# Joining


@defines(
    "StringFormat",
    proof=Proof(
        data=ALL, any_shape=ALL, covers=dict.fromkeys(["T", "template", "placeholder", "summarize"], any_value)
    ),
)
def string_format(c: InferenceContext, inputs: Inputs, template: str, placeholder: str) -> Shape:
    if not placeholder:
        c.cannot_prove("attr 'placeholder' is empty", concern=Concern.ATTR)
    elif (places := template.count(placeholder)) != len(inputs):
        c.fail("the template has {} placeholders, but there are {} inputs", places, len(inputs))
    return SCALAR


@defines("StringJoin", traits=ELEMENTWISE, proof=Proof(data=ALL, covers={"separator": any_value}))
def string_join(c: InferenceContext, inputs: Inputs) -> Shape:
    """Scalars go with any shape, and so may an input of unknown rank."""
    return merge_unless_scalar(c, [each.shape for each in inputs], "the shapes of the strings to join")


def _prove_axes(c: InferenceContext, results: Results, reduction_indices: Input) -> None:
    reduction_indices.constants()


@defines(
    "ReduceJoin", proof=Proof(data="inputs", covers={"keep_dims": BOOLEANS, "separator": any_value}, check=_prove_axes)
)
def reduce_join(c: InferenceContext, joined: Output = derived(reduction)) -> Output:
    return joined


# Splitting


@defines(
    "StringSplit StringSplitV2",
    ranges=valid_result,
    proof=Proof(data=ALL, covers={"skip_empty": BOOLEANS, "maxsplit": any_value}),
)
def string_split(c: InferenceContext, strings: Input, separator: Input, /) -> Outputs:
    separator.ranked(0)
    tokens = c.fresh()
    return sparse_result(tokens, Shape(strings.ranked(1)[0], longest_row(c, tokens)))


def _ngram_ranges(c: InferenceContext, results: Results) -> Ranges:
    return [None, made_splits(results[0].shape[0])]


def _prove_ngrams(
    c: InferenceContext,
    results: Results,
    data: Input,
    data_splits: Input,
    preserve_short_sequences: bool,
    pad_width: int,
) -> None:
    prove_splits(c, data_splits, data.shape[0])
    c.prove(not preserve_short_sequences or pad_width >= 0, "the padding's width is left open", concern=Concern.ATTR)


_NGRAM_OPTIONS = "separator ngram_widths left_pad right_pad pad_width preserve_short_sequences"


@defines(
    "StringNGrams",
    ranges=_ngram_ranges,
    proof=Proof(
        data=ALL, covers={**dict.fromkeys(_NGRAM_OPTIONS.split(), any_value), "Tsplits": INDICES}, check=_prove_ngrams
    ),
)
def string_ngrams(c: InferenceContext, data: Input, data_splits: Input, ngram_widths: tuple[int, ...]) -> Outputs:
    for width in ngram_widths:
        at_least(c, width, 1, "the width of an n-gram")
    (tokens,) = data.ranked(1)
    check_ends(c, data_splits, tokens)
    check_splits_within(c, data_splits, tokens)
    return Shape(c.fresh()), data_splits.ranked(1)

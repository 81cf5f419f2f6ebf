"""Tokenizers. One gives a flat list of tokens, and the splits that divide it into a row for each string."""

from shapelint.ops.common.coverage import BOOLEANS, INDICES
from shapelint.ops.common.handles import prove_known_handle
from shapelint.ops.common.patterns import patterned
from shapelint.ops.common.ragged import made_splits, prove_splits
from shapelint.ops.state.table_state import IMMUTABLE, MUTABLE
from shapelint.ops.strings.regex import check_pattern, may_match_nothing
from shapelint.registry import ALL, Proof, Ranges, Results, Unprovable, any_value, define, defines, named
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, Dim, Shape, ValueRange, dtypes, range_of

RUNS_A_MODEL = Unprovable("the tokenizer's own model, which shapelint does not read, may be malformed")
_MAY_NOT_FIT = Unprovable("the labels or offsets that it is given may not fit the strings")
_OFFSETS = ValueRange.between(0, UNKNOWN)


def _are_splits(c: InferenceContext) -> list[bool]:
    """Which outputs are named for splits. Every other has an element for each token."""
    assert c.op.outputs is not None
    return [name.endswith("splits") for name in c.op.outputs.spans]


def tokens_in_rows(c: InferenceContext, rows: Dim) -> list[Shape]:
    tokens = Shape(c.fresh())
    return [Shape(rows + 1) if is_splits else tokens for is_splits in _are_splits(c)]


def token_ranges(c: InferenceContext, results: Results) -> Ranges:
    return [made_splits(results[0].shape[0]) if is_splits else None for is_splits in _are_splits(c)]


def tokenize(c: InferenceContext, strings: Input, /) -> list[Shape]:
    return tokens_in_rows(c, strings.shape.size)


# By fixed rules


def _prove_vector(c: InferenceContext, results: Results, strings: Input, /, input_config: Input | None = None) -> None:
    c.prove(strings.shape.rank == 1, "the strings may not be a vector", concern=Concern.SIZES)
    c.prove(not input_config or input_config.shape == SCALAR, "its table may not be one string", concern=Concern.SIZES)


define(
    "TFText>ByteSplitWithOffsets TFText>WhitespaceTokenizeWithOffsetsV2",
    tokenize,
    ranges=token_ranges,
    proof=Proof(data=ALL, check=_prove_vector),
)


def _prove_progress(c: InferenceContext, results: Results, delim_regex_pattern: Input) -> None:
    if may_match_nothing(delim_regex_pattern):
        c.cannot_prove("the delimiter may be empty, and then the kernel never ends", concern=Concern.TERMINATION)


@defines("RegexSplitWithOffsets", ranges=token_ranges, proof=Proof(data="input", check=_prove_progress))
def regex_split(c: InferenceContext, strings: Input, delimiters: Input, kept_delimiters: Input, /) -> list[Shape]:
    check_pattern(c, delimiters)
    check_pattern(c, kept_delimiters)
    return tokenize(c, strings)


def _code_point_ranges(c: InferenceContext, results: Results, input_values: Input) -> Ranges:
    code_points, _, starts, *_ = results
    kept = range_of(input_values.type).weakened()
    return [kept, made_splits(code_points.shape[0]), _OFFSETS, _OFFSETS, made_splits(starts.shape[0])]


def _prove_code_points(c: InferenceContext, results: Results, input_values: Input, input_splits: Input) -> None:
    c.prove(input_values.shape.rank == 1, "the code points may not be a vector", concern=Concern.SIZES)
    prove_splits(c, input_splits, input_values.shape.size)


@defines(
    "UnicodeScriptTokenizeWithOffsets WhitespaceTokenizeWithOffsets",
    ranges=_code_point_ranges,
    proof=Proof(data=ALL, covers={"Tsplits": INDICES, "keep_whitespace": BOOLEANS}, check=_prove_code_points),
)
def tokenize_code_points(c: InferenceContext, input_splits: Input) -> list[Shape]:
    """The result is ragged twice: strings have tokens, and tokens have code points."""
    code_points, tokens = c.fresh(), c.fresh()
    return [Shape(code_points), Shape(tokens + 1), Shape(tokens), Shape(tokens), Shape(input_splits.shape.size)]


patterned({"SentenceFragmentsV2": "doc(rows) -> [_k] [_k] [_k] [_k] [rows]"}, proof=Proof(data=ALL))

# By a vocabulary

_SPLITS = "row_splits"


def _wordpiece_ranges(c: InferenceContext, results: Results, output_row_partition_type: str = "") -> Ranges:
    pieces = results[0].shape[0]
    rows = made_splits(pieces) if output_row_partition_type == _SPLITS else ValueRange.between(0, pieces)
    return [None, rows, _OFFSETS, _OFFSETS]


def _prove_vocabulary(c: InferenceContext, results: Results, vocab_lookup_table: Input) -> None:
    prove_known_handle(c, vocab_lookup_table)
    if table := vocab_lookup_table.handle:
        is_filled = table.kind == MUTABLE or (table.kind == IMMUTABLE and c.effects.read(table) is not None)
        gives_ids = [part[:2] for part in table.parts] == [(dtypes.STRING, SCALAR), (dtypes.INT64, SCALAR)]
        c.prove(is_filled and gives_ids, "the vocabulary may not be a filled table from strings to int64")


_WORDPIECE_OPTIONS = """
    suffix_indicator max_bytes_per_word max_chars_per_token use_unknown_token unknown_token split_unknown_characters
    output_row_partition_type
"""


@defines(
    "WordpieceTokenizeWithOffsets",
    ranges=_wordpiece_ranges,
    proof=Proof(data=ALL, covers=dict.fromkeys(_WORDPIECE_OPTIONS.split(), any_value), check=_prove_vocabulary),
)
def wordpiece_tokenize(c: InferenceContext, input_values: Input, output_row_partition_type: str = "") -> list[Shape]:
    words, pieces = input_values.shape.size, Shape(c.fresh())
    return [pieces, Shape(words + 1 if output_row_partition_type == _SPLITS else words), pieces, pieces]


# By a model

define("FastWordpieceTokenizeWithOffsets PhraseTokenize", tokenize, ranges=token_ranges, proof=RUNS_A_MODEL)
patterned(
    {"SentencepieceOp SentencepieceVocabSizeOp": "-> []", "SentencepieceStringToIdOp": "-> input"}, proof=RUNS_A_MODEL
)


@defines(
    "SentencepieceTokenizeOp SentencepieceTokenizeWithOffsetsOp TFText>FastSentencepieceTokenize",
    ranges=token_ranges,
    proof=RUNS_A_MODEL,
)
def sentencepiece_tokenize(
    c: InferenceContext, strings: Input = named("input"), return_nbest: bool = False
) -> list[Shape]:
    """With ``return_nbest``, each string gets a row for each of its best tokenizations."""
    return tokens_in_rows(c, c.fresh() if return_nbest else strings.shape.size)


_MAY_BE_UNKNOWN = Unprovable("an id may not be in the tokenizer's vocabulary")
patterned({"SentencepieceIdToStringOp": "-> input"}, proof=_MAY_BE_UNKNOWN)


@defines(
    """
    SentencepieceDetokenizeOp TFText>FastSentencepieceDetokenize TFText>FastWordpieceDetokenize TFText>PhraseDetokenize
    """,
    proof=_MAY_BE_UNKNOWN,
)
def detokenize(c: InferenceContext, splits: Input = named("input_splits", "input_row_splits")) -> Shape:
    return Shape(splits.shape.size - 1)


# At given places

define("SplitMergeTokenizeWithOffsets TokenizerFromLogits", tokenize, ranges=token_ranges, proof=_MAY_NOT_FIT)
patterned(
    {
        "SentenceFragments": "row_lengths(rows) -> [_k] [_k] [_k] [_k] [rows]",
        "TFText>ByteSplitByOffsets": "input_start_offsets(pieces) input_row_splits(splits) -> [pieces] [splits]",
    },
    proof=_MAY_NOT_FIT,
)

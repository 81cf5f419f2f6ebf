"""The ops of TensorFlow Text. A tokenizer gives a flat list of tokens, and the splits that divide it into rows."""

from shapelint.ops.common.patterns import patterned
from shapelint.registry import defines, named
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import UNKNOWN, Dim, Shape

patterned({
    "CaseFoldUTF8 NormalizeUTF8 NormalizeUTF8WithOffsetsMap": "-> input",
    "SentencepieceIdToStringOp SentencepieceStringToIdOp": "-> input",
    "SentencepieceOp SentencepieceVocabSizeOp": "-> []",
    "FindSourceOffsets": "-> input_offsets_values",
    "MaxSpanningTree": "scores[batch,n,n] -> [batch] [batch,n]",
    "SentenceFragments": "row_lengths(rows) -> [_k] [_k] [_k] [_k] [rows]",
    "SentenceFragmentsV2": "doc(rows) -> [_k] [_k] [_k] [_k] [rows]",
    "TFText>BoiseTagsToOffsets": "input_token_begin_row_splits(splits) -> [_k] [_k] [_k] [splits]",
    "TFText>OffsetsToBoiseTags": "input_token_begin_offsets(tokens) -> [tokens]",
    "TFText>ByteSplitByOffsets": "input_start_offsets(pieces) input_row_splits(splits) -> [pieces] [splits]",
})  # fmt: skip


def _tokenized(c: InferenceContext, rows: Dim) -> list[Shape]:
    """The output that is named for splits has those of ``rows`` rows. Every other has an element for each token."""
    assert c.op.outputs is not None
    tokens = Shape(c.fresh())
    return [Shape(rows + 1) if name.endswith("splits") else tokens for name in c.op.outputs.spans]


@defines("""
    FastWordpieceTokenizeWithOffsets PhraseTokenize RegexSplitWithOffsets SplitMergeTokenizeWithOffsets
    TFText>ByteSplitWithOffsets TFText>WhitespaceTokenizeWithOffsetsV2 TokenizerFromLogits
""")
def tokenize(c: InferenceContext, strings: Input, /) -> list[Shape]:
    return _tokenized(c, strings.shape.size)


@defines("SentencepieceTokenizeOp SentencepieceTokenizeWithOffsetsOp TFText>FastSentencepieceTokenize")
def sentencepiece_tokenize(
    c: InferenceContext, strings: Input = named("input"), return_nbest: bool = False
) -> list[Shape]:
    """With ``return_nbest``, each string gets a row for each of its best tokenizations."""
    return _tokenized(c, c.fresh() if return_nbest else strings.shape.size)


@defines("WordpieceTokenizeWithOffsets")
def wordpiece_tokenize(
    c: InferenceContext, input_values: Input, output_row_partition_type: str = "row_lengths"
) -> list[Shape]:
    words, pieces = input_values.shape.size, Shape(c.fresh())
    return [pieces, Shape(words + 1 if output_row_partition_type == "row_splits" else words), pieces, pieces]


@defines("UnicodeScriptTokenizeWithOffsets WhitespaceTokenizeWithOffsets")
def tokenize_code_points(c: InferenceContext, input_splits: Input) -> list[Shape]:
    """The result is ragged twice: strings have tokens, and tokens have code points."""
    code_points, tokens = c.fresh(), c.fresh()
    return [Shape(code_points), Shape(tokens + 1), Shape(tokens), Shape(tokens), Shape(input_splits.shape.size)]


@defines("FastBertNormalize")
def bert_normalize(c: InferenceContext, input_values: Input, get_offsets: bool = False) -> list[Shape]:
    splits = input_values.shape.size + 1 if get_offsets else UNKNOWN
    return [input_values.shape, Shape(c.fresh()), Shape(splits)]


@defines(
    "SentencepieceDetokenizeOp TFText>FastSentencepieceDetokenize "
    "TFText>FastWordpieceDetokenize TFText>PhraseDetokenize"
)
def detokenize(c: InferenceContext, splits: Input = named("input_splits", "input_row_splits")) -> Shape:
    return Shape(splits.shape.size - 1)


@defines("TFText>RoundRobinTrim")
def trim(c: InferenceContext, input_row_splits: Inputs) -> list[Shape]:
    """Each segment loses some of its values, and keeps its rows."""
    splits = [Shape(each.shape.size) for each in input_row_splits]
    return [*[Shape(c.fresh()) for _ in splits], *splits]


@defines("TFText>RoundRobinGenerateMasks")
def trim_masks(c: InferenceContext, input_values: Inputs) -> list[Shape]:
    return [Shape(each.shape.size) for each in input_values]


@defines("TFText>NgramsStringJoin")
def ngrams(c: InferenceContext, input_values: Input, input_row_splits: Inputs) -> list[Shape]:
    """Without splits the input is dense, and its last axis is the one that shrinks."""
    values, splits = input_values.shape, [each.shape for each in input_row_splits]
    return [Shape(c.fresh()), *splits] if splits else [values.replaced(-1, c.fresh()) if values else values]


@defines("TFText>Utf8Binarize")
def binarize(c: InferenceContext, input_tokens: Input, word_length: int, bits_per_char: int) -> Shape:
    return Shape(input_tokens.shape.size, word_length * bits_per_char)


@defines("RougeL")
def rouge(c: InferenceContext, hyp_splits: Input) -> Shape:
    return Shape(hyp_splits.shape.size - 1)


@defines("ConstrainedSequence")
def constrained_sequence(c: InferenceContext, scores: Input) -> list[Shape]:
    return _tokenized(c, scores.ranked(3)[0])

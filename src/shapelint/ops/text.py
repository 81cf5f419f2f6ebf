"""The ops of TensorFlow Text. A tokenizer gives a flat list of tokens, and the splits that divide it into rows."""

from shapelint.ops.common.patterns import patterned
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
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


@shape_fn(
    "FastWordpieceTokenizeWithOffsets", "PhraseTokenize", "RegexSplitWithOffsets", "SplitMergeTokenizeWithOffsets",
    "TFText>ByteSplitWithOffsets", "TFText>WhitespaceTokenizeWithOffsetsV2", "TokenizerFromLogits",
)  # fmt: skip
def tokenize(c: InferenceContext) -> list[Shape]:
    return _tokenized(c, c.input(0).size)


@shape_fn("SentencepieceTokenizeOp", "SentencepieceTokenizeWithOffsetsOp", "TFText>FastSentencepieceTokenize")
def sentencepiece_tokenize(c: InferenceContext) -> list[Shape]:
    """With ``return_nbest``, each string gets a row for each of its best tokenizations."""
    return _tokenized(c, c.fresh() if c.attr("return_nbest", False) else c.input("input").size)


@shape_fn("WordpieceTokenizeWithOffsets")
def wordpiece_tokenize(c: InferenceContext) -> list[Shape]:
    words, pieces = c.input("input_values").size, Shape(c.fresh())
    gives_splits = c.attr("output_row_partition_type", "row_lengths") == "row_splits"
    return [pieces, Shape(words + 1 if gives_splits else words), pieces, pieces]


@shape_fn("UnicodeScriptTokenizeWithOffsets", "WhitespaceTokenizeWithOffsets")
def tokenize_code_points(c: InferenceContext) -> list[Shape]:
    """The result is ragged twice: strings have tokens, and tokens have code points."""
    code_points, tokens = c.fresh(), c.fresh()
    return [Shape(code_points), Shape(tokens + 1), Shape(tokens), Shape(tokens), Shape(c.input("input_splits").size)]


@shape_fn("FastBertNormalize")
def bert_normalize(c: InferenceContext) -> list[Shape]:
    strings = c.input("input_values")
    splits = strings.size + 1 if c.attr("get_offsets", False) else UNKNOWN
    return [strings, Shape(c.fresh()), Shape(splits)]


@shape_fn(
    "SentencepieceDetokenizeOp", "TFText>FastSentencepieceDetokenize", "TFText>FastWordpieceDetokenize",
    "TFText>PhraseDetokenize",
)  # fmt: skip
def detokenize(c: InferenceContext) -> Shape:
    splits = "input_splits" if c.has_input("input_splits") else "input_row_splits"
    return Shape(c.input(splits).size - 1)


@shape_fn("TFText>RoundRobinTrim")
def trim(c: InferenceContext) -> list[Shape]:
    """Each segment loses some of its values, and keeps its rows."""
    splits = [Shape(shape.size) for shape in c.inputs("input_row_splits")]
    return [*[Shape(c.fresh()) for _ in splits], *splits]


@shape_fn("TFText>RoundRobinGenerateMasks")
def trim_masks(c: InferenceContext) -> list[Shape]:
    return [Shape(shape.size) for shape in c.inputs("input_values")]


@shape_fn("TFText>NgramsStringJoin")
def ngrams(c: InferenceContext) -> list[Shape]:
    """Without splits the input is dense, and its last axis is the one that shrinks."""
    values, splits = c.input("input_values"), c.inputs("input_row_splits")
    return [Shape(c.fresh()), *splits] if splits else [values.replaced(-1, c.fresh()) if values else values]


@shape_fn("TFText>Utf8Binarize")
def binarize(c: InferenceContext) -> Shape:
    return Shape(c.input("input_tokens").size, c.attr("word_length") * c.attr("bits_per_char"))


@shape_fn("RougeL")
def rouge(c: InferenceContext) -> Shape:
    return Shape(c.input("hyp_splits").size - 1)


@shape_fn("ConstrainedSequence")
def constrained_sequence(c: InferenceContext) -> list[Shape]:
    return _tokenized(c, c.input("scores", 3)[0])

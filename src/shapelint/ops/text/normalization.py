"""Normalizing strings, and turning them into numbers."""

from shapelint.ops.common.patterns import patterned
from shapelint.ops.text.tokenizers import RUNS_A_MODEL
from shapelint.registry import ALL, Proof, Unprovable, defines
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import UNKNOWN, Shape

_FORMS = ("NFC", "NFD", "NFKC", "NFKD")

patterned(
    {"CaseFoldUTF8 NormalizeUTF8 NormalizeUTF8WithOffsetsMap": "-> input"},
    proof=Proof(data=ALL, covers={"normalization_form": lambda form: form.upper() in _FORMS}),
)
patterned({"FindSourceOffsets": "-> input_offsets_values"}, proof=Unprovable("an offset may lie outside its string"))


@defines("FastBertNormalize", proof=RUNS_A_MODEL)
def bert_normalize(c: InferenceContext, input_values: Input, get_offsets: bool = False) -> list[Shape]:
    splits = input_values.shape.size + 1 if get_offsets else UNKNOWN
    return [input_values.shape, Shape(c.fresh()), Shape(splits)]


@defines(
    "TFText>Utf8Binarize",
    proof=Proof(
        data=ALL,
        covers={"word_length": range(1, 2**16), "bits_per_char": range(1, 33), "replacement_char": range(2**31)},
    ),
)
def binarize(c: InferenceContext, input_tokens: Input, word_length: int, bits_per_char: int) -> Shape:
    c.prove(input_tokens.shape.rank == 1, "the tokens may not be a vector", concern=Concern.SIZES)
    return Shape(input_tokens.shape.size, word_length * bits_per_char)

"""Strings as sequences of code points."""

import sys

from shapelint.ops.common.coverage import BOOLEANS, INDICES
from shapelint.ops.common.ragged import made_splits, prove_splits, row_count
from shapelint.ops.strings.elementwise import ELEMENTWISE, each_string
from shapelint.registry import ALL, Outputs, Proof, Ranges, Results, any_value, define, defines
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN, Shape, ValueRange

_ENCODINGS = ("UTF-8", "UTF8", "UTF-16-BE", "UTF-32-BE")
CODE_POINTS = ValueRange.between(0, sys.maxunicode)


def _prove_lenient(c: InferenceContext, results: Results, errors: str) -> None:
    if errors == "strict":
        c.cannot_prove("a string may not be in the encoding")


_DECODING = Proof(
    data=ALL,
    covers={
        "input_encoding": lambda name: name.upper() in _ENCODINGS,
        "output_encoding": any_value,
        "errors": any_value,
        "replacement_char": range(sys.maxunicode + 1),
        "replace_control_characters": BOOLEANS,
        "Tsplits": INDICES,
    },
    check=_prove_lenient,
)

define("UnicodeTranscode", each_string, traits=ELEMENTWISE, proof=_DECODING)
define("UnicodeScript", each_string, traits=ELEMENTWISE, proof=Proof(data=ALL, any_shape=ALL))


def _decoded_ranges(c: InferenceContext, results: Results) -> Ranges:
    offsets = [ValueRange.between(0, UNKNOWN)] * (len(results) - 2)
    return [made_splits(results[1].shape[0]), CODE_POINTS, *offsets]


@defines("UnicodeDecode UnicodeDecodeWithOffsets", ranges=_decoded_ranges, proof=_DECODING)
def unicode_decode(c: InferenceContext, strings: Input, /) -> Outputs:
    return [Shape(strings.shape.size + 1), *[Shape(c.fresh())] * (c.output_count - 1)]


def _prove_encoding(
    c: InferenceContext, results: Results, input_values: Input, input_splits: Input, errors: str
) -> None:
    prove_splits(c, input_splits, input_values.shape[0])
    if errors == "strict":
        c.cannot_prove("a number may not be that of a character")


@defines(
    "UnicodeEncode",
    proof=Proof(
        data=ALL,
        covers={
            "errors": any_value,
            "output_encoding": any_value,
            "replacement_char": range(sys.maxunicode + 1),
            "Tsplits": INDICES,
        },
        check=_prove_encoding,
    ),
)
def unicode_encode(c: InferenceContext, input_values: Input, input_splits: Input) -> Shape:
    return Shape(row_count(c, input_splits, input_values.ranked(1)[0]))

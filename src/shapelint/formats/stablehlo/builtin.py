"""The attributes and types of MLIR's builtin dialect that a module uses beside VHLO's, by their codes."""

from __future__ import annotations

from shapelint.formats.stablehlo import encodings, types
from shapelint.formats.stablehlo.attributes import Attribute
from shapelint.formats.stablehlo.cursor import Cursor
from shapelint.formats.stablehlo.entries import Decoder, Decoders, Entries
from shapelint.formats.stablehlo.scalars import FLOATS
from shapelint.formats.stablehlo.types import ScalarType, Type

_SIGNLESS, _SIGNED, _UNSIGNED = range(3)


def _integer_type(cursor: Cursor, _: Entries) -> ScalarType | None:
    bits, signedness = divmod(cursor.varint(), 4)
    if not 1 <= bits <= 64:
        return None
    if signedness == _SIGNLESS and bits == 1:
        return types.BOOL
    if signedness in (_SIGNLESS, _SIGNED):  # StableHLO takes a signless integer as signed
        return types.integer(bits)
    return types.unsigned(bits) if signedness == _UNSIGNED else None


_ATTRIBUTES: dict[int, Decoder[Attribute]] = {
    0: encodings.array,
    1: encodings.dictionary,
    2: encodings.string,
    4: lambda cursor, entries: entries.text(cursor),  # a reference to a symbol
    6: encodings.type_attribute,
    7: lambda cursor, entries: True,  # the unit attribute, which says all by being there
    8: encodings.number,
    9: encodings.number,
    18: encodings.dense,
}

_PLAIN_TYPES: dict[int, Type] = {
    1: types.INDEX,
    3: FLOATS["bfloat16"],
    4: FLOATS["float16"],
    5: FLOATS["float32"],
    6: FLOATS["float64"],
    12: types.NONE,
}

_TYPES: dict[int, Decoder[Type]] = {
    0: _integer_type,
    2: encodings.function_type,
    9: encodings.complex_type,
    13: encodings.ranked_tensor,
    14: encodings.encoded_tensor,
    15: encodings.tuple_type,
    18: encodings.unranked_tensor,
}

BUILTIN = Decoders(_ATTRIBUTES, _TYPES | encodings.without_parameters(_PLAIN_TYPES))

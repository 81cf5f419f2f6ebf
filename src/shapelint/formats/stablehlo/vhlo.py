"""The attributes and types of VHLO, by their codes. A code keeps its meaning in every version."""

from __future__ import annotations

from types import MappingProxyType

from shapelint.formats.stablehlo import encodings, types
from shapelint.formats.stablehlo.attributes import Attribute
from shapelint.formats.stablehlo.cursor import Cursor
from shapelint.formats.stablehlo.entries import Decoder, Decoders, Entries
from shapelint.formats.stablehlo.scalars import FLOATS, decode_float
from shapelint.formats.stablehlo.types import BufferType, QuantizedType, SizeBounds, Type


def _enum(*cases: str, start: int = 0) -> Decoder[Attribute]:
    by_number = dict(enumerate(cases, start))
    return lambda cursor, entries: by_number.get(cursor.varint())


def _boolean(cursor: Cursor, _: Entries) -> bool:
    number = cursor.varint()
    if number > 1:
        raise cursor.damage(f"a boolean is {number}")
    return bool(number)


def _double(cursor: Cursor) -> float:
    return decode_float(FLOATS["float64"], cursor.bits(64))


def _alias(cursor: Cursor, _: Entries) -> Attribute:
    fields: dict[str, Attribute] = {
        "output_tuple_indices": cursor.items(cursor.signed),
        "operand_index": cursor.signed(),
        "operand_tuple_indices": cursor.items(cursor.signed),
    }
    return MappingProxyType(fields)


def _result_accuracy(cursor: Cursor, entries: Entries) -> Attribute:
    fields: dict[str, Attribute] = {
        "atol": _double(cursor),
        "rtol": _double(cursor),
        "ulps": cursor.signed(),
        "mode": entries.attribute(cursor),
    }
    return MappingProxyType(fields)


def _quantized(cursor: Cursor, entries: Entries) -> QuantizedType:
    return QuantizedType(
        is_signed=bool(cursor.varint() & 1),
        storage=entries.type(cursor),
        expressed=entries.type(cursor),
        axis=None,
        scales=(_double(cursor),),
        zero_points=(cursor.signed(),),
        storage_range=(cursor.signed(), cursor.signed()),
    )


def _quantized_per_axis(cursor: Cursor, entries: Entries) -> QuantizedType:
    return QuantizedType(
        is_signed=bool(cursor.varint() & 1),
        storage=entries.type(cursor),
        expressed=entries.type(cursor),
        axis=cursor.varint(),
        storage_range=(cursor.signed(), cursor.signed()),
        scales=cursor.items(lambda: _double(cursor)),
        zero_points=cursor.items(cursor.signed),
    )


_ATTRIBUTES: dict[int, Decoder[Attribute]] = {
    1: encodings.array,
    2: _boolean,
    3: _enum("EQ", "NE", "GE", "GT", "LE", "LT"),
    4: _enum("NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"),
    5: _enum(
        "API_VERSION_UNSPECIFIED",
        "API_VERSION_ORIGINAL",
        "API_VERSION_STATUS_RETURNING",
        "API_VERSION_STATUS_RETURNING_UNIFIED",
        "API_VERSION_TYPED_FFI",
    ),
    6: encodings.dictionary,
    7: _enum("FFT", "IFFT", "RFFT", "IRFFT"),
    8: encodings.number,
    9: encodings.number,
    10: _alias,
    11: _enum("DEFAULT", "HIGH", "HIGHEST"),
    12: _enum("DEFAULT", "THREE_FRY", "PHILOX"),
    13: _enum("UNIFORM", "NORMAL", start=1),
    14: encodings.string,
    15: encodings.dense,
    16: _enum("TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"),
    17: encodings.type_attribute,
    18: lambda cursor, entries: SizeBounds(encodings.sizes(cursor)),
    19: _enum("DEFAULT", "HIGHEST", "TOLERANCE"),
    20: _result_accuracy,
}

_PLAIN_TYPES: dict[int, Type] = {
    0: types.BOOL,
    2: FLOATS["bfloat16"],
    3: FLOATS["float16"],
    4: FLOATS["float32"],
    5: FLOATS["float64"],
    6: FLOATS["float8_e4m3fn"],
    7: FLOATS["float8_e5m2"],
    9: types.INDEX,
    10: types.integer(4),
    11: types.integer(8),
    12: types.integer(16),
    13: types.integer(32),
    14: types.integer(64),
    15: types.unsigned(4),
    16: types.unsigned(8),
    17: types.unsigned(16),
    18: types.unsigned(32),
    19: types.unsigned(64),
    22: types.TOKEN,
    26: types.WITNESS,
    27: FLOATS["float8_e4m3fnuz"],
    28: FLOATS["float8_e5m2fnuz"],
    29: FLOATS["float8_e4m3b11fnuz"],
    31: types.integer(2),
    32: types.unsigned(2),
    33: types.NONE,
    34: FLOATS["tfloat32"],
    35: FLOATS["float8_e4m3"],
    36: FLOATS["float8_e3m4"],
    37: FLOATS["float4_e2m1fn"],
    38: FLOATS["float6_e2m3fn"],
    39: FLOATS["float6_e3m2fn"],
    40: FLOATS["float8_e8m0fnu"],
}

_TYPES: dict[int, Decoder[Type]] = {
    1: encodings.complex_type,
    8: encodings.function_type,
    20: encodings.ranked_tensor,
    21: encodings.encoded_tensor,
    23: encodings.tuple_type,
    24: _quantized,
    25: encodings.unranked_tensor,
    30: _quantized_per_axis,
    41: lambda cursor, entries: BufferType(encodings.ranked_tensor(cursor, entries)),
}

VHLO = Decoders(_ATTRIBUTES, _TYPES | encodings.without_parameters(_PLAIN_TYPES))

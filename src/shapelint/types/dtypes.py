"""Element types."""

from __future__ import annotations

from typing import Literal

from shapelint.errors import UsageError

Kind = Literal["bool", "int", "uint", "float", "complex", "quantized", "string", "handle"]

_REF_OFFSET = 100


class DType:
    """An element type. There is one instance of each, so compare them with ``is``."""

    __slots__ = ("base", "bits", "enum_name", "is_integer", "is_ref", "kind", "name", "number", "ref")

    def __init__(self, number: int, name: str, enum_name: str, kind: Kind, bits: int) -> None:
        self.number = number
        self.name = name
        self.enum_name = enum_name
        self.kind = kind
        self.bits = bits
        """The width of one element; 0 for strings and handles, which have no fixed one."""
        self.is_integer = kind in ("int", "uint")
        self.is_ref = number > _REF_OFFSET
        self.base = self
        self.ref = self

    @staticmethod
    def named(name: str) -> DType:
        """The type called ``float32`` in Python, ``float`` in an op declaration, or ``DT_FLOAT`` in a file."""
        if name not in _BY_NAME:
            raise UsageError(f"there is no dtype {name!r}")
        return _BY_NAME[name]

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest number of this integer type."""
        least = -(1 << (self.bits - 1)) if self.kind == "int" else 0
        return least, least + (1 << self.bits) - 1

    def wrap(self, number: int) -> int:
        """``number`` as this integer type stores it, in two's complement."""
        half = 1 << (self.bits - 1) if self.kind == "int" else 0
        return (number + half) % (1 << self.bits) - half

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return named, (self.name,)


BY_NUMBER: dict[int, DType] = {}
_BY_NAME: dict[str, DType] = {}


def named(name: str) -> DType | None:
    """Like `DType.named`, for a name that may be no type's."""
    return _BY_NAME.get(name)


def _define(number: int, name: str, kind: Kind, bits: int = 0, spelt: str = "") -> DType:
    enum_name = f"DT_{(spelt or name).upper()}"
    base = DType(number, name, enum_name, kind, bits)
    base.ref = DType(number + _REF_OFFSET, f"{name}_ref", f"{enum_name}_REF", kind, bits)
    base.ref.base = base
    for dtype in (base, base.ref):
        BY_NUMBER[dtype.number] = dtype
        _BY_NAME.update(dict.fromkeys((dtype.name, dtype.enum_name, dtype.enum_name[3:].lower()), dtype))
    return base


FLOAT32 = _define(1, "float32", "float", 32, spelt="float")
FLOAT64 = _define(2, "float64", "float", 64, spelt="double")
INT32 = _define(3, "int32", "int", 32)
UINT8 = _define(4, "uint8", "uint", 8)
INT16 = _define(5, "int16", "int", 16)
INT8 = _define(6, "int8", "int", 8)
STRING = _define(7, "string", "string")
COMPLEX64 = _define(8, "complex64", "complex", 64)
INT64 = _define(9, "int64", "int", 64)
BOOL = _define(10, "bool", "bool", 8)
QINT8 = _define(11, "qint8", "quantized", 8)
QUINT8 = _define(12, "quint8", "quantized", 8)
QINT32 = _define(13, "qint32", "quantized", 32)
BFLOAT16 = _define(14, "bfloat16", "float", 16)
QINT16 = _define(15, "qint16", "quantized", 16)
QUINT16 = _define(16, "quint16", "quantized", 16)
UINT16 = _define(17, "uint16", "uint", 16)
COMPLEX128 = _define(18, "complex128", "complex", 128)
FLOAT16 = _define(19, "float16", "float", 16, spelt="half")
RESOURCE = _define(20, "resource", "handle")
VARIANT = _define(21, "variant", "handle")
UINT32 = _define(22, "uint32", "uint", 32)
UINT64 = _define(23, "uint64", "uint", 64)
FLOAT8_E5M2 = _define(24, "float8_e5m2", "float", 8)
FLOAT8_E4M3FN = _define(25, "float8_e4m3fn", "float", 8)
FLOAT8_E4M3FNUZ = _define(26, "float8_e4m3fnuz", "float", 8)
FLOAT8_E4M3B11FNUZ = _define(27, "float8_e4m3b11fnuz", "float", 8)
FLOAT8_E5M2FNUZ = _define(28, "float8_e5m2fnuz", "float", 8)
INT4 = _define(29, "int4", "int", 4)
UINT4 = _define(30, "uint4", "uint", 4)
INT2 = _define(31, "int2", "int", 2)
UINT2 = _define(32, "uint2", "uint", 2)
FLOAT4_E2M1FN = _define(33, "float4_e2m1fn", "float", 4)

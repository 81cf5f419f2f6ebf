"""The types of a module. VHLO's and the builtin dialect's spellings of a type give the same record."""

from __future__ import annotations

from typing import Literal, TypeAlias

from attrs import field, frozen


@frozen
class Unknown:
    """A type, an attribute or an op's properties in an encoding that the reader does not know."""

    dialect: str
    data: memoryview = field(repr=False, hash=False)


@frozen
class ScalarType:
    name: str
    """As in `shapelint.types.dtypes` where TensorFlow has the type, such as ``float32`` or ``complex64``."""
    kind: Literal["bool", "int", "uint", "float", "complex"]
    bits: int


@frozen
class QuantizedType:
    """A stored integer stands for ``(stored - zero_point) * scale``."""

    is_signed: bool
    storage: Type
    expressed: Type
    axis: int | None
    """The axis along which scales and zero points vary. Without one, there is one of each."""
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    storage_range: tuple[int, int]


@frozen
class SizeBounds:
    """The most that each dynamic size of a tensor may be; `None` where there is no bound."""

    sizes: tuple[int | None, ...]


@frozen
class ShapedType:
    """A tensor."""

    element: Type
    shape: tuple[int | None, ...] | None
    """`None` stands for a dynamic size, and for the shape of an unranked tensor."""
    encoding: SizeBounds | Unknown | None = None


@frozen
class BufferType:
    """A mutable array, which only custom calls handle."""

    content: ShapedType


@frozen
class TupleType:
    members: tuple[Type, ...]


@frozen
class FunctionType:
    inputs: tuple[Type, ...]
    outputs: tuple[Type, ...]


@frozen
class UnitType:
    """A type whose values hold no data."""

    name: str


Type: TypeAlias = ScalarType | QuantizedType | ShapedType | BufferType | TupleType | FunctionType | UnitType | Unknown

BOOL = ScalarType("bool", "bool", 1)
INDEX = ScalarType("index", "int", 64)
TOKEN = UnitType("token")
WITNESS = UnitType("witness")
NONE = UnitType("none")
"""Stands in an attribute that is not set, such as the accumulation type of a ``dot_general``."""


def integer(bits: int) -> ScalarType:
    return ScalarType(f"int{bits}", "int", bits)


def unsigned(bits: int) -> ScalarType:
    return ScalarType(f"uint{bits}", "uint", bits)

"""The encodings that VHLO and the builtin dialect share, under different codes.

Each function reads what follows the code. It gives `None` if that is of a type which the reader does not know.
"""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType

from shapelint.formats.stablehlo import scalars
from shapelint.formats.stablehlo.attributes import Attribute
from shapelint.formats.stablehlo.constants import Dense
from shapelint.formats.stablehlo.cursor import Cursor
from shapelint.formats.stablehlo.entries import Decoder, Entries
from shapelint.formats.stablehlo.errors import UnsupportedModuleError
from shapelint.formats.stablehlo.types import FunctionType, ScalarType, ShapedType, SizeBounds, TupleType, Type, Unknown

MAX_RANK = 254
"""TensorFlow's own limit."""
_DYNAMIC = -(1 << 63)


def array(cursor: Cursor, entries: Entries) -> tuple[Attribute, ...]:
    return cursor.items(lambda: entries.attribute(cursor))


def dictionary(cursor: Cursor, entries: Entries) -> Mapping[str, Attribute]:
    pairs = cursor.items(lambda: (entries.text(cursor), entries.attribute(cursor)))
    by_name = dict(pairs)
    if len(by_name) != len(pairs):
        raise cursor.damage("a dictionary has a key twice")
    return MappingProxyType(by_name)


def string(cursor: Cursor, entries: Entries) -> str:
    return entries.string(cursor)


def type_attribute(cursor: Cursor, entries: Entries) -> Attribute:
    return entries.type(cursor)


def number(cursor: Cursor, entries: Entries) -> complex | None:
    scalar = entries.type(cursor)
    if isinstance(scalar, Unknown):
        return None
    if not isinstance(scalar, ScalarType) or scalar.kind == "complex":
        raise cursor.damage("a number has neither an integer nor a float type")
    return scalars.decode(scalar, cursor.bits(scalar.bits))


def dense(cursor: Cursor, entries: Entries) -> Dense | None:
    tensor = entries.type(cursor)
    if not isinstance(tensor, ShapedType) or not isinstance(tensor.element, ScalarType):
        return None
    if tensor.element.name == "tfloat32":  # releases of MLIR differ on how many bytes an element takes
        return None
    shape = tuple(size for size in tensor.shape or () if size is not None)
    if shape != tensor.shape:
        raise cursor.damage("a constant has no static shape")
    cursor.admit(len(shape))
    constant = Dense(tensor.element, shape, cursor.view(cursor.varint()))
    if not constant.is_well_formed:
        raise cursor.damage(f"a constant of {tensor.element.name}{list(shape)} has {len(constant.data)} bytes")
    return constant


def sizes(cursor: Cursor) -> tuple[int | None, ...]:
    stored = cursor.items(cursor.signed)
    if len(stored) > MAX_RANK:
        raise UnsupportedModuleError(f"a tensor has more than {MAX_RANK} axes")
    if any(_DYNAMIC < size < 0 for size in stored):
        raise cursor.damage("a size is negative")
    return tuple(None if size == _DYNAMIC else size for size in stored)


def ranked_tensor(cursor: Cursor, entries: Entries) -> ShapedType:
    shape = sizes(cursor)
    return ShapedType(entries.type(cursor), shape)


def encoded_tensor(cursor: Cursor, entries: Entries) -> ShapedType | None:
    encoding = entries.attribute(cursor)
    if not isinstance(encoding, SizeBounds | Unknown):
        return None
    shape = sizes(cursor)
    if isinstance(encoding, SizeBounds) and len(encoding.sizes) != len(shape):
        raise cursor.damage(f"a tensor of rank {len(shape)} has {len(encoding.sizes)} bounds")
    return ShapedType(entries.type(cursor), shape, encoding)


def unranked_tensor(cursor: Cursor, entries: Entries) -> ShapedType:
    return ShapedType(entries.type(cursor), None)


def complex_type(cursor: Cursor, entries: Entries) -> ScalarType | None:
    part = entries.type(cursor)
    return next((whole for whole, known in scalars.COMPLEX_PARTS.items() if known == part), None)


def tuple_type(cursor: Cursor, entries: Entries) -> TupleType:
    return TupleType(entries.types(cursor))


def function_type(cursor: Cursor, entries: Entries) -> FunctionType:
    return FunctionType(inputs=entries.types(cursor), outputs=entries.types(cursor))


def without_parameters(types: Mapping[int, Type]) -> dict[int, Decoder[Type]]:
    """Decoders for the types of which the code says everything."""

    def always(known: Type) -> Decoder[Type]:
        return lambda cursor, entries: known

    return {code: always(known) for code, known in types.items()}

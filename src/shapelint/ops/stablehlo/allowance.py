"""How large a module may become as it is lowered.

The bytecode stores a type, a name or a constant once, and an op refers to it in a byte or two. Lowering spells each use
out, so a small module could stand for a graph that no memory holds.
"""

from __future__ import annotations

from collections.abc import Iterable

from shapelint.formats.stablehlo import UnsupportedModuleError
from shapelint.formats.stablehlo.types import TupleType, Type
from shapelint.ops.stablehlo.encoding import StoredTensor

_PARTS_OF_ANY_MODULE = 500_000
_PARTS_PER_BYTE = 4
"""JAX's exports have less than one."""
_BYTES_IN_A_PART = 64


class Allowance:
    """A part is a tensor, a tuple, an item of a list, or some bytes of a name or a constant."""

    def __init__(self, module_bytes: int) -> None:
        self._limit = _PARTS_OF_ANY_MODULE + _PARTS_PER_BYTE * module_bytes
        self._spent = 0

    def spend(self, parts: int) -> None:
        self._spent += parts
        if self._spent > self._limit:
            raise UnsupportedModuleError(f"its types, names and constants come to more than {self._limit:,} parts")

    def spend_on_types(self, types: Iterable[Type]) -> None:
        for type in types:
            self.spend(1)
            if isinstance(type, TupleType):
                self.spend_on_types(type.members)

    def spend_on_name(self, name: str, copies: int = 1) -> None:
        self.spend(len(name) // _BYTES_IN_A_PART * copies)

    def spend_on_attr(self, value: object) -> None:
        if isinstance(value, tuple):
            self.spend(len(value))
        elif isinstance(value, str):
            self.spend_on_name(value)
        elif isinstance(value, StoredTensor) and value.content:
            self.spend(len(value.content) // _BYTES_IN_A_PART)

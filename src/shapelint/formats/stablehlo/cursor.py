"""The primitives of MLIR bytecode: varints, lists, indexes into tables, and sections."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from attrs import define

from shapelint.formats.stablehlo.errors import DamagedModuleError, UnsupportedModuleError

T = TypeVar("T")

MAX_ITEMS = 5_000_000
"""Of all lists and tables together. Each item is decoded once, so this bounds both time and memory."""
_PADDING = 0xCB


@define
class _Budget:
    items: int


@define
class Cursor:
    """A position in a part of the module. Nothing is copied, and offsets count from the module's first byte."""

    _data: memoryview
    offset: int
    _end: int
    _budget: _Budget

    @classmethod
    def over(cls, data: memoryview) -> Cursor:
        return cls(data, 0, len(data), _Budget(MAX_ITEMS))

    def copy(self) -> Cursor:
        return Cursor(self._data, self.offset, self._end, self._budget)

    @property
    def remaining(self) -> int:
        return self._end - self.offset

    def damage(self, problem: str) -> DamagedModuleError:
        return DamagedModuleError(f"{problem}, at byte {self.offset}")

    def expect_end(self, what: str) -> None:
        if self.remaining:
            raise self.damage(f"stray bytes follow {what}")

    def _advance(self, size: int) -> int:
        """Pass over ``size`` bytes, and give the offset of the first."""
        if size > self.remaining:
            raise self.damage(f"the data ends early, with {self.remaining} of {size} bytes")
        self.offset += size
        return self.offset - size

    def byte(self) -> int:
        return self._data[self._advance(1)]

    def view(self, size: int) -> memoryview:
        start = self._advance(size)
        return self._data[start : self.offset]

    def rest(self) -> memoryview:
        return self.view(self.remaining)

    def part(self, size: int) -> Cursor:
        start = self._advance(size)
        return Cursor(self._data, start, self.offset, self._budget)

    def varint(self) -> int:
        """The trailing zeros of the first byte say how many bytes follow."""
        first = self.byte()
        if first & 1:
            return first >> 1
        if first == 0:
            return int.from_bytes(self.view(8), "little")
        size = (first & -first).bit_length()
        return (first | int.from_bytes(self.view(size - 1), "little") << 8) >> size

    def flagged(self) -> tuple[int, bool]:
        """A varint whose lowest bit is a flag."""
        number = self.varint()
        return number >> 1, bool(number & 1)

    def signed(self) -> int:
        magnitude, is_negative = self.flagged()
        return ~magnitude if is_negative else magnitude

    def bits(self, width: int) -> int:
        """The bit pattern of an integer or a float of at most 64 bits."""
        pattern = self.byte() if width <= 8 else self.signed()
        return pattern % (1 << width)

    def admit(self, count: int) -> int:
        """``count``, provided that so many items fit in the budget."""
        self._budget.items -= count
        if self._budget.items < 0:
            raise UnsupportedModuleError(f"its lists and tables have more than {MAX_ITEMS:,} items")
        return count

    def repeat(self, count: int, read: Callable[[], T]) -> tuple[T, ...]:
        if count > self.remaining:  # every item takes at least a byte
            raise self.damage(f"a list of {count} items has only {self.remaining} bytes")
        return tuple([read() for _ in range(self.admit(count))])

    def items(self, read: Callable[[], T]) -> tuple[T, ...]:
        """A list that begins with its length."""
        return self.repeat(self.varint(), read)

    def entry(self, table: Sequence[T], what: str, index: int | None = None) -> T:
        """The entry of a table at ``index``, or else at the index that comes next."""
        if index is None:
            index = self.varint()
        if index >= len(table):
            raise self.damage(f"there is no {what} {index}")
        return table[index]

    def section(self) -> tuple[int, Cursor]:
        """A section's id and content."""
        is_aligned, section_id = divmod(self.byte(), 0x80)
        size = self.varint()
        if is_aligned:
            alignment = self.varint()
            if alignment.bit_count() != 1:
                raise self.damage(f"an alignment of {alignment} is no power of two")
            padding = self.repeat(-self.offset % alignment, self.byte)
            if any(byte != _PADDING for byte in padding):
                raise self.damage("a section's padding holds data")
        return section_id, self.part(size)

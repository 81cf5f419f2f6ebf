"""Dense constants, whose elements stay in the module's bytes until they are asked for."""

from __future__ import annotations

import math

from attrs import field, frozen

from shapelint.formats.stablehlo import scalars
from shapelint.formats.stablehlo.types import BOOL, ScalarType

MAX_KEPT_BYTES = 1 << 16
"""A larger constant is taken for weights. Its elements are not looked at, and may have been left out."""
MAX_ELEMENTS = 1 << 16
"""How many are decoded at once by default. A splat of a few bytes may stand for any number."""


@frozen
class Dense:
    """A tensor of numbers. Besides weights, lists of axes and sizes are stored so."""

    element: ScalarType
    shape: tuple[int, ...]
    data: memoryview = field(repr=False, hash=False)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_well_formed(self) -> bool:
        expected = _bytes_for(self.size) if self.element == BOOL else self.size * self._stride
        return self._is_splat or len(self.data) == expected or (not self.data and expected > MAX_KEPT_BYTES)

    @property
    def splat(self) -> complex | None:
        """The value of every element, if it is stored only once."""
        return self._element(0) if self._is_splat and self.size else None

    def elements(self, limit: int = MAX_ELEMENTS) -> tuple[complex, ...] | None:
        """Each `bool`, `int`, `float` or `complex` in row-major order; `None` if they are too many or left out."""
        size = self.size
        if size > limit or (size and not self.data):
            return None
        if self._is_splat:
            return (self._element(0),) * size
        if self.element == BOOL:  # eight to a byte, from the lowest bit
            return tuple(bool(self.data[index // 8] >> index % 8 & 1) for index in range(size))
        return tuple(map(self._element, range(size)))

    @property
    def _stride(self) -> int:
        return _bytes_for(self.element.bits)

    @property
    def _is_splat(self) -> bool:
        if len(self.data) != self._stride:
            return False
        # One byte of booleans is a splat if its bits agree. Otherwise it packs up to eight of them.
        return self.element != BOOL or self.data[0] in (0x00, 0xFF) or self.size == 1

    def _element(self, index: int) -> complex:
        start = index * self._stride
        return scalars.decode(self.element, int.from_bytes(self.data[start : start + self._stride], "little"))


def _bytes_for(bits: int) -> int:
    return (bits + 7) // 8

"""What each float dtype can hold, and rounding to it."""

from __future__ import annotations

import math
from typing import NamedTuple

from shapelint.types import dtypes
from shapelint.types.dtypes import DType

HUGE_IN_HALF = 32768.0
"""A number beyond this overflows float16 when it is doubled. Model code uses one to stand for infinity."""


class FloatFormat(NamedTuple):
    precision: int
    """The bits of the significand, with the one that is not stored."""
    max_exponent: int

    @property
    def epsilon(self) -> float:
        """The gap between 1 and the next number."""
        return 2.0 ** (1 - self.precision)

    @property
    def greatest(self) -> float:
        return (2 - self.epsilon) * 2.0**self.max_exponent

    @property
    def least_normal(self) -> float:
        return 2.0 ** (1 - self.max_exponent)

    def rounded(self, number: float) -> float:
        """The nearest number of this format, and from a tie the even one. Past the greatest, that is an infinity."""
        if self.precision == 53 or number == 0 or not math.isfinite(number):
            return number
        exponent = max(math.frexp(number)[1], 2 - self.max_exponent)
        unit = 2.0 ** (exponent - self.precision)
        size = round(abs(number) / unit) * unit
        return math.copysign(size if size <= self.greatest else math.inf, number)


FORMATS: dict[DType | None, FloatFormat] = {
    dtypes.FLOAT16: FloatFormat(11, 15),
    dtypes.BFLOAT16: FloatFormat(8, 127),
    dtypes.FLOAT32: FloatFormat(24, 127),
    dtypes.FLOAT64: FloatFormat(53, 1023),
}

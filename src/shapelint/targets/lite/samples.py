"""Enough of a constant's elements to tell whether they may all be one number, which the converter treats specially."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from shapelint.checks import CheckContext
from shapelint.types import Element

_SAMPLED_ELEMENTS = 64


class Sample(NamedTuple):
    """By default, nothing is known."""

    least: float = -math.inf
    greatest: float = math.inf
    """These bound the first element. Broadcasting pairs the first elements, so arithmetic can follow them."""
    varies: bool = False
    """Two of the elements are known to differ."""

    @staticmethod
    def of(elements: Sequence[Element] | None) -> Sample:
        numbers = [each for each in elements or () if isinstance(each, int | float) and not math.isnan(each)]
        if not elements or len(numbers) < len(elements):
            return Sample()
        return Sample(float(numbers[0]), float(numbers[0]), varies=min(numbers) < max(numbers))

    def may_be_all(self, number: float) -> bool:
        return not self.varies and self.least <= number <= self.greatest

    @property
    def may_be_infinite(self) -> bool:
        return self.may_be_all(math.inf) or self.may_be_all(-math.inf)


def stored_samples(context: CheckContext) -> dict[str, Sample]:
    """A sample of each variable that the checkpoint gives one for, by the name of its node."""
    from shapelint.checks.stored_values import leading_elements

    return {name: Sample.of(elements) for name, elements in leading_elements(context, _SAMPLED_ELEMENTS)}

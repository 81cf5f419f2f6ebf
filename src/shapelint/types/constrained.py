"""Which sizes of a request cannot be chosen on their own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from shapelint.types.conditions import Condition, Truth
from shapelint.types.shape import Shape
from shapelint.types.symbols import Symbol


def constrained_sizes(shapes: Iterable[Shape], conditions: Iterable[Truth]) -> set[Symbol]:
    """The sizes that several inputs have, or that a condition is about."""
    uses = Counter(name for shape in shapes for name in shape.symbols)
    shared = {name for name, count in uses.items() if count > 1}
    return shared.union(*(each.symbols for each in conditions if isinstance(each, Condition)))

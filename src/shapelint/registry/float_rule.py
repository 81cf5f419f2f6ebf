"""The part of a definition that says which floats an op gives."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple


class FloatRule(NamedTuple):
    apply: Callable[[Any], Any]
    """From a `FloatNode` to a `FloatRange` for all the outputs, or to a list with one for each of the first few."""
    may_fault: Callable[[Any], bool] | None = None
    """For an op with a restricted domain: whether the bounds of a `FloatNode`'s operands leave room for a fault."""
    divisor: int | None = None
    """The position of an input whose value alone can make a fault, whatever the other inputs are."""
    weights: int | None = None
    """The position of an input which, if it holds weights, decides the range whatever the other inputs are."""

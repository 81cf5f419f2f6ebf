"""A choice that is written as arithmetic: ``a * mask + b * (1 - mask)``. A decoder pads its finished rows so."""

from shapelint.registry import Operator
from shapelint.rules import InferenceContext, Input
from shapelint.rules.matching import capture, equal_to, match, matches, op, such_that
from shapelint.rules.upstream import Upstream
from shapelint.types import ValueRange, ge, le, range_of


def _is_a_mask(value: Upstream) -> bool:
    low, high = range_of(value.type)
    return ge(low.value, 0) is True and le(high.value, 1) is True


_WHERE_SET = op(Operator.MULTIPLY, capture("choice"), capture("mask", such_that(_is_a_mask)))
_WHERE_CLEAR = op(Operator.MULTIPLY, capture("choice"), op(Operator.SUBTRACT, equal_to(1), capture("mask")))


def blended_range(c: InferenceContext, x: Input, y: Input) -> ValueRange | None:
    """In a proof, the range of ``x + y`` if each of its elements is one of two choices."""
    if not c.effects.is_proving or not (x.type.range and y.type.range):
        return None
    terms = c.effects.sources()
    for first, second in (terms, terms[::-1]) if terms else ():
        for kept in matches(first, _WHERE_SET):
            if (other := match(second, _WHERE_CLEAR)) and other["mask"] == kept["mask"]:
                return range_of(kept["choice"].type).union(range_of(other["choice"].type)).weakened()
    return None

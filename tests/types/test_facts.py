"""What the simplifier must be able to see."""

import math

import pytest

from shapelint.types import any_of, broadcast, ceil_div, eq, ge, le, lt, maximum, minimum, ne, symbol
from shapelint.types.facts import Facts

a, b, h = map(symbol, "abh")


@pytest.mark.parametrize(
    ("known", "dim", "expected"),
    [
        ([eq(h % 8, 0)], 8 * (h // 8), h),
        ([eq(h % 8, 0)], 8 * ceil_div(h, 8), h),
        ([eq(h % 8, 0)], 4 * b * (h // 4), b * h),
        ([eq((a + b) % 2, 0)], 2 * ((a + b) // 2), a + b),
        ([eq(a % b, 0)], b * (a // b), a),
        ([le(h, 512)], minimum(h, 512), h),
        ([ge(a, b)], maximum(a - b, 0) + b, a),
        ([eq(a, b + 1)], broadcast(a, b + 1) - b, 1),
        ([], maximum(h, 4) - maximum(h - 4, 0), 4),
        ([], minimum(h, h + (-h) % 4), h),
    ],
)
def test_simplify(known, dim, expected):
    assert Facts(known).simplify(dim) == expected


@pytest.mark.parametrize(
    ("known", "goal", "expected"),
    [
        ([], any_of(eq(a * b, 0), ne(a * b, 0)), True),
        ([le(a, b), lt(b, h)], lt(a, h), True),
        ([le(a, b), lt(b, h)], ge(a, h), False),
        ([ge(a * b, 1)], ge(b, 1), True),
        ([ge(minimum(a, b), 3)], ge(a + b, 6), True),
        ([any_of(eq(a, 1), eq(a, b)), ge(b, 1)], le(a, b), True),
        ([le(a, b)], le(a * h, b * h), True),
        ([le(a, b)], lt(a, b), None),
    ],
)
def test_decide(known, goal, expected):
    assert Facts(known).decide(goal) is expected


def test_bounds():
    assert Facts([le(h, 512), ge(h, 3)]).bounds(2 * h + a) == (6, math.inf)
    assert Facts([le(a, h), le(h, 512)]).bounds(a) == (0, 512)

"""Long formulas, and what a contract states in their place."""

import pytest

from shapelint.contracts.floors import floors_for
from shapelint.contracts.shortening import shortened_dim
from shapelint.types import Symbol, any_of, eq, ge, maximum, minimum, symbol
from shapelint.types.facts import Facts
from shapelint.types.parsing import parse_dim

h, w = (symbol(Symbol(name, least=1)) for name in ("height", "width"))
WINDOW = minimum(minimum((h + 3) // 4, (w + 3) // 4), 7)


@pytest.mark.parametrize(
    ("long", "short"),
    [
        ("n - n // 2", "(n + 1) // 2"),
        ("n + n % 2", "2 * ((n + 1) // 2)"),
        ("(3 * n + 2) // 4 - n // 2", "(n + 3) // 4"),
        ("(n - n // 2) * (m - m // 2)", "((m + 1) // 2) * ((n + 1) // 2)"),
        ("m * (n // 2) + m * ((n + 1) // 2)", "m * n"),
        ("n // 2 + n // 3", "n // 2 + n // 3"),
    ],
)
def test_a_sum_of_quotients_is_fused(long, short):
    assert str(Facts().simplify(parse_dim(long))) == short


@pytest.mark.parametrize(
    "long",
    [
        maximum(minimum(h, 3) - 2, 0) * (h - 1)
        + minimum(minimum(h + 2 - maximum(minimum(h, 3) - 2, 0) * (h - 1), h), 3),
        maximum(2 * ((h * w + w + 1) // 2) - 1, 2 * ((h * w + w) // 2)),
        2 * (h * (w // 3) + w * (h // 5)) - 2 * ((h * (w // 3) + w * (h // 5)) // 2),
    ],
)
def test_a_shortened_formula_keeps_its_value(long):
    short = shortened_dim(long, Facts())
    assert len(str(short)) < len(str(long))
    for sizes in ({"height": height, "width": width} for height in range(1, 20) for width in range(1, 20)):
        assert short.substitute(sizes) == long.substitute(sizes)


def test_a_long_formula_is_spelt_with_its_common_factor_once():
    long = parse_dim("(height + 3) * ((width + 1) // 2) * (channels - 1) + 5")
    assert str(long).count("width") == 1
    assert parse_dim(str(long)) is long


def test_a_factor_that_absorbs_another_is_spelt_too():
    long = parse_dim("m * min(m * (n // 2) % 3, 1) * (n // 2) + max(m, 6) * (1 - min(m * (n // 2) % 3, 1))")
    assert parse_dim(str(long)) is long


def test_floors_are_where_a_window_stops_shrinking():
    assert floors_for([any_of(eq(WINDOW * WINDOW, 49), eq(WINDOW * WINDOW, 1))]) == {"height": 25, "width": 25}


def test_a_condition_that_large_sizes_can_fail_has_no_floors():
    assert floors_for([any_of(eq(WINDOW, 1), ge(h, 2 * w))]) == {}

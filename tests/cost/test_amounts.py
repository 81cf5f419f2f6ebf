"""A cost that prints as a number is that number."""

import pytest

from shapelint import Undetermined
from tests.graphs import Graph


def cost_of(rows):
    g = Graph()
    g.op("MatMul", g.placeholder("x", [rows, 4]), g.placeholder("w", [4, 8]))
    return g.analyze(inputs={"x": [rows or "batch", 4]}).cost()


@pytest.mark.parametrize(("figure", "number"), [("multiply_adds", 64), ("peak_bytes", 224), ("parameters", 0)])
def test_an_amount_without_sizes_is_its_number(figure, number):
    amount = getattr(cost_of(2), figure)
    assert amount == number == amount
    assert amount != number + 1
    assert {number: "found"}[amount] == "found"
    assert (int(amount), float(amount), repr(amount), f"{amount:05,}") == (number, number, str(number), f"{number:05,}")
    assert number - 1 < amount <= number <= amount < number + 0.5
    assert (2 * amount + 1, 1000 - amount, amount / 8) == (2 * number + 1, 1000 - number, number / 8)


def test_an_amount_with_a_size_is_no_number():
    amount = cost_of(None).multiply_adds
    assert (repr(amount), f"{2 * amount}") == ("32 * batch", "64 * batch")
    assert amount not in (0, 32, None)
    assert len({amount, cost_of(None).multiply_adds}) == 1
    for as_number in (int, float, lambda each: each < 5):
        with pytest.raises(Undetermined, match="depends on batch"):
            as_number(amount)

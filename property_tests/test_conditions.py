"""Each rewrite that keeps a contract short agrees with integer arithmetic."""

from itertools import product

from hypothesis import assume, given
from hypothesis import strategies as st

from property_tests.test_dims import GENERAL, LINEAR, RELATIONS, as_dim, formulas
from property_tests.test_facts import CONDITIONS, DIMS, GRID, KNOWN, holds, points
from shapelint.contracts.conditions import Conditions, _by_cases, without_extremes
from shapelint.contracts.shortening import shortened_condition, shortened_dim
from shapelint.types import MAYBE, UNKNOWN, ge, maximum, minimum, substitute, symbol
from shapelint.types.facts import Facts
from shapelint.types.rewriting import with_total_divisions

LONG_DIMS = st.builds(lambda a, b, c: maximum(a, b) + minimum(b, c) + maximum(c - a, 0), DIMS, DIMS, DIMS)
POSITIVE_GRID = [sizes for sizes in GRID if 0 not in sizes.values()]


def agree(a, b, grid):
    return all(holds(a, sizes) == holds(b, sizes) for sizes in grid)


@given(CONDITIONS)
def test_taking_extremes_apart_keeps_a_condition(truth):
    assert agree(without_extremes(truth), truth, GRID)


@given(
    formulas("ab", LINEAR).map(as_dim), st.integers(-6, 6), st.sampled_from([1, -1, 2, -2, 3, -3]), st.integers(1, 4)
)
def test_clearing_a_quotient_keeps_a_condition(numerator, constant, coefficient, divisor):
    for quotient in (numerator // divisor, numerator // (symbol("c") + divisor)):
        truth = ge(coefficient * quotient, constant)
        assert agree(without_extremes(truth), truth, GRID)


@given(KNOWN, DIMS, DIMS, DIMS, st.sampled_from(RELATIONS))
def test_cases_of_a_switch_keep_a_condition(known, test, then, otherwise, relation):
    truth = relation[0](minimum(maximum(test, 0), 1) * then, otherwise)
    assume(truth is not MAYBE)
    assert agree(_by_cases(truth, Facts(known)), truth, points(known))


@given(st.lists(CONDITIONS, max_size=4))
def test_a_set_of_conditions_means_what_was_accepted(offered):
    conditions, accepted = Conditions(), []
    for truth in offered:
        if conditions.add(truth):
            accepted.append(truth)
        else:
            assert not points([*accepted, truth])
    conditions.minimize()
    allowed = points(accepted)
    assert points(list(conditions)) == allowed
    texts = [compile(text, "", "eval") for text in conditions.spelt()]
    assert all(all(eval(text, dict(sizes)) for text in texts) == (sizes in allowed) for sizes in POSITIVE_GRID)
    for (name, (least, greatest)), sizes in product(conditions.limits().items(), allowed):
        assert least <= sizes[name] <= greatest


@given(KNOWN, LONG_DIMS)
def test_a_shortened_formula_keeps_its_value(known, dim):
    assume(dim is not UNKNOWN)
    facts, truth = Facts(known), ge(dim, symbol("a"))
    short = shortened_dim(dim, facts)
    assert len(str(short)) <= len(str(dim))
    assert all(substitute(short, sizes) == substitute(dim, sizes) for sizes in points(known))
    assert truth is MAYBE or agree(shortened_condition(truth, facts), truth, points(known))


@given(formulas("abc", GENERAL[:-1]).map(as_dim), st.sampled_from("abc"), st.sampled_from("abc"))
def test_total_divisions_change_nothing_that_had_a_value(part, above, below):
    quotient = symbol(above) // symbol(below)
    total, total_quotient = with_total_divisions(part + quotient), with_total_divisions(quotient)
    for sizes in GRID:
        assert isinstance(substitute(total_quotient, sizes), int)
        if isinstance(value := substitute(part + quotient, sizes), int):
            assert substitute(total, sizes) == value

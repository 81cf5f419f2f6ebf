"""What the simplifier concludes holds in integer arithmetic, wherever its facts do."""

from itertools import product

from hypothesis import assume, given
from hypothesis import strategies as st

from property_tests.test_dims import GENERAL, LINEAR, RELATIONS, as_dim, formulas
from shapelint.types import MAYBE, UNKNOWN, all_of, any_of, substitute, symbol
from shapelint.types.facts import Facts
from shapelint.types.staircases import with_fused_quotients

GRID = [dict(zip("abc", sizes)) for sizes in product((0, 1, 2, 3, 4, 6, 8, 13), repeat=3)]
TOTAL = [*LINEAR, GENERAL[4]]  # a division by a size, or a broadcast, is undefined at some points of the grid
DIMS = st.one_of(formulas("a", LINEAR), formulas("ab", LINEAR), formulas("abc", TOTAL)).map(as_dim)
COMPARISONS = st.builds(lambda relation, a, b: relation[0](a, b), st.sampled_from(RELATIONS), DIMS, DIMS)
CONDITIONS = st.one_of(
    COMPARISONS, COMPARISONS, st.builds(any_of, COMPARISONS, COMPARISONS), st.builds(all_of, COMPARISONS, COMPARISONS)
).filter(lambda truth: truth is not MAYBE)
KNOWN = st.lists(CONDITIONS, max_size=3)


def holds(truth, sizes):
    return truth if isinstance(truth, bool) else truth.substitute(sizes)


def points(known):
    return [sizes for sizes in GRID if all(holds(each, sizes) for each in known)]


@given(KNOWN, CONDITIONS)
def test_a_condition_is_decided_and_simplified_rightly(known, goal):
    facts = Facts(known)
    decided, simplified = facts.decide(goal), facts.simplify_condition(goal)
    assume(simplified is not MAYBE)
    for sizes in points(known):
        assert not facts.is_contradictory
        assert decided in (None, holds(goal, sizes))
        assert holds(simplified, sizes) == holds(goal, sizes)


@given(KNOWN, DIMS)
def test_a_simplified_dim_keeps_its_value_within_its_bounds(known, dim):
    assume(dim is not UNKNOWN)
    facts = Facts(known)
    simplified, (least, greatest) = facts.simplify(dim), facts.bounds(dim)
    for sizes in points(known):
        assert substitute(simplified, sizes) == substitute(dim, sizes)
        assert least <= substitute(dim, sizes) <= greatest


_QUOTIENTS = st.tuples(st.integers(-4, 4), st.integers(-5, 5), st.integers(-5, 5), st.integers(1, 6), st.booleans())


@given(st.lists(_QUOTIENTS, min_size=2, max_size=4))
def test_fusing_quotients_keeps_the_value(quotients):
    n, m = symbol("n"), symbol("m")
    dim = sum(times * ((a * n + b) // k) * (m if scaled else 1) for times, a, b, k, scaled in quotients)
    fused = with_fused_quotients(dim)
    for size in range(130):
        assert substitute(fused, {"n": size, "m": 7}) == substitute(dim, {"n": size, "m": 7})

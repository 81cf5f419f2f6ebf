"""What a region says of a claim, against trying every point of a small box."""

from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from shapelint.types.parsing import parse_condition
from shapelint.types.region import FittingSizes

SIDE = 12
NUMBERS = st.integers(1, SIDE)
TERMS = st.builds(
    str.format,
    st.sampled_from(["{0}", "{0} + {2}", "{0} % {2}", "({0} + {1}) // {2}", "{0} * {1}", "min({0}, {2})", "{2}"]),
    st.sampled_from("ab"),
    st.sampled_from("ab"),
    NUMBERS,
)
COMPARISONS = st.builds("{} {} {}".format, TERMS, st.sampled_from(["==", "!=", "<=", ">"]), TERMS)
CONDITIONS = COMPARISONS | st.builds("{} or {}".format, COMPARISONS, COMPARISONS)


@given(st.lists(CONDITIONS, max_size=3), CONDITIONS)
def test_a_claim_is_proved_only_if_true_and_refuted_if_false(conditions, claim):
    conditions = [*conditions, f"a <= {SIDE}", f"b <= {SIDE}"]
    box = [{"a": a, "b": b} for a, b in product(range(1, SIDE + 1), repeat=2)]
    inside = [point for point in box if all(eval(each, {}, point) for each in conditions)]
    counterexamples = [point for point in inside if not eval(claim, {}, point)]
    region = FittingSizes("ab", map(parse_condition, conditions))
    found = region.refute(parse_condition(claim))
    if counterexamples:
        assert region.smallest | found in counterexamples
        assert not region.proves(parse_condition(claim))
    else:
        assert found is None

"""The algebra of dims agrees with integer arithmetic, at sizes 0 and 1 too."""

import operator
import pickle

from hypothesis import assume, given
from hypothesis import strategies as st

from shapelint.types.conditions import MAYBE, Condition, all_of, any_of, divides, eq, ge, lt, ne, negation
from shapelint.types.dims import UNKNOWN, bounds, broadcast, ceil_div, maximum, minimum, substitute, symbol
from shapelint.types.size_set import solve


def plain_broadcast(*sizes):
    assume(min(sizes) >= 0 and len(set(sizes) - {1}) <= 1)
    return next((size for size in sizes if size != 1), 1)


def plain_division(a, b):
    assume(b != 0)
    return a // b


# Each operator on dims, with its twin on integers.
LINEAR = [(operator.add,) * 2, (operator.sub,) * 2, (minimum, min), (maximum, max)]
GENERAL = [
    *LINEAR,
    (operator.mul,) * 2,
    (lambda a, b: a // b if b != 0 else UNKNOWN, plain_division),
    (broadcast, plain_broadcast),
]
BY_NUMBER = [(operator.floordiv,) * 2, (operator.mod,) * 2, (operator.mul,) * 2, (ceil_div, lambda a, b: -(-a // b))]
RELATIONS = [(eq, operator.eq), (ne, operator.ne), (ge, operator.ge), (lt, operator.lt)]
SIZES = st.fixed_dictionaries(dict.fromkeys("abc", st.integers(0, 2) | st.integers(0, 40)))


def formulas(names, operators):
    return st.recursive(
        st.sampled_from(names) | st.integers(-3, 9),
        lambda inner: (
            st.tuples(st.sampled_from(operators), inner, inner)
            | st.tuples(st.sampled_from(BY_NUMBER), inner, st.integers(1, 6))
        ),
        max_leaves=7,
    )


FORMULAS = formulas("abc", GENERAL)


def as_dim(formula):
    if isinstance(formula, tuple):
        return formula[0][0](as_dim(formula[1]), as_dim(formula[2]))
    return symbol(formula) if isinstance(formula, str) else formula


def as_number(formula, sizes):
    if isinstance(formula, tuple):
        return formula[0][1](as_number(formula[1], sizes), as_number(formula[2], sizes))
    return sizes[formula] if isinstance(formula, str) else formula


def as_python(text, sizes):
    return eval(str(text), {"broadcast": plain_broadcast}, sizes)


@given(FORMULAS, SIZES)
def test_a_dim_has_the_value_of_its_formula(formula, sizes):
    expected, dim = as_number(formula, sizes), as_dim(formula)
    assume(dim is not UNKNOWN)
    assert substitute(dim, sizes) == as_python(dim, sizes) == expected
    assert bounds(dim)[0] <= expected <= bounds(dim)[1]
    assert pickle.loads(pickle.dumps(dim)) == dim


@given(st.sampled_from(RELATIONS), FORMULAS, FORMULAS, SIZES)
def test_a_comparison_holds_where_it_does_for_integers(relation, left, right, sizes):
    expected = relation[1](as_number(left, sizes), as_number(right, sizes))
    truth = relation[0](as_dim(left), as_dim(right))
    assume(truth is not MAYBE)
    assert as_python(truth, sizes) is expected
    assert as_python(negation(truth), sizes) is not expected
    assert isinstance(truth, bool) or truth.substitute(sizes) is expected


@given(FORMULAS, FORMULAS, SIZES)
def test_divisibility(divisor, multiple, sizes):
    k, n = as_number(divisor, sizes), as_number(multiple, sizes)
    truth = divides(as_dim(divisor), as_dim(multiple))
    assume(truth is not MAYBE)
    assert as_python(truth, sizes) is (n % k == 0 if k else n == 0)


@given(FORMULAS, FORMULAS, FORMULAS)
def test_equal_polynomials_are_written_alike(x, y, z):
    x, y, z = as_dim(x), as_dim(y), as_dim(z)
    assume(not any(getattr(dim, "splits", 0) or dim is UNKNOWN for dim in (x, y, z, x * (y + z), x * y, x * z)))
    assert x * (y + z) == z * x + x * y
    assert (x + y) - y == x


COMPARISONS = st.tuples(st.sampled_from(RELATIONS), formulas("n", LINEAR), formulas("n", LINEAR))


@given(st.sampled_from([all_of, any_of]), st.lists(COMPARISONS, min_size=1, max_size=3))
def test_the_solutions_of_a_condition_are_exact(junction, comparisons):
    condition = junction(*(relation[0](as_dim(a), as_dim(b)) for relation, a, b in comparisons))
    assume(isinstance(condition, Condition) and condition is not MAYBE and (solutions := solve(condition)))
    description = solutions.describe("n") if any(solutions.classes) else None
    for n in (*range(70), 1000, 1001):
        holds = as_python(condition, {"n": n})
        assert (solutions.at_least(n) == n) is holds
        assert description is None or all(as_python(part, {"n": n}) for part in description) is holds

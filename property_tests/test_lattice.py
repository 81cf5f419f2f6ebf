"""Merge and relax are the meet and the join of types, and mean what they say of concrete tensors."""

from hypothesis import assume, given
from hypothesis import strategies as st

from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Handle, Shape, TensorType, dtypes, known_value, substitute, symbol

N, M = symbol("n"), symbol("m")
DIMS = st.sampled_from([0, 1, 2, N, M, N + 1, UNKNOWN])
SHAPES = st.just(UNKNOWN_SHAPE) | st.lists(DIMS, max_size=2).map(Shape.of)
PLAIN = st.builds(
    lambda dtype, shape: TensorType(dtype, shape), st.sampled_from([dtypes.FLOAT32, dtypes.INT32, None]), SHAPES
)
VALUED = st.lists(DIMS, min_size=2, max_size=2).map(lambda dims: TensorType(dtypes.INT32, Shape(2), known_value(dims)))
HANDLES = st.builds(
    lambda kind, part, n: Handle(kind, (part,), length=n), st.sampled_from(["list", "map"]), PLAIN, DIMS
)
LIVE = PLAIN | VALUED | HANDLES.map(lambda handle: TensorType(dtypes.VARIANT, Shape(), None, handle))
TYPES = LIVE | LIVE.map(lambda tensor: tensor._replace(dead=True))
SIZES = st.fixed_dictionaries({"n": st.integers(0, 2), "m": st.integers(0, 2)})


def fits(actual, shape, sizes):
    if shape.rank is None:
        return True
    return len(actual) == shape.rank and all(substitute(d, sizes) in (UNKNOWN, size) for d, size in zip(shape, actual))


@given(TYPES, TYPES, TYPES)
def test_relax_is_a_join(a, b, c):
    assert a.relax(a) == a
    assert a.relax(b) == b.relax(a)
    assert a.relax(b).relax(c) == a.relax(b.relax(c))
    assert a.relax(TensorType()) == TensorType()


@given(LIVE, LIVE)
def test_merge_is_idempotent_and_commutative_with_an_identity(a, b):
    assert a.merge(a) == a
    assert a.merge(b) == b.merge(a)
    assert a.merge(TensorType()) == a


@given(LIVE, LIVE, LIVE)
def test_merge_is_associative_where_it_succeeds(a, b, c):
    left, right = (ab := a.merge(b)) and ab.merge(c), (bc := b.merge(c)) and a.merge(bc)
    assume(left and right)
    assert left == right


@given(LIVE, LIVE)
def test_merge_absorbs_relax(a, b):
    assert a.merge(a.relax(b)) == a


@given(st.lists(st.integers(0, 3), max_size=2), SHAPES, SHAPES, SIZES)
def test_what_fits_both_fits_their_merge_and_what_fits_either_fits_their_relaxation(actual, a, b, sizes):
    if fits(actual, a, sizes) or fits(actual, b, sizes):
        assert fits(actual, a.relax(b), sizes)
    if fits(actual, a, sizes) and fits(actual, b, sizes):
        assert fits(actual, a.merge(b), sizes)

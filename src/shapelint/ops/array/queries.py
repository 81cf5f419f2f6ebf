"""Ops that turn shapes into values, and compute on such values."""

from shapelint.ops.common.coverage import INDICES
from shapelint.ops.common.inputs import check_not_empty, check_positive, spelt_shape
from shapelint.ops.common.positions import check_range
from shapelint.ops.common.sizes import prove_known_shape
from shapelint.registry import (
    ALL,
    Operator,
    Output,
    Outputs,
    Proof,
    Ranges,
    Results,
    Trait,
    any_value,
    defines,
    named,
)
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    Dim,
    DType,
    Shape,
    ValueRange,
    all_of,
    eq,
    ge,
    lt,
    maximum,
    minimum,
    product,
    range_of,
    total,
    valued,
)

_QUERY = Proof(data=ALL, any_shape=ALL, covers={"T": any_value, "out_type": INDICES})


def _not_negative(c: InferenceContext, results: Results) -> Ranges:
    return ValueRange.between(0, UNKNOWN)


def _representable(c: InferenceContext, size: Dim, dtype: DType) -> Dim:
    if isinstance(size, int) and dtype.wrap(size) != size:
        c.fail("the size {} overflows {}", size, dtype)
    return size


@defines("Shape", traits=[Trait.MEASURE], ranges=_not_negative, proof=_QUERY)
def shape_of(c: InferenceContext, source: Input, /, out_type: DType) -> Output:
    shape = source.shape
    if shape.rank is None:
        return Shape(UNKNOWN)
    return valued(Shape(len(shape)), [_representable(c, dim, out_type) for dim in shape])


@defines("ShapeN", traits=[Trait.MEASURE], ranges=_not_negative, proof=_QUERY)
def shapes_of(c: InferenceContext, sources: Inputs, /, out_type: DType) -> Outputs:
    return [shape_of(c, source, out_type) for source in sources]


@defines("Size", traits=[Trait.MEASURE], ranges=_not_negative, proof=_QUERY)
def size(c: InferenceContext, source: Input, /, out_type: DType) -> Output:
    return valued(SCALAR, [_representable(c, source.shape.size, out_type)])


@defines("Rank", traits=[Trait.MEASURE], ranges=_not_negative, proof=_QUERY)
def rank(c: InferenceContext, source: Input, /) -> Output:
    count = source.shape.rank
    return SCALAR if count is None else valued(SCALAR, [count])


def _spelt(c: InferenceContext, vector: Input) -> Shape:
    """The shape that a vector holds, without a check for negative sizes, since these kernels make none."""
    vector.ranked(1)
    shape = spelt_shape(c, vector)
    prove_known_shape(c, shape, f"the tensor that {vector} describes")
    return shape


@defines("BroadcastArgs", proof=Proof(covers={"T": INDICES}))
def broadcast_args(c: InferenceContext, s0: Input, s1: Input) -> Output:
    shape = c.broadcast(_spelt(c, s0), _spelt(c, s1))
    if shape.rank is None:
        return Shape(maximum(s0.shape[0], s1.shape[0]))
    return valued(Shape(shape.rank), shape)


@defines("BroadcastGradientArgs", traits=[Operator.BROADCAST_AXES], proof=Proof(covers={"T": INDICES}))
def broadcast_gradient_args(c: InferenceContext, s0: Input, s1: Input) -> Outputs:
    """No axes if the shapes are equal. Otherwise each side's axes of size 1, even where the other's is 1 too."""
    a, b = _spelt(c, s0), _spelt(c, s1)
    if c.broadcast(a, b).rank is None:
        return Shape(UNKNOWN)
    alike = [len(a) == len(b), *map(eq, a, b)]
    if all(truth is True for truth in alike):
        return valued(Shape(0), ())
    surely_differ = any(truth is False for truth in alike)
    rank = max(len(a), len(b))
    return [_unit_axes(c, Shape.of((1,) * (rank - len(shape))) + shape, surely_differ) for shape in (a, b)]


def _unit_axes(c: InferenceContext, shape: Shape, surely_listed: bool) -> Output:
    ones = [_is_one(dim) for dim in shape]
    count = total(ones)
    if count != 0 and not surely_listed:
        return Shape(c.fresh(most=count) if c.effects.is_proving else UNKNOWN)
    if not all(isinstance(one, int) for one in ones):
        return Shape(count)
    return valued(Shape(count), [axis for axis, one in enumerate(ones) if one])


def _is_one(size: Dim) -> Dim:
    """1 where ``size`` is 1, and 0 where it is any other size."""
    truth = eq(size, 1)
    return int(truth) if isinstance(truth, bool) else minimum(size, maximum(2 - size, 0))


def _coordinate_range(c: InferenceContext, results: Results, dims: Input) -> Ranges:
    return ValueRange.between(0, range_of(dims.type).high.value - 1)


def _prove_offsets(
    c: InferenceContext, results: Results, indices: Input, dims: Input, dtype: DType = named("Tidx")
) -> None:
    if (sizes := dims.value()) is not None:
        count = product(sizes)
        message = "a tensor of shape {} may have more elements than {} can count"
        c.assume(lt(count, 2 ** (dtype.bits - 1)), message, Shape.of(sizes), dtype, concern=Concern.OVERFLOW)
        check_range(c, indices, [count])


@defines(
    "UnravelIndex",
    ranges=_coordinate_range,
    proof=Proof(data="indices", covers={"Tidx": INDICES}, check=_prove_offsets),
)
def unravel_index(c: InferenceContext, indices: Input, dims: Input) -> Shape:
    shape, count = indices.ranked(max_rank=1), dims.ranked(1)[0]
    check_not_empty(c, indices)
    if (sizes := dims.value()) is None:
        sizes = (UNKNOWN,)
    check_positive(c, dims, sizes)
    for index in indices.type.value or ():
        inside = all_of(ge(index, 0), lt(index, product(sizes)))
        c.require(inside, "index {} is out of range for shape {}", index, Shape.of(sizes))
    return Shape(count) + shape

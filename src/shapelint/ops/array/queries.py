"""Ops that turn shapes into values, and compute on such values."""

from itertools import zip_longest

from shapelint.ops.common.inputs import check_not_empty, check_positive, spelt_shape
from shapelint.registry import Output, Outputs, shape_fn
from shapelint.rules import InferenceContext, Key
from shapelint.types import SCALAR, UNKNOWN, Dim, Shape, all_of, eq, ge, lt, maximum, minimum, product, total, valued


def _representable(c: InferenceContext, size: Dim) -> Dim:
    if isinstance(size, int) and c.attr("out_type").wrap(size) != size:
        c.fail("the size {} overflows {}", size, c.attr("out_type"))
    return size


@shape_fn("Shape", "ShapeN")
def shape_of(c: InferenceContext) -> Outputs:
    return [
        Shape(UNKNOWN) if shape.rank is None else valued(Shape(len(shape)), [_representable(c, dim) for dim in shape])
        for shape in c.inputs("input")
    ]


@shape_fn("Size")
def size(c: InferenceContext) -> Output:
    return valued(SCALAR, [_representable(c, c.input("input").size)])


@shape_fn("Rank")
def rank(c: InferenceContext) -> Output:
    count = c.input("input").rank
    return SCALAR if count is None else valued(SCALAR, [count])


def _spelt(c: InferenceContext, key: Key) -> Shape:
    """The shape in a vector, taken as it comes: these kernels do not refuse negative sizes."""
    c.input(key, 1)
    return spelt_shape(c, key)


@shape_fn("BroadcastArgs")
def broadcast_args(c: InferenceContext) -> Output:
    shape = c.broadcast(_spelt(c, "s0"), _spelt(c, "s1"))
    if shape.rank is None:
        return Shape(maximum(c.input("s0")[0], c.input("s1")[0]))
    return valued(Shape(shape.rank), shape)


@shape_fn("BroadcastGradientArgs")
def broadcast_gradient_args(c: InferenceContext) -> Outputs:
    """No axes if the shapes are equal. Otherwise each side's axes of size 1, even where the other's is 1 too."""
    a, b = _spelt(c, "s0"), _spelt(c, "s1")
    if c.broadcast(a, b).rank is None:
        return Shape(UNKNOWN)
    alike = [eq(x, y) for x, y in zip_longest(a, b, fillvalue=-1)]
    if all(truth is True for truth in alike):
        return valued(Shape(0), ())
    surely_differ = len(a) != len(b) or any(truth is False for truth in alike)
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


@shape_fn("UnravelIndex")
def unravel_index(c: InferenceContext) -> Shape:
    indices, count = c.input("indices", max_rank=1), c.input("dims", 1)[0]
    check_not_empty(c, "indices")
    if (dims := c.value("dims")) is None:
        dims = (UNKNOWN,)
    check_positive(c, "dims", dims)
    for index in c.tensor("indices").value or ():
        inside = all_of(ge(index, 0), lt(index, product(dims)))
        c.require(inside, "index {} is out of range for shape {}", index, Shape.of(dims))
    return Shape(count) + indices

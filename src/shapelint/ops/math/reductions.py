"""Reductions and scans along axes."""

from functools import reduce
from itertools import accumulate

from shapelint.ops.common.elements import groups, is_small, spread
from shapelint.ops.common.ranges import spelt
from shapelint.ops.common.sizes import check_several_classes, reduced
from shapelint.ops.math.folding import Operation, check_overflow, operation
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, Element, Shape, broadcast, ge, le, valued

_LAST_VERSION_WITH_AXES_OF_ANY_RANK = 20

# The element-wise op that each repeats, and what it gives for no elements.
_STEPS: dict[str, tuple[str, Element]] = {
    "All": ("LogicalAnd", True),
    "Any": ("LogicalOr", False),
    "Cumprod": ("Mul", 1),
    "Cumsum": ("Add", 0),
    "Max": ("Maximum", UNKNOWN),
    "Min": ("Minimum", UNKNOWN),
    "Prod": ("Mul", 1),
    "Sum": ("Add", 0),
}


def _step(c: InferenceContext) -> Operation | None:
    """How to combine two elements, unless the order matters, as it does when floats are rounded."""
    dtype, (op, _) = c.arguments[0].dtype, _STEPS.get(c.op.name, ("", None))
    return None if dtype and dtype.kind == "float" and op in ("Add", "Mul") else operation(op, dtype)


@shape_fn("All", "Any", "EuclideanNorm", "Max", "Mean", "Min", "Prod", "Sum")
def reduction(c: InferenceContext) -> Output:
    x, keep_dims = c.arguments[0], c.attr("keep_dims")
    if (c.input(1).rank or 0) > 1 and c.effects.producer > _LAST_VERSION_WITH_AXES_OF_ANY_RANK:
        c.input(1, max_rank=1)
    rank, listed = x.shape.rank, c.value(1)
    if rank is None:
        return UNKNOWN_SHAPE
    known = [c.axis(axis, rank) for axis in listed or () if isinstance(axis, int)]
    axes = set(known)
    c.require(len(axes) == len(known), "the axes {} name one axis twice", known)
    c.require(le(c.input(1).size, rank), "there are {} axes to reduce, but the rank is {}", c.input(1).size, rank)
    if listed is not None and len(listed) == rank:
        axes = set(range(rank))
    shape = reduced(x.shape, axes, keep_dims)
    if listed is None or len(listed) > len(axes):
        if c.effects.is_proving and (operand := shape_before_broadcast(c)) is not None:
            return operand
        return _after_unknown_axes(shape, None if listed is None else len(listed) - len(axes), keep_dims)
    if (x.value is None and 0 not in x.shape) or not is_small(shape) or (step := _step(c)) is None:
        return shape
    if not x.value:
        return valued(shape, spread(valued(SCALAR, [_STEPS[c.op.name][1]]), shape))
    operands = [[x.value[i] for i in group] for group in groups(x.shape, axes)]
    for elements in operands:
        check_overflow(c, _STEPS[c.op.name][0], elements)
    return valued(shape, [reduce(step, elements) for elements in operands])


def shape_before_broadcast(c: InferenceContext) -> Shape | None:
    """The result of the sum that a gradient takes over the axes along which an operand was broadcast.

    Which those are depends on the sizes that happen to be 1, but the result's shape is the operand's either way.
    """
    sources = c.effects.sources()
    if not c.attr("keep_dims") or not sources or sources[1].op != "BroadcastGradientArgs":
        return None
    shapes, summed = [spelt(each.type) for each in sources[1].operands], c.input(0)
    if any(shape.rank is None or UNKNOWN in shape or len(shape) > len(summed) for shape in shapes):
        return None
    padded = [Shape.of([1] * (len(summed) - len(shape))) + shape for shape in shapes]
    is_their_broadcast = max(map(len, shapes)) == len(summed) and summed == Shape.of(map(broadcast, *padded))
    return padded[sources[1].index] if is_their_broadcast else None


def _after_unknown_axes(shape: Shape, count: int | None, keep_dims: bool) -> Shape:
    """What is left of ``shape`` whichever ``count`` of its axes are reduced."""
    if keep_dims or not shape:
        return Shape.of([1 if dim == 1 else UNKNOWN for dim in shape])
    if count is None:
        return UNKNOWN_SHAPE
    return reduce(Shape.relax, (shape[skip : len(shape) - count + skip] for skip in range(count + 1)))


@shape_fn("ArgMax", "ArgMin")
def arg_extreme(c: InferenceContext) -> Shape:
    shape, axis = c.input("input", min_rank=1), c.scalar("dimension")
    if shape is UNKNOWN_SHAPE:
        return shape
    if not isinstance(axis, int):
        return _after_unknown_axes(shape, 1, keep_dims=False)
    axis = c.axis(axis, len(shape))
    c.require(ge(shape[axis], 1), "axis {} of shape {} is empty, so it has no extreme element", axis, shape)
    check_several_classes(c, shape[axis], "its result is always 0")
    return shape.without(axis)


@shape_fn("Cumprod", "Cumsum", "CumulativeLogsumexp")
def scan(c: InferenceContext) -> Output:
    x, shape, axis = c.tensor("x"), c.input("x", min_rank=1), c.scalar("axis")
    if not isinstance(axis, int):
        return shape
    axis = c.axis(axis, shape.rank)
    if not x.value or (step := _step(c)) is None:
        return shape
    result = list(x.value)
    for group in groups(shape, {axis}):
        line = group[::-1] if c.attr("reverse") else group
        totals = list(accumulate([x.value[i] for i in line], step, initial=_STEPS[c.op.name][1]))
        for position, total in zip(line, totals if c.attr("exclusive") else totals[1:]):
            result[position] = total
    return valued(shape, result)

"""Reductions along axes."""

from functools import partial, reduce
from typing import NamedTuple

from attrs import evolve

from shapelint.ops.common.coverage import BOOLEANS, INDICES, NUMBERS, REALS
from shapelint.ops.common.elements import groups, is_small, spread
from shapelint.ops.common.kernel_limits import rank_at_most
from shapelint.ops.common.ranges import has_elements, is_empty, spelt
from shapelint.ops.common.sizes import check_several_classes, reduced
from shapelint.ops.common.totals import shared_total
from shapelint.ops.floats import reductions
from shapelint.ops.math.arithmetic import ADDITION, MULTIPLICATION
from shapelint.ops.math.extremes import MAXIMUM, MINIMUM
from shapelint.ops.math.folding import NOT_FOLLOWED, Computation, ElementOperation, check_result
from shapelint.ops.math.intervals import MASK, fitted, whole
from shapelint.ops.math.logic import CONJUNCTION, DISJUNCTION, truths_of
from shapelint.registry import ALL, Operator, Output, Proof, Ranges, Results, Trait, define, defines, named
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    MAYBE,
    SCALAR,
    UNKNOWN,
    UNKNOWN_SHAPE,
    Attained,
    DType,
    Element,
    End,
    Shape,
    ValueRange,
    any_of,
    broadcast,
    dtypes,
    ge,
    le,
    maximum,
    negation,
    range_of,
    valued,
)
from shapelint.types.fed import Fed
from shapelint.types.ranges import Truths

_LAST_VERSION_WITH_AXES_OF_ANY_RANK = 20
_MAX_RANK_OF_ARG_EXTREME = 7


class Fold(NamedTuple):
    """The element-wise step that a reduction or a scan repeats."""

    computes: Computation = NOT_FOLLOWED
    identity: Element = UNKNOWN
    """What it gives for no elements."""
    is_exact_on_floats: bool = True

    def step(self, dtype: DType | None) -> ElementOperation | None:
        """How to combine two elements, unless the order matters, as it does when floats are rounded."""
        is_rounded = dtype and dtype.kind == "float" and not self.is_exact_on_floats
        return None if is_rounded else self.computes.on(dtype)


NO_FOLD = Fold()
SUM = Fold(ADDITION, 0, is_exact_on_floats=False)
PRODUCT = Fold(MULTIPLICATION, 1, is_exact_on_floats=False)


def reduction(c: InferenceContext, x: Input, axes: Input, /, keep_dims: bool, *, fold: Fold = NO_FOLD) -> Output:
    if (axes.shape.rank or 0) > 1 and c.effects.producer > _LAST_VERSION_WITH_AXES_OF_ANY_RANK:
        axes.ranked(max_rank=1)
    rank, listed = x.shape.rank, axes.value()
    if rank is None:
        return UNKNOWN_SHAPE
    known = [c.axis(axis, rank) for axis in listed or () if isinstance(axis, int)]
    along = set(known)
    c.require(len(along) == len(known), "the axes {} name one axis twice", known)
    c.require(le(axes.shape.size, rank), "there are {} axes to reduce, but the rank is {}", axes.shape.size, rank)
    if listed is not None and len(listed) == rank:
        along = set(range(rank))
    shape = reduced(x.shape, along, keep_dims)
    if listed is not None and len(listed) == len(along):
        return _folded(c, x, along, shape, fold)
    if c.effects.is_proving and (operand := shape_before_broadcast(c, x, keep_dims)) is not None:
        return operand
    return _after_unknown_axes(shape, None if listed is None else len(listed) - len(along), keep_dims)


def _folded(c: InferenceContext, x: Input, along: set[int], shape: Shape, fold: Fold) -> Output:
    value = x.type.value
    if (value is None and 0 not in x.shape) or not is_small(shape) or (step := fold.step(x.dtype)) is None:
        return shape
    if not value:
        return valued(shape, spread(valued(SCALAR, [fold.identity]), shape))
    operands = [[value[i] for i in group] for group in groups(x.shape, along)]
    totals = [reduce(step, elements) for elements in operands]
    for elements, total in zip(operands, totals):
        check_result(c, fold.computes, x.dtype, elements, total)
    return valued(shape, totals)


def shape_before_broadcast(c: InferenceContext, x: Input, keep_dims: bool) -> Shape | None:
    """The result of the sum that a gradient takes over the axes along which an operand was broadcast.

    Which those are depends on the sizes that happen to be 1, but the result's shape is the operand's either way.
    """
    sources = c.effects.sources()
    if not keep_dims or not sources or Operator.BROADCAST_AXES not in sources[1].traits:
        return None
    shapes, summed = [spelt(each.type) for each in sources[1].operands], x.shape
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


def reduced_part(x: Input, axes: Input) -> Shape:
    """The sizes of the axes that a node goes along."""
    listed = axes.constants()
    return Shape(UNKNOWN) if listed is None else Shape.of([x.shape[axis] for axis in listed])


def _prove_axes(c: InferenceContext, results: Results, x: Input, axes: Input, /, keep_dims: bool) -> None:
    if axes.constants() is None and shape_before_broadcast(c, x, keep_dims) is None:
        c.cannot_prove("the content of {} is not known", str(axes), concern=Concern.UNKNOWN_CONTENT)


_PROOF = Proof(data=ALL, covers={"T": NUMBERS, "Tidx": INDICES, "keep_dims": BOOLEANS}, check=_prove_axes)

# Sums and products


def _sum_range(c: InferenceContext, results: Results, x: Input, axes: Input, /, dtype: DType = named("T")) -> Ranges:
    """The range of a sum.

    A mask's sum is greatest if the mask is all ones. A contract must allow for that case, but a lint cannot assume that
    it occurs, so only a proof marks the ends as attained.
    """
    terms, count = range_of(x.type), reduced_part(x, axes).size
    attained = Attained.UNKNOWN if terms.only_value is UNKNOWN else Attained.ALWAYS
    if c.effects.is_proving and terms == MASK:
        attained = Attained.SOMETIMES
    sums = fitted(c, ValueRange.between(terms.low.value * count, terms.high.value * count, attained), dtype)
    return shared_total(c, x, results[0], sums) if c.effects.is_proving else sums


define(
    "Sum", partial(reduction, fold=SUM), traits=[Operator.SUM], ranges=_sum_range, proof=_PROOF, floats=reductions.SUM
)
define("Prod", partial(reduction, fold=PRODUCT), proof=_PROOF, floats=reductions.PRODUCT)
define("Mean", reduction, traits=[Operator.MEAN], proof=_PROOF, floats=reductions.MEAN)
define("EuclideanNorm", reduction, proof=_PROOF, floats=reductions.NORM)

# Extremes


def _extreme_range(
    c: InferenceContext, results: Results, x: Input, axes: Input, /, dtype: DType = named("T"), *, is_max: bool
) -> Ranges:
    """The range of a maximum or a minimum. Over an empty axis, the result is the dtype's opposite limit."""
    if not dtype.is_integer:
        if not isinstance(fed := x.type.range, Fed):
            return None
        is_of_all = has_elements(x.shape) and results[0].shape.size == 1 and fed.extreme is None
        return evolve(fed, columns=None, extreme=int(is_max)) if is_of_all else None
    elements = range_of(x.type)
    near, far = (elements.high, elements.low) if is_max else (elements.low, elements.high)
    if not has_elements(reduced_part(x, axes)):
        far = whole(dtype).low if is_max else whole(dtype).high
        near = End(maximum(near.value, 0) if is_max and dtype.kind == "uint" else near.value)
    elif near.attained is Attained.ALWAYS and results[0].shape.size == 1:
        far = near
    elif elements.only_value is UNKNOWN:
        far = End(far.value)
    return ValueRange(far, near) if is_max else ValueRange(near, far)


define(
    "Max",
    partial(reduction, fold=Fold(MAXIMUM)),
    traits=[Operator.GREATEST, Trait.SELECTION],
    ranges=partial(_extreme_range, is_max=True),
    proof=_PROOF,
    floats=reductions.GREATEST,
)
define(
    "Min",
    partial(reduction, fold=Fold(MINIMUM)),
    traits=[Trait.SELECTION],
    ranges=partial(_extreme_range, is_max=False),
    proof=_PROOF,
    floats=reductions.LEAST,
)


def _position_range(c: InferenceContext, results: Results, x: Input, dimension: Input, /, output_type: DType) -> Ranges:
    """Any position along the axis, as the data decides."""
    if output_type.bits < 32:
        return None
    axis = dimension.constant()
    return ValueRange.between(0, UNKNOWN if axis is None else x.shape[axis] - 1, Attained.SOMETIMES)


@defines(
    "ArgMax ArgMin",
    traits=[Operator.POSITION_OF_EXTREME],
    ranges=_position_range,
    proof=Proof(
        data="input",
        covers={
            "T": REALS | {dtypes.BOOL},
            "Tidx": INDICES,  # the kernel misreads an int16 axis
            "output_type": INDICES | {dtypes.INT16, dtypes.UINT16},
        },
        check=rank_at_most(_MAX_RANK_OF_ARG_EXTREME),
    ),
)
def arg_extreme(c: InferenceContext, x: Input, dimension: Input, /) -> Shape:
    shape = x.ranked(min_rank=1)
    dimension.ranked(0)
    if shape is UNKNOWN_SHAPE:
        return shape
    if (axis := dimension.constant()) is None:
        return _after_unknown_axes(shape, 1, keep_dims=False)
    axis = c.axis(axis, len(shape))
    c.require(ge(shape[axis], 1), "axis {} of shape {} is empty, so it has no extreme element", axis, shape)
    check_several_classes(c, shape[axis], "its result is always 0")
    return shape.without(axis)


# Quantifiers


def _for_all(shape: Shape, elements: Truths, result: Shape) -> Truths:
    """The range of ``result``, whose elements each say that all in one part of a tensor of ``shape`` are true."""
    holds_throughout = any_of(is_empty(shape), elements.all_true)
    if result.size == 1:
        return Truths(holds_throughout, negation(holds_throughout))
    fails_throughout = has_elements(shape) and elements.all_false is True
    return Truths(holds_throughout is True or MAYBE, fails_throughout or MAYBE)


def _all_range(c: InferenceContext, results: Results, x: Input, /) -> Ranges:
    return _for_all(x.shape, truths_of(x.type), results[0].shape)


def _any_range(c: InferenceContext, results: Results, x: Input, /) -> Ranges:
    """``any(x)`` is computed as ``not all(not x)``."""
    all_true, all_false = truths_of(x.type)
    none_anywhere, some_everywhere = _for_all(x.shape, Truths(all_false, all_true), results[0].shape)
    return Truths(some_everywhere, none_anywhere)


define(
    "All", partial(reduction, fold=Fold(CONJUNCTION, True)), ranges=_all_range, proof=_PROOF, floats=reductions.LEAST
)
define(
    "Any",
    partial(reduction, fold=Fold(DISJUNCTION, False)),
    ranges=_any_range,
    proof=_PROOF,
    floats=reductions.GREATEST,
)

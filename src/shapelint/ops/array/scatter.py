"""Ops that write to a tensor or a variable at given indices."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import BOOLEANS, INDICES, NUMBERS
from shapelint.ops.common.elements import addressed, is_small
from shapelint.ops.common.handles import variable
from shapelint.ops.common.kernel_limits import (
    BAD_INDICES_POLICIES,
    IGNORE_BAD_INDICES,
    MAX_INDEX_DEPTH,
    MOVABLE,
)
from shapelint.ops.common.positions import check_positions_on_cpu, unaddressed
from shapelint.ops.common.ranges import some_of_both
from shapelint.ops.common.sizes import assume_elements, equal_shapes, prove_known_shape
from shapelint.ops.floats import moves
from shapelint.registry import (
    Output,
    Proof,
    Ranges,
    Results,
    define,
    defines,
    derived,
    named,
)
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    SCALAR,
    DType,
    Element,
    Shape,
    Truth,
    all_of,
    any_of,
    eq,
    ge,
    gt,
    le,
    range_of,
    valued,
)

_DTYPES = {"T": MOVABLE, "Tindices": INDICES}


def _variable_shape(c: InferenceContext, ref: Input, /, dtype: DType = named("dtype", "T")) -> Shape:
    return variable(c, ref, dtype)


# Rows of a variable


def scatter(
    c: InferenceContext,
    ref: Input,
    /,
    indices: Input,
    updates: Input,
    held: Shape = derived(_variable_shape),
    *,
    compares_rows: bool,
) -> Output:
    """The updates are a row for each index, or one scalar for them all.

    The resource kernels do not compare the rows' sizes, so only the importer can object.
    """
    shape = c.ranked(held, "the variable", min_rank=1)
    rows = indices.shape + shape[1:]
    if updates.shape != SCALAR and (compares_rows or updates.shape.merge(rows) is None):
        c.merge(updates.shape, rows, "the shapes of the updates and of the rows that they replace")
    check_positions_on_cpu(c, indices, [shape[0]])
    return ref.type._replace(shape=shape)


def _prove_rows(
    c: InferenceContext, results: Results, indices: Input, updates: Input, held: Shape = derived(_variable_shape)
) -> None:
    assume_elements(c, held, "the variable")
    fits = updates.shape == SCALAR or equal_shapes(updates.shape, indices.shape + held[1:])
    c.assume(fits, "there may not be a row of updates for each index")


def _prove_division(
    c: InferenceContext, results: Results, indices: Input, updates: Input, held: Shape = derived(_variable_shape)
) -> None:
    """The kernel refuses a divisor of 0 even among floats."""
    _prove_rows(c, results, indices, updates, held)
    divisors = updates.type.value
    are_known = divisors is not None and all(isinstance(each, int | float) and each > 0 for each in divisors)
    c.prove(are_known or ge(range_of(updates.type).low.value, 1), "a row may be divided by zero")


_UPDATES = ("Update", "Add", "Sub", "Mul", "Min", "Max")
_ROW_ATTRS = {**_DTYPES, "dtype": MOVABLE, "use_locking": BOOLEANS}
_ROWS = Proof(data="ref indices updates", covers=_ROW_ATTRS, check=_prove_rows)
_DIVIDED_ROWS = Proof(data="ref indices updates", covers=_ROW_ATTRS, check=_prove_division)

define([f"Scatter{update}" for update in _UPDATES], partial(scatter, compares_rows=True), proof=_ROWS)
define("ScatterDiv", partial(scatter, compares_rows=True), proof=_DIVIDED_ROWS)
define(
    [f"ResourceScatter{update}" for update in _UPDATES],
    partial(scatter, compares_rows=False),
    proof=_ROWS,
)
define("ResourceScatterDiv", partial(scatter, compares_rows=False), proof=_DIVIDED_ROWS)


@defines("InplaceUpdate InplaceAdd InplaceSub", proof=Proof(data="x i v", covers={"T": NUMBERS}))
def inplace_update(c: InferenceContext, x: Input, i: Input, v: Input) -> Shape:
    """The indices wrap around."""
    shape, rows = x.ranked(min_rank=1), v.ranked(min_rank=1)
    c.same(i.ranked(1)[0], rows[0], "the numbers of indices and of rows")
    return Shape(shape[0]) + c.merge(shape[1:], rows[1:], "the shapes of the old rows and of the new")


# By coordinates


def _has_room(c: InferenceContext, shape: Shape, doubtful: Shape) -> Truth:
    """Whether a tensor has elements. A contract assumes that of each size where it can, and must prove the rest.

    That proof is only needed for the ``doubtful`` sizes.
    """
    if not c.effects.is_proving or shape.rank is None:
        return gt(shape.size, 0)
    left = [size for size in shape if not c.may_assume(ge(size, 1), "a tensor of shape {} may be empty", shape)]
    return all_of(*(ge(size, 1) for size in left if size in doubtful))


class _Writes(NamedTuple):
    """The last axis of the indices addresses the leading axes of a tensor, and the updates are what lies there."""

    indices: Input
    updates: Input
    ignores_bad_indices: bool

    def check_against(self, c: InferenceContext, shape: Shape) -> None:
        c.ranked(shape, "the tensor that is written to", min_rank=1)
        indices, updates = self.indices.ranked(min_rank=1), self.updates.ranked(min_rank=1)
        are_checked = not self.ignores_bad_indices and (indices.rank or 0) > 1
        has_room = _has_room(c, shape, unaddressed(shape, indices) if are_checked else shape)
        for given in (self.indices, self.updates):
            message = "input '{}' has shape {}, but a tensor of shape {} has no elements to write to"
            c.require(any_of(has_room, eq(given.shape.size, 0)), message, given.name, given.shape, shape)
        if indices.rank is None:
            return
        outer, depth = len(indices) - 1, indices[-1]
        if not outer and not (isinstance(depth, int) and shape.rank and updates.rank):
            return  # the importer reads a vector as one index, but what it lets through may be read as many
        c.merge(updates[:outer], indices[:outer], "the leading sizes of the updates and of the indices")
        if shape.rank is None:
            return
        if not isinstance(depth, int):
            if updates.rank is None:
                return
            depth = len(shape) + outer - len(updates)
            c.same(indices[-1], depth, "the width of the indices and the number of axes that the updates leave")
        message = "the indices address {} axes of {}"
        c.require(0 <= depth <= len(shape), message, depth, shape, code=Code.RANK_MISMATCH)
        if not self.ignores_bad_indices:
            check_positions_on_cpu(c, self.indices, shape[:depth])
        c.merge(updates[outer:], shape[depth:], "the shapes of each update and of the slice that it replaces")

    def applied_to(self, old: Sequence[Element], shape: Shape) -> Output:
        offsets, new = addressed(self.indices.type, shape), self.updates.value()
        if offsets is None or new is None or len(set(offsets)) != len(new):  # which of two writes wins is undefined
            return shape
        written = dict(zip(offsets, new))
        return valued(shape, [written.get(offset, element) for offset, element in enumerate(old)])


def _writes(c: InferenceContext, indices: Input, updates: Input, bad_indices_policy: str = "") -> _Writes:
    return _Writes(indices, updates, bad_indices_policy == IGNORE_BAD_INDICES)


def _prove_coordinates(c: InferenceContext, results: Results, indices: Input) -> None:
    depth = indices.shape[-1]
    is_compiled = all_of(ge(depth, 1), le(depth, MAX_INDEX_DEPTH))
    c.prove(is_compiled, "the kernel takes only indices of 1 to {} axes", MAX_INDEX_DEPTH, concern=Concern.SIZES)
    c.prove(indices.shape.rank != 1, "a vector of indices is read in more than one way", concern=Concern.SIZES)


_COORDINATES = Proof(
    data="input tensor indices updates",
    covers={**_DTYPES, "bad_indices_policy": BAD_INDICES_POLICIES},
    check=_prove_coordinates,
)


@defines("ScatterNd", proof=_COORDINATES, floats=moves.STORED)
def scatter_nd(
    c: InferenceContext, shape: Input, dtype: DType = named("T"), writes: _Writes = derived(_writes)
) -> Output:
    """Its integers are tracked, since models build their paddings with it."""
    result = shape.as_shape()
    writes.check_against(c, result)
    if not (dtype.is_integer and is_small(result)):
        return result
    return writes.applied_to([0] * math.prod(result.static or ()), result)


def _old_or_new(c: InferenceContext, results: Results, tensor: Input, updates: Input) -> Ranges:
    return some_of_both(tensor.type, updates.type)


def tensor_scatter(c: InferenceContext, tensor: Input, /, writes: _Writes = derived(_writes)) -> Shape:
    writes.check_against(c, tensor.shape)
    return tensor.shape


define("ScatterNdNonAliasingAdd TensorScatterAdd TensorScatterSub", tensor_scatter, proof=_COORDINATES)
define("TensorScatterMin TensorScatterMax", tensor_scatter, ranges=_old_or_new, proof=_COORDINATES)


@defines("TensorScatterUpdate", ranges=_old_or_new, proof=_COORDINATES)
def tensor_update(c: InferenceContext, tensor: Input, writes: _Writes = derived(_writes)) -> Output:
    writes.check_against(c, tensor.shape)
    old = tensor.type.value
    return tensor.shape if old is None else writes.applied_to(old, tensor.shape)


def _prove_variable_coordinates(
    c: InferenceContext, results: Results, indices: Input, held: Shape = derived(_variable_shape)
) -> None:
    prove_known_shape(c, held, "the variable")
    _prove_coordinates(c, results, indices)


@defines(
    [f"{kind}ScatterNd{update}" for kind in ("", "Resource") for update in ("Update", "Add", "Sub", "Min", "Max")],
    proof=Proof(
        data="ref indices updates",
        covers={**_COORDINATES.covers, "use_locking": BOOLEANS},
        check=_prove_variable_coordinates,
    ),
)
def variable_scatter_nd(
    c: InferenceContext, ref: Input, held: Shape = derived(_variable_shape), writes: _Writes = derived(_writes)
) -> Output:
    writes.check_against(c, held)
    return ref.type._replace(shape=held)

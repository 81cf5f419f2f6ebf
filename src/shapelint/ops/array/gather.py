"""Ops that read a tensor at given indices."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import not_below
from shapelint.ops.common.coverage import BOOLEANS, INDICES
from shapelint.ops.common.elements import addressed, carried, picked_along
from shapelint.ops.common.handles import variable
from shapelint.ops.common.inputs import axis_from
from shapelint.ops.common.kernel_limits import BAD_INDICES_POLICIES, IGNORE_BAD_INDICES, MAX_INDEX_DEPTH, MOVABLE
from shapelint.ops.common.order import gathered_in_order
from shapelint.ops.common.positions import check_positions_on_cpu, unaddressed
from shapelint.ops.common.ranges import is_empty, picked_range
from shapelint.ops.floats import moves
from shapelint.registry import (
    Access,
    Operator,
    Output,
    Proof,
    Ranges,
    Results,
    any_value,
    checked,
    define,
    defines,
    derived,
    named,
)
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    UNKNOWN_SHAPE,
    Dim,
    DType,
    Shape,
    TensorType,
    Truth,
    ValueRange,
    any_of,
    dtypes,
    eq,
    ge,
    gt,
    le,
    valued,
)
from shapelint.types.ranges import ColumnRanges

_MAX_INT16 = 2**15 - 1
_DTYPES = {"Tparams": MOVABLE, "dtype": MOVABLE, "Tindices": INDICES | {dtypes.INT16}}


def _source(c: InferenceContext, params: Input, /, dtype: DType | None = None) -> TensorType:
    """What is gathered from: the first input, or with an attr ``dtype`` the variable that it refers to."""
    source = params.type if dtype is None else TensorType(None, variable(c, params, dtype))
    c.ranked(source.shape, "the tensor that is gathered from", min_rank=1)
    return source


def _check_addressable(c: InferenceContext, size: Dim, index_type: DType) -> None:
    """Check that ``size`` fits the indices' dtype. The kernels require that whatever the indices' values are."""
    if index_type is dtypes.INT16:
        c.require(le(size, _MAX_INT16), "int16 indices can address {} elements, but there are {}", _MAX_INT16, size)


# Along one axis


def _gathered_range(c: InferenceContext, results: Results, params: Input, /, axis: Input | None = None) -> Ranges:
    """The range of the gathered elements. Gathering whole rows keeps each column's own range."""
    takes_rows = axis is None or axis.constant() == 0
    may_keep_order = takes_rows and c.effects.is_proving and results[0].shape.rank == params.shape.rank
    if may_keep_order and (part := gathered_in_order(params.type, c.effects.sources()[1])):
        return part
    if takes_rows and (params.shape.rank or 0) > 1 and isinstance(params.type.range, ColumnRanges):
        return ColumnRanges(tuple(column.weakened() for column in params.type.range.columns))
    return picked_range(params.type)


_GATHER = Proof(
    data="params indices",
    covers={**_DTYPES, "Taxis": INDICES, "batch_dims": any_value, "validate_indices": BOOLEANS},
)


@defines(
    "Gather GatherV2",
    traits=[Operator.GATHER, Access.READ],
    ranges=_gathered_range,
    proof=_GATHER,
    floats=moves.GATHERED,
)
def gather(
    c: InferenceContext,
    indices: Input,
    source: TensorType = derived(_source),
    index_type: DType = named("Tindices"),
    axis: Input | None = None,
    batch_dims: int = 0,
    resource: Input | None = None,
) -> Output:
    """Where the result is empty, only the kernel for a variable looks at the indices."""
    params = source.shape
    if axis:
        axis.ranked(0)
    batch_dims = _counted_from_the_start(c, batch_dims, indices.shape)
    along = axis_from(c, axis, params.rank) if axis else batch_dims
    c.ranked(params, "the tensor that is gathered from", min_rank=batch_dims + 1)
    what = "the batch sizes of the tensor and of its indices"
    batch = c.merge(params[:batch_dims], indices.shape[:batch_dims], what)
    if along is None:
        return batch + Shape.unknown(len(params) + len(indices.shape) - 1 - 2 * batch_dims)
    c.require(along >= batch_dims, "axis {} is one of the {} batch axes", along, batch_dims)
    size = params[along]
    _check_addressable(c, size, index_type)
    shape = batch + params[batch_dims:along] + indices.shape[batch_dims:] + params[along + 1 :]
    check_positions_on_cpu(c, indices, [size], used_for=None if resource else shape)
    chosen = indices.constants() if source.value else None
    if batch_dims or chosen is None or not isinstance(size, int) or not all(0 <= index < size for index in chosen):
        return carried(source, shape)
    return picked_along(source, along, chosen, shape)


def _counted_from_the_start(c: InferenceContext, batch_dims: int, indices: Shape) -> int:
    if batch_dims and not -len(indices) <= batch_dims <= len(indices):
        c.fail("attr 'batch_dims' is {}, which is out of range for indices of shape {}", batch_dims, indices)
    return batch_dims + len(indices) if batch_dims < 0 else batch_dims


@defines("ResourceGather", traits=[Access.READ], proof=_GATHER, floats=moves.EMBEDDED)
def gather_from_variable(
    c: InferenceContext, batch_dims: int = checked(not_below(0)), gathered: Output = derived(gather)
) -> Output:
    return gathered


# By coordinates


def _reads_every_row(indices: Input) -> Truth:
    """Whether the number of index rows fits the indices' dtype. If not, the kernel leaves the result uninitialized."""
    return indices.dtype is not dtypes.INT16 or le(indices.shape[:-1].size, _MAX_INT16)


def _looked_up_range(
    c: InferenceContext, results: Results, params: Input, indices: Input, /, bad_indices_policy: str = ""
) -> Ranges:
    """An index that is ignored reads as 0."""
    if not c.may_assume(_reads_every_row(indices), "there may be more rows of indices than int16 can count"):
        return None
    elements = picked_range(params.type)
    return elements.union(ValueRange.between(0, 0)).weakened() if bad_indices_policy == IGNORE_BAD_INDICES else elements


def _prove_lookup(
    c: InferenceContext,
    results: Results,
    indices: Input,
    source: TensorType = derived(_source),
    bad_indices_policy: str = "",
) -> None:
    is_compiled = le(indices.shape[-1], MAX_INDEX_DEPTH)
    c.prove(is_compiled, "the kernel takes indices of up to {} axes", MAX_INDEX_DEPTH, concern=Concern.SIZES)
    doubtful = source.shape if bad_indices_policy == IGNORE_BAD_INDICES else unaddressed(source.shape, indices.shape)
    has_source = any_of(ge(doubtful.size, 1), is_empty(indices.shape[:-1]))
    c.assume(has_source, "there may be nothing to gather from a tensor of shape {}", source.shape)


def gather_nd(
    c: InferenceContext,
    indices: Input,
    source: TensorType = derived(_source),
    index_type: DType = named("Tindices"),
    bad_indices_policy: str = "",
) -> Output:
    params, coordinates = source.shape, indices.ranked(min_rank=1)
    if not isinstance(depth := coordinates[-1], int):
        return UNKNOWN_SHAPE
    c.require(depth <= len(params), "the indices address {} axes of {}", depth, params, code=Code.RANK_MISMATCH)
    if any_of(gt(params.size, 0), eq(coordinates[:-1].size, 0)) is False:
        c.fail("there is nothing to gather from a tensor of shape {}", params)
    _check_addressable(c, params.size, index_type)
    if bad_indices_policy != IGNORE_BAD_INDICES:
        check_positions_on_cpu(c, indices, params[:depth])
    shape = coordinates[:-1] + params[depth:]
    if not source.value or (offsets := addressed(indices.type, params)) is None:
        return shape
    return valued(shape, [source.value[offset] for offset in offsets])


_LOOKUP = Proof(
    data="params indices", covers={**_DTYPES, "bad_indices_policy": BAD_INDICES_POLICIES}, check=_prove_lookup
)
define("GatherNd", gather_nd, ranges=_looked_up_range, proof=_LOOKUP, floats=moves.PART)
define("ResourceGatherNd", gather_nd, traits=[Access.READ], proof=_LOOKUP)

"""What becomes of the order of row splits, row ids and sparse indices when a part of them is taken.

``tf.RaggedTensor`` and ``tf.sparse`` are written in ordinary ops, so a proof has to follow the order through those.
"""

from __future__ import annotations

from shapelint.ops.common.ranges import ends_of, if_there_are_any, is_ascending, is_ordered
from shapelint.registry import Operator, Trait
from shapelint.rules.matching import behind, match, such_that
from shapelint.rules.upstream import Upstream
from shapelint.types import UNKNOWN, Attained, Dim, End, Shape, TensorType, ValueRange, eq, ge, maximum
from shapelint.types.ranges import Ascending, ColumnRanges, Ranged

_POSITIONS_OF_TRUE_ELEMENTS = behind(
    [Trait.RESHAPE], such_that(lambda each: each.type.shape[1:] == (1,) and is_ordered(each.type))
)
"""One ordered column, in whatever shape. ``tf.boolean_mask`` gathers at these."""


def _part(vector: TensorType, inner: ValueRange, *, has_first: bool, has_last: bool) -> ValueRange:
    """The range of a part of an ascending vector. ``inner`` gives each end that the part does not include."""
    first, last = ends_of(vector)
    return ValueRange(first if has_first else inner.low, last if has_last else inner.high)


def sliced_in_order(vector: TensorType, first: Dim, stride: Dim, part: Shape) -> Ranged | None:
    """The range of a slice of an ascending vector, or of one of its elements if ``part`` is a scalar."""
    if not isinstance(vector.range, Ascending) or vector.shape.rank != 1 or ge(stride, 1) is not True:
        return None
    last = first + (part.size - 1) * stride
    has_last = eq(last, vector.shape[0] - 1) is True
    elements = _part(vector, if_there_are_any(ends_of(vector)), has_first=first == 0, has_last=has_last)
    if part.size == 1:
        known = [end for end in elements if end.attained is Attained.ALWAYS]
        return ValueRange(known[0], known[0]) if known else elements
    return Ascending(elements) if part.rank == 1 else None


def gathered_in_order(rows: TensorType, indices: Upstream) -> Ranged | None:
    """The range of what a vector of ``indices`` picks from ``rows``, if that keeps their order."""
    if indices.type.shape.rank != 1:
        return None
    strictly_increase = match(indices, _POSITIONS_OF_TRUE_ELEMENTS) is not None
    if isinstance(rows.range, ColumnRanges) and rows.shape.rank == 2 and strictly_increase:
        return rows.range._replace(columns=tuple(column.weakened() for column in rows.range.columns))
    if not isinstance(rows.range, Ascending) or not (strictly_increase or is_ascending(indices.type)):
        return None
    least, greatest = ends_of(indices.type)
    has_first, has_last = least == End(0, Attained.ALWAYS), greatest == End(rows.shape[0] - 1, Attained.ALWAYS)
    return Ascending(_part(rows, ends_of(rows).weakened(), has_first=has_first, has_last=has_last))


def with_neighbours(ends: Upstream, starts: Upstream) -> TensorType | None:
    """The vector ``x``, if the two are ``x[1:]`` and ``x[:-1]``."""
    if not (_drops_one_end(ends, first=1) and _drops_one_end(starts, first=0)):
        return None
    return ends.operands[0].type if ends.operands[0] == starts.operands[0] else None


def _drops_one_end(part: Upstream, *, first: int) -> bool:
    """Whether a slice has all of a vector's elements but one, in order, from the position ``first`` on."""
    if Operator.STRIDED_SLICE not in part.traits:
        return False
    vector, begin, _, strides = (operand.type for operand in part.operands)
    if any(part.attrs[mask] for mask in ("ellipsis_mask", "new_axis_mask", "shrink_axis_mask")):
        return False
    start = (0,) if part.attrs["begin_mask"] & 1 else begin.value
    if vector.shape.rank != 1 or UNKNOWN in vector.shape or start != (first,) or strides.value != (1,):
        return False
    return part.type.shape in ((vector.shape[0] - 1,), (maximum(vector.shape[0] - 1, 0),))


def step_range(ends: Upstream, starts: Upstream) -> ValueRange | None:
    """The range of ``ends - starts``, if those are the steps of an ascending vector, as the lengths of rows are."""
    vector = with_neighbours(ends, starts)
    if vector is None or not is_ascending(vector):
        return None
    first, last = ends_of(vector)
    return ValueRange.between(0, last.value) if ge(first.value, 0) is True else None

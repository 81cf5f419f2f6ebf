"""Reading the ranges of a node's inputs, and passing them on."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from attrs import evolve

from shapelint.graph import Constant
from shapelint.types import (
    UNKNOWN,
    UNKNOWN_SHAPE,
    Attained,
    Dim,
    Shape,
    Symbol,
    TensorType,
    Truth,
    ValueRange,
    all_of,
    any_of,
    eq,
    ge,
    lt,
    range_of,
)
from shapelint.types.dims import Substitution
from shapelint.types.fed import Fed
from shapelint.types.ranges import ANY_VALUE, Ascending, ColumnRanges, Ranged, Truths, range_of_elements


class ConstantRange:
    """The range of a constant that is too large to have a value. Its elements are read when a check asks."""

    symbols: frozenset[Symbol] = frozenset()

    def __init__(self, constant: Constant) -> None:
        self.constant = constant

    def resolved(self) -> ValueRange:
        return self._range

    @cached_property
    def _range(self) -> ValueRange:
        elements = self.constant.stored_elements()
        return ValueRange.between(min(elements), max(elements), Attained.ALWAYS) if elements else ANY_VALUE

    def substitute(self, sizes: Substitution) -> ConstantRange:
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ConstantRange) and self.constant.proto == other.constant.proto

    def __hash__(self) -> int:
        return hash((self.constant.shape, self.constant.proto.ByteSize()))

    def __reduce__(self) -> tuple[object, ...]:
        return ValueRange, tuple(self._range)

    def __repr__(self) -> str:
        return repr(self._range)


def is_empty(shape: Shape) -> Truth:
    return eq(shape.size, 0) if shape.rank is None else any_of(*(eq(dim, 0) for dim in shape))


def has_elements(shape: Shape) -> bool:
    """Whether a tensor of this shape provably has some."""
    return shape.rank is not None and all(ge(dim, 1) is True for dim in shape)


def columns_of(tensor: TensorType, count: int) -> tuple[ValueRange, ...]:
    """The range of each of the ``count`` columns that the tensor's elements are dealt into."""
    if tensor.value and not range_of(tensor._replace(range=None)).is_open:
        return tuple(range_of_elements(tensor.value[column::count]) for column in range(count))
    if isinstance(tensor.range, ColumnRanges) and len(tensor.range.columns) == count:
        return tensor.range.columns
    return (range_of(tensor) if count == 1 else range_of(tensor).weakened(),) * count


def all_of_them(tensor: TensorType, shape: Shape) -> Ranged:
    """The range of a tensor of ``shape`` that has each of the elements of ``tensor``, in rows that stay whole."""
    elements = tensor.range
    if elements and shape == tensor.shape and shape.rank is not None and UNKNOWN not in shape:
        return elements
    if isinstance(elements, Fed):
        return elements if shape[-1:] == tensor.shape[-1:] else evolve(elements, columns=None)
    if isinstance(elements, ColumnRanges) and shape[-1:] == tensor.shape[-1:]:
        return ColumnRanges(elements.columns)
    return range_of(tensor) if elements is None or isinstance(elements, ColumnRanges | Ascending) else elements


def is_ascending(vector: TensorType) -> bool:
    if isinstance(vector.range, Ascending):
        return True
    if vector.value is not None:
        return all(ge(later, earlier) is True for earlier, later in pairwise(vector.value))
    return range_of(vector).only_value is not UNKNOWN


def ends_of(vector: TensorType) -> ValueRange:
    """The range of a vector. For an ascending one, this is its own ends and not the symbols that a proof gives it."""
    return vector.range.elements if isinstance(vector.range, Ascending) else range_of(vector)


def is_ordered(indices: TensorType) -> bool:
    """Whether the indices of a sparse tensor provably increase."""
    rows, width = indices.shape[0], indices.shape[1]
    if indices.value and isinstance(width, int) and all(isinstance(index, int) for index in indices.value):
        listed = [indices.value[start : start + width] for start in range(0, len(indices.value), width)]
        return all(earlier < later for earlier, later in pairwise(listed))
    return ge(1, rows) is True or (isinstance(indices.range, ColumnRanges) and indices.range.is_ordered)


def lies_inside(indices: TensorType, shape: Shape) -> Truth:
    """Whether the indices of a sparse tensor lie within its dense shape, by their ranges."""
    pairs = zip(columns_of(indices, len(shape)), shape)
    are_inside = (all_of(ge(column.low.value, 0), lt(column.high.value, size)) for column, size in pairs)
    return any_of(is_empty(indices.shape), all_of(*are_inside))


def coordinates_in(shape: Shape, *, is_ordered: bool) -> ColumnRanges | None:
    """The range of the indices of a sparse tensor of this dense shape. Its ends are only bounds."""
    return ColumnRanges(tuple(ValueRange.between(0, size - 1) for size in shape), is_ordered) if shape.rank else None


def some_of_them(tensor: TensorType) -> ValueRange:
    """The range of a part that is chosen by position.

    An end that data attains stays attained, since data can put it in any position.
    """
    elements = range_of(tensor)
    if isinstance(tensor.range, ColumnRanges | Truths):
        return elements.weakened()
    if elements.low == elements.high:
        return elements
    return if_there_are_any(elements)


def some_of_both(a: TensorType, b: TensorType) -> ValueRange:
    """The range of a tensor in which each element is one of ``a``'s or of ``b``'s."""
    return range_of(a).union(range_of(b)).weakened()


def fed_part(fed: Fed, whole: Shape, rows: Sequence[Dim], start: Dim, width: Dim) -> Fed:
    """The range of ``width`` columns of a fed tensor, from column ``start``. ``rows`` has the part's other sizes."""
    if whole.rank and start == 0 and (*rows, width) == tuple(whole):
        return fed
    if not isinstance(start, int) or not isinstance(width, int) or start < 0 or whole.rank is None:
        return fed.some()
    return fed.in_columns(start, start + width, has_all_rows=tuple(rows) == tuple(whole[:-1]))


def picked_range(tensor: TensorType) -> ValueRange:
    """The range of elements picked by indices. Its ends are only bounds, since the indices may always skip them.

    A GPU gives 0 for an index that is out of range, but such a run counts as a failure.
    """
    elements = range_of(tensor)
    return elements if elements.low == elements.high else elements.weakened()


def if_there_are_any(elements: ValueRange) -> ValueRange:
    """The range of a tensor that may be empty: no end is always attained any more."""
    return ValueRange(*(end.weakened(Attained.UNKNOWN) if end.attained is Attained.ALWAYS else end for end in elements))


def spelt(sizes: TensorType) -> Shape:
    """The shape that a vector holds, if its elements are known."""
    return UNKNOWN_SHAPE if sizes.value is None else Shape.of(sizes.value)

"""Moving and lining up the elements of small tensors, which are held in row-major order."""

import math
import operator
from collections.abc import Iterable, Sequence
from itertools import product as grid

from shapelint.types import MAX_VALUE_SIZE, UNKNOWN, Dim, Element, Shape, TensorType, Value, dtypes, valued
from shapelint.types.tensor import MAX_FLOATS


def tracked(shape: Shape) -> tuple[int, ...] | None:
    """The dims of a tensor that has elements, and few enough of them to track."""
    count = shape.size
    return shape.static if isinstance(count, int) and 0 < count <= MAX_VALUE_SIZE else None


def _steps(dims: Sequence[int]) -> list[int]:
    """For each axis, how far apart neighbours along it are."""
    result = [1] * len(dims)
    for axis in range(len(dims) - 1, 0, -1):
        result[axis - 1] = result[axis] * dims[axis]
    return result


def _offsets(walks: Iterable[tuple[Iterable[int], int]]) -> list[int]:
    offsets = [0]
    for indices, step in walks:
        offsets = [offset + index * step for offset in offsets for index in indices]
    return offsets


def carried(source: TensorType, shape: Shape) -> TensorType | Shape:
    """A result of ``shape`` with some of the elements of ``source``. A handle describes all of a tensor's variants."""
    return source._replace(shape=shape) if source.handle and source.dtype is dtypes.VARIANT else shape


def picked(source: TensorType, picks: Iterable[Iterable[int]], shape: Shape) -> TensorType | Shape:
    """A result of ``shape`` that holds each combination of the indices that ``picks`` lists for the axes of ``source``.

    ``picks`` is consumed only if there is something to pick, so pass a generator where it is costly to make.
    """
    if not source.value or (dims := source.shape.static) is None or tracked(shape) is None:
        return carried(source, shape)
    return valued(shape, [source.value[offset] for offset in _offsets(zip(picks, _steps(dims)))])


def picked_along(source: TensorType, axis: int, indices: Iterable[int], shape: Shape) -> TensorType | Shape:
    """Like `picked`, keeping all of every axis but one."""
    if not source.value or (dims := source.shape.static) is None:
        return carried(source, shape)
    return picked(source, (indices if i == axis else range(dim) for i, dim in enumerate(dims)), shape)


def repeated(source: TensorType, shape: Shape) -> TensorType | Shape:
    """``source`` laid side by side with itself until it fills ``shape``, which may have more leading axes."""
    if not source.value or (dims := source.shape.static) is None or (target := tracked(shape)) is None:
        return shape
    dims = (1,) * (len(target) - len(dims)) + dims
    picks = ([index % dim for index in range(size)] for dim, size in zip(dims, target))
    return picked(source._replace(shape=Shape.of(dims)), picks, shape)


def permuted(source: TensorType, order: Sequence[int]) -> TensorType | Shape:
    """``source`` with its axes in another order."""
    shape = Shape.of([source.shape[axis] for axis in order])
    if not source.value or (dims := source.shape.static) is None:
        return shape
    step = _steps(dims)
    return valued(shape, [source.value[at] for at in _offsets((range(dims[axis]), step[axis]) for axis in order)])


def joined(sources: Sequence[TensorType], axis: int, shape: Shape) -> TensorType | Shape:
    """A result of ``shape`` in which, for each index before ``axis``, the sources follow one another."""
    if not any(source.value for source in sources) or (dims := tracked(shape)) is None:
        return shape
    rows = math.prod(dims[:axis])
    values = []
    for source in sources:
        if not isinstance(count := source.shape.size, int) or count > MAX_VALUE_SIZE:
            return shape
        values.append(source.value or (UNKNOWN,) * count)
    elements: list[Element] = []
    for row in range(rows):
        for value in values:
            elements += value[row * len(value) // rows : (row + 1) * len(value) // rows]
    return valued(shape, elements)


def filled(shape: Shape, element: Element) -> TensorType | Shape:
    """A result of ``shape`` whose elements are all alike."""
    limit = MAX_FLOATS if isinstance(element, float) else MAX_VALUE_SIZE
    if (dims := shape.static) is None or (count := math.prod(dims)) > limit:
        return shape
    return valued(shape, (element,) * count)


def reshaped(source: TensorType, shape: Shape) -> TensorType | Shape:
    """The same elements in the same order, under another shape."""
    if source.value is None or shape.static is None:
        return carried(source, shape)
    return TensorType(None, shape, source.value)


def embedded(source: TensorType, corner: Sequence[Dim], filler: Element, shape: Shape) -> TensorType | Shape:
    """A result of ``shape`` that holds ``source`` from the index ``corner`` on, and ``filler`` around it."""
    dims, starts = source.shape.static, Shape.of(corner).static
    if not source.value or dims is None or starts is None or (target := tracked(shape)) is None:
        return shape
    spans = (range(start, start + dim) for start, dim in zip(starts, dims))
    placed = dict(zip(_offsets(zip(spans, _steps(target))), source.value))
    return valued(shape, [placed.get(offset, filler) for offset in range(math.prod(target))])


def coordinates(offset: int, dims: Sequence[int]) -> list[int]:
    """The index along each axis of the element at ``offset``."""
    return [offset // step % dim for step, dim in zip(_steps(dims), dims)]


def addressed(indices: TensorType, shape: Shape) -> list[int] | None:
    """Where the elements lie that ``indices`` selects, each of its rows addressing the leading axes of ``shape``."""
    dims, depth = tracked(shape), indices.shape[-1]
    listed = Shape.of(indices.value).static if indices.value else None
    if dims is None or listed is None or not isinstance(depth, int):
        return None
    rows = [listed[start : start + depth] for start in range(0, len(listed), depth)]
    width, step = math.prod(dims[depth:]), _steps(dims)
    if len(rows) * width > MAX_VALUE_SIZE or any(not 0 <= i < dim for row in rows for i, dim in zip(row, dims)):
        return None
    starts = [sum(map(operator.mul, row, step)) for row in rows]
    return [start + offset for start in starts for offset in range(width)]


def is_small(shape: Shape) -> bool:
    """Whether a tensor of this shape can have a value."""
    return (dims := shape.static) is not None and math.prod(dims) <= MAX_VALUE_SIZE


def spread(tensor: TensorType, shape: Shape) -> Value:
    """The elements of ``tensor`` broadcast to ``shape``, which `is_small`."""
    dims, value = shape.static, tensor.value
    assert dims is not None
    count = math.prod(dims)
    if not value or len(value) == 1 or not count:
        return (value[0] if value else UNKNOWN,) * count
    if len(value) == count:
        return value
    own = (1,) * (len(dims) - len(tensor.shape)) + (tensor.shape.static or ())
    picks = ([0] * dim if size == 1 else range(dim) for size, dim in zip(own, dims))
    return tuple([value[offset] for offset in _offsets(zip(picks, _steps(own)))])


def groups(shape: Shape, axes: set[int]) -> list[list[int]]:
    """The positions in a value that is not empty, with those that differ only along ``axes`` together."""
    dims = shape.static
    assert dims is not None
    found: dict[tuple[int, ...], list[int]] = {}
    for position, index in enumerate(grid(*map(range, dims))):
        found.setdefault(tuple([i for axis, i in enumerate(index) if axis not in axes]), []).append(position)
    return list(found.values())

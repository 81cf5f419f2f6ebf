"""Reading the inputs that say where and how much: axes, per-axis vectors and paddings."""

from collections.abc import Sequence
from itertools import cycle

from shapelint.diagnostics import Code, Runtime
from shapelint.refiner import InferenceContext, Key
from shapelint.types import UNKNOWN, Dim, Shape, eq, ge


def axis_from(c: InferenceContext, key: Key, rank: int | None) -> int | None:
    """The axis that an input names, counted from the start. At rank 1 there is only one that it can name."""
    if rank is None:
        return None
    if (axis := c.constant(key)) is not None:
        return c.axis(axis, rank, f"input '{c.label(key)}'")
    c.require(rank > 0, "input '{}' names an axis of a scalar", c.label(key), code=Code.RANK_MISMATCH)
    return 0 if rank == 1 else None


def with_entry_per_axis(c: InferenceContext, shape: Shape, key: Key) -> Shape:
    """``shape``, checked to have an axis for each row of an input. That may be what tells its rank."""
    rows = c.input(key)[0]
    if shape.rank is None:
        return Shape.unknown(rows if isinstance(rows, int) else None)
    message = "input '{}' has {} entries, but must have one for each dim of the shape {}"
    if rows != shape.rank:
        c.require(eq(rows, shape.rank), message, c.label(key), rows, shape, code=Code.RANK_MISMATCH)
    return shape


def entries(c: InferenceContext, key: Key, count: int) -> tuple[Dim, ...]:
    """The elements of an input that is known to have ``count`` of them."""
    return c.tensor(key).value or (UNKNOWN,) * count


def per_axis(c: InferenceContext, shape: Shape, *keys: Key) -> Shape:
    """``shape``, checked against vectors that each have an element for every one of its axes."""
    for key in keys:
        c.input(key, 1)
        shape = with_entry_per_axis(c, shape, key)
    return shape


def margins(c: InferenceContext, key: Key, count: int) -> list[tuple[Dim, Dim]]:
    """The sizes before and after each of ``count`` axes, from a matrix with a row for each."""
    c.merge(c.input(key, 2), Shape(count, 2), f"the shape of input '{c.label(key)}' and the one that it needs")
    sizes = entries(c, key, 2 * count)
    for size in sizes:
        c.require(ge(size, 0), "input '{}' holds the negative size {}", c.label(key), size)
    return list(zip(sizes[::2], sizes[1::2]))


def is_size(element: Dim, shape: Shape) -> bool:
    """Whether ``element`` is provably not negative, given that no dim of ``shape`` is."""
    if isinstance(element, int):
        return element >= 0
    return ge(element, 0) is True or (shape.rank is not None and any(ge(element, dim) is True for dim in shape))


def check_indices(c: InferenceContext, key: Key, limits: Sequence[Dim]) -> None:
    """Report an index outside its axis. The elements of the input address the axes of ``limits`` in turn.

    Only the CPU kernels refuse it: others read zeros there, and skip writes.
    """
    if c.attr("bad_indices_policy", "") == "IGNORE":
        return
    for index, limit in zip(c.tensor(key).value or (), cycle(limits)):
        if ge(index, 0) is False or ge(index, limit) is True:
            message = "input '{}' holds {}, which is out of range for a size of {}"
            hint = "the node fails on a CPU, and passes over the index on a GPU"
            c.error_unless(Runtime.GPU, message, c.label(key), index, limit, hint=hint)
            return


def check_static(c: InferenceContext, key: Key) -> None:
    """Some nodes are refused unless TensorFlow knows an input's shape, which it cannot if that varies."""
    shape = c.input(key)
    c.require(not shape.symbols, "input '{}' must have a fixed shape, but has shape {}", c.label(key), shape)

"""Reading the small inputs that say where and how much: sizes, axes, per-axis vectors and paddings."""

from shapelint.diagnostics import Code
from shapelint.ops.common.sizes import exactly
from shapelint.refiner import InferenceContext, Key
from shapelint.types import MAX_RANK, UNKNOWN, Dim, Shape, Value, eq, ge


def scalars_from(c: InferenceContext, first: str) -> None:
    """Check that the input ``first`` and all that follow it are scalars, as the limits of whole tensors are."""
    c.scalars(*range(c.ports(first).start, len(c.arguments)))


def size_from(c: InferenceContext, key: Key, least: int = 0) -> Dim:
    """The size that a scalar input gives."""
    size: Dim = c.scalar(key)
    c.require(ge(size, least), "input '{}' must be at least {}, but is {}", c.label(key), least, size)
    return c.fresh() if size is UNKNOWN else size


def axis_from(c: InferenceContext, key: Key, rank: int | None) -> int | None:
    """The axis that an input names, counted from the start. At rank 1 there is only one that it can name."""
    if rank is None:
        return None
    if (axis := c.constant(key)) is not None:
        return c.axis(axis, rank, f"input '{c.label(key)}'")
    c.require(rank > 0, "input '{}' names an axis of a scalar", c.label(key), code=Code.RANK_MISMATCH)
    return 0 if rank == 1 else None


def entries(c: InferenceContext, key: Key, count: int) -> tuple[Dim, ...]:
    """The elements of an input that is known to have ``count`` of them."""
    return c.tensor(key).value or (UNKNOWN,) * count


def fixed_vector(c: InferenceContext, key: Key, length: int) -> Value:
    """The elements of an input that must be a vector of ``length``."""
    exactly(c, c.input(key, 1)[0], length, f"the length of input '{c.label(key)}'")
    return c.value(key) or (UNKNOWN,) * length


def spelt_shape(c: InferenceContext, key: Key, rank: Dim) -> Shape:
    """The elements of a vector of ``rank`` sizes, unchecked."""
    sizes = c.value(key)
    if sizes is not None and len(sizes) <= MAX_RANK:
        return Shape.of(sizes)
    return Shape.unknown(rank if isinstance(rank, int) else None)


def with_entry_per_axis(c: InferenceContext, shape: Shape, key: Key) -> Shape:
    """``shape``, checked to have an axis for each row of an input. That may be what tells its rank."""
    rows = c.input(key)[0]
    if shape.rank is None:
        return Shape.unknown(rows if isinstance(rows, int) else None)
    message = "input '{}' has {} entries, but must have one for each dim of the shape {}"
    if rows != shape.rank:
        c.require(eq(rows, shape.rank), message, c.label(key), rows, shape, code=Code.RANK_MISMATCH)
    return shape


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


def check_fixed_shape(c: InferenceContext, key: Key) -> None:
    """Some nodes are refused unless TensorFlow knows an input's shape, which it cannot if that varies."""
    shape = c.input(key)
    c.require(not shape.symbols, "input '{}' must have a fixed shape, but has shape {}", c.label(key), shape)

"""Reading the small inputs that say where and how much: scalars, sizes, axes and per-axis vectors."""

from collections.abc import Iterable

from shapelint.diagnostics import Code
from shapelint.ops.common.sizes import at_least, equal_shapes, exactly, fresh_if_unknown
from shapelint.rules import InferenceContext, Input, Key
from shapelint.types import MAX_RANK, UNKNOWN, Dim, Element, Shape, Value, any_of, eq, ge, gt, le


def scalars_from(c: InferenceContext, first: str | int) -> None:
    """Check that the input ``first`` and all that follow it are scalars."""
    c.scalars(*range(first if isinstance(first, int) else c.ports(first).start, len(c.arguments)))


def optional_scalars(c: InferenceContext, *names: str) -> None:
    """Check that whichever of these inputs the op has are scalars."""
    c.scalars(*filter(c.has_input, names))


def input_or_attr(c: InferenceContext, name: str) -> Element:
    """A scalar that some versions of an op take as an input, and others as an attr."""
    return c.scalar(name) if c.has_input(name) else c.attr(name)


def scalar_at_least(c: InferenceContext, key: Key, least: int) -> Dim:
    """The element of a scalar input, which must be ``least`` or more."""
    return at_least(c, c.scalar(key), least, f"input '{c.label(key)}'")


def size_from(c: InferenceContext, key: Key, least: int = 0) -> Dim:
    """The size that a scalar input gives. It gets a name if it is unknown."""
    return fresh_if_unknown(c, scalar_at_least(c, key, least))


def check_sizes(c: InferenceContext, key: Key, sizes: Iterable[Dim]) -> None:
    """Check that these elements of an input are not negative."""
    for size in sizes:
        c.require(ge(size, 0), "input '{}' holds the negative size {}", c.label(key), size)


def check_positive(c: InferenceContext, key: Key, factors: Iterable[Dim]) -> None:
    """Check that these elements of an input are positive."""
    for factor in factors:
        c.require(gt(factor, 0), "input '{}' holds {}, which is not positive", c.label(key), factor)


def check_not_empty(c: InferenceContext, key: Key) -> None:
    c.require(gt(c.input(key).size, 0), "input '{}' must not be empty", c.label(key))


def check_empty_or_shaped(c: InferenceContext, key: Key, shape: Shape, what: str, whose: str) -> None:
    """Check an input, called ``what``, that stands for nothing if it is empty and must otherwise have ``shape``."""
    given = c.input(key)
    fits = any_of(equal_shapes(given, shape), eq(given.size, 0))
    message = "{} must be empty or match {} shape {}, but the shape is {}"
    c.require(fits, message, what, whose, shape, given, code=Code.SHAPE_MISMATCH)


def check_record_defaults(c: InferenceContext) -> None:
    """Each column of a CSV file has one default, or none."""
    for port in c.ports("record_defaults"):
        count = c.input(port, max_rank=1).size
        c.require(le(count, 1), "input '{}' must hold one default or none, but holds {}", c.label(port), count)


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
    return entries(c, key, length)


def spelt_shape(c: InferenceContext, key: Key, rank: Dim = UNKNOWN) -> Shape:
    """The elements of a vector of ``rank`` sizes, unchecked."""
    sizes = c.value(key)
    if sizes is not None and len(sizes) <= MAX_RANK:
        return Shape.of(sizes)
    return Shape.unknown(rank if isinstance(rank, int) else None)


def shape_of_rank(c: InferenceContext, sizes: Input, rank: int) -> Shape:
    """The shape that a vector of sizes spells, which must have ``rank``."""
    return c.ranked(sizes.as_shape(), f"the shape in {sizes}", rank)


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


def check_fixed_shape(c: InferenceContext, key: Key) -> None:
    """Some nodes are refused unless TensorFlow knows an input's shape, which it cannot if that varies."""
    shape = c.input(key)
    c.require(not shape.symbols, "input '{}' must have a fixed shape, but has shape {}", c.label(key), shape)

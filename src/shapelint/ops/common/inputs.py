"""Reading the small inputs that say where and how much: scalars, sizes, axes and per-axis vectors."""

from collections.abc import Iterable

from shapelint.diagnostics import Code
from shapelint.ops.common.sizes import at_least, equal_shapes, exactly, fresh_if_unknown
from shapelint.rules import InferenceContext, Input
from shapelint.types import MAX_RANK, UNKNOWN, Dim, Shape, Value, any_of, eq, ge, gt, le


def scalar_at_least(c: InferenceContext, operand: Input, least: int) -> Dim:
    """The element of a scalar input, which must be ``least`` or more."""
    return at_least(c, operand.scalar(), least, str(operand))


def size_from(c: InferenceContext, operand: Input, least: int = 0) -> Dim:
    """The size that a scalar input gives. It gets a name if it is unknown."""
    return fresh_if_unknown(c, scalar_at_least(c, operand, least))


def check_sizes(c: InferenceContext, operand: Input, sizes: Iterable[Dim]) -> None:
    """Check that these elements of an input are not negative."""
    for size in sizes:
        c.require(ge(size, 0), "input '{}' holds the negative size {}", operand.name, size)


def check_positive(c: InferenceContext, operand: Input, factors: Iterable[Dim]) -> None:
    """Check that these elements of an input are positive."""
    for factor in factors:
        c.require(gt(factor, 0), "input '{}' holds {}, which is not positive", operand.name, factor)


def check_not_empty(c: InferenceContext, operand: Input) -> None:
    c.require(gt(operand.shape.size, 0), "input '{}' must not be empty", operand.name)


def check_empty_or_shaped(c: InferenceContext, operand: Input, shape: Shape, what: str, whose: str) -> None:
    """Check an input, called ``what``, that stands for nothing if it is empty and must otherwise have ``shape``."""
    given = operand.shape
    fits = any_of(equal_shapes(given, shape), eq(given.size, 0))
    message = "{} must be empty or match {} shape {}, but the shape is {}"
    c.require(fits, message, what, whose, shape, given, code=Code.SHAPE_MISMATCH)


def check_record_defaults(c: InferenceContext) -> None:
    """Each column of a CSV file has one default, or none."""
    for port in c.ports("record_defaults"):
        count = c.input(port, max_rank=1).size
        c.require(le(count, 1), "input '{}' must hold one default or none, but holds {}", c.label(port), count)


def axis_from(c: InferenceContext, operand: Input, rank: int | None) -> int | None:
    """The axis that an input names, counted from the start. At rank 1 there is only one that it can name."""
    if rank is None:
        return None
    if (axis := operand.constant()) is not None:
        return c.axis(axis, rank, str(operand))
    c.require(rank > 0, "input '{}' names an axis of a scalar", operand.name, code=Code.RANK_MISMATCH)
    return 0 if rank == 1 else None


def entries(c: InferenceContext, operand: Input, count: int) -> tuple[Dim, ...]:
    """The elements of an input that is known to have ``count`` of them."""
    return operand.type.value or (UNKNOWN,) * count


def fixed_vector(c: InferenceContext, operand: Input, length: int) -> Value:
    """The elements of an input that must be a vector of ``length``."""
    exactly(c, operand.ranked(1)[0], length, f"the length of {operand}")
    return entries(c, operand, length)


def spelt_shape(c: InferenceContext, operand: Input, rank: Dim = UNKNOWN) -> Shape:
    """The elements of a vector of ``rank`` sizes, unchecked."""
    sizes = operand.value()
    if sizes is not None and len(sizes) <= MAX_RANK:
        return Shape.of(sizes)
    return Shape.unknown(rank if isinstance(rank, int) else None)


def shape_of_rank(c: InferenceContext, sizes: Input, rank: int) -> Shape:
    """The shape that a vector of sizes spells, which must have ``rank``."""
    return c.ranked(sizes.as_shape(), f"the shape in {sizes}", rank)


def with_entry_per_axis(c: InferenceContext, shape: Shape, operand: Input) -> Shape:
    """``shape``, checked to have an axis for each row of an input. That may be what tells its rank."""
    rows = operand.shape[0]
    if shape.rank is None:
        return Shape.unknown(rows if isinstance(rows, int) else None)
    message = "input '{}' has {} entries, but must have one for each dim of the shape {}"
    if rows != shape.rank:
        c.require(eq(rows, shape.rank), message, operand.name, rows, shape, code=Code.RANK_MISMATCH)
    return shape


def per_axis(c: InferenceContext, shape: Shape, *operands: Input) -> Shape:
    """``shape``, checked against vectors that each have an element for every one of its axes."""
    for operand in operands:
        operand.ranked(1)
        shape = with_entry_per_axis(c, shape, operand)
    return shape


def check_fixed_shape(c: InferenceContext, operand: Input) -> None:
    """Some nodes are refused unless TensorFlow knows an input's shape, which it cannot if that varies."""
    shape = operand.shape
    c.require(not shape.symbols, "input '{}' must have a fixed shape, but has shape {}", operand.name, shape)

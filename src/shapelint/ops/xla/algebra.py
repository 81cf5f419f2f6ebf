"""Products, factorisations, reductions and sorting."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import decoded_attr
from shapelint.ops.common.matrices import matrices, square_matrices
from shapelint.ops.common.patterns import patterned
from shapelint.ops.xla.axes import check_axes
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN_SHAPE, Shape, minimum

patterned({"XlaSort": "-> input", "XlaReducePrecision": "-> operand"})


@shape_fn("XlaDot", "XlaDotV2")
def dot(c: InferenceContext) -> Shape:
    """The result has the batch axes, then the other axes that are not contracted: first the left operand's."""
    numbers, lhs, rhs = decoded_attr(c, "dimension_numbers", "DotDimensionNumbers"), c.input("lhs"), c.input("rhs")
    left = (*numbers.lhs_batch_dimensions, *numbers.lhs_contracting_dimensions)
    right = (*numbers.rhs_batch_dimensions, *numbers.rhs_contracting_dimensions)
    check_axes(c, left, lhs, "the batch and contracted axes")
    check_axes(c, right, rhs, "the batch and contracted axes")
    batch_rank = len(numbers.lhs_batch_dimensions)
    if len(left) != len(right) or batch_rank != len(numbers.rhs_batch_dimensions):
        c.fail("attr 'dimension_numbers' must name equally many axes of both operands", code=Code.INVALID_ATTR)
    paired = [c.same(lhs[a], rhs[b], f"axis {a} of 'lhs' and axis {b} of 'rhs'") for a, b in zip(left, right)]
    return Shape.of(paired[:batch_rank]) + lhs.without(*left) + rhs.without(*right)


@shape_fn("XlaSelfAdjointEig")
def self_adjoint_eig(c: InferenceContext) -> Outputs:
    batch, n = square_matrices(c, "a")
    return batch + Shape(n), batch + Shape(n, n)


@shape_fn("XlaSvd")
def svd(c: InferenceContext) -> Outputs:
    batch, rows, columns = matrices(c, "a")
    return batch + Shape(minimum(rows, columns)), batch + Shape(rows, rows), batch + Shape(columns, columns)


@shape_fn("XlaReduce", "XlaVariadicReduce", "XlaVariadicReduceV2")
def reduce(c: InferenceContext) -> Shape:
    """The first half of the inputs are reduced together, and the second half are their initial values."""
    count, axes = c.output_count, c.attr("dimensions_to_reduce")
    shape = c.merge_all([c.input(port) for port in range(count)], "the inputs' shapes")
    c.scalars(*range(count, 2 * count))
    check_axes(c, axes, shape, "the axes to reduce")
    return shape.without(*axes)


@shape_fn("XlaKeyValueSort")
def key_value_sort(c: InferenceContext) -> Shape:
    return c.merge(c.input("keys"), c.input("values"), "the shapes of the keys and of the values")


@shape_fn("XlaVariadicSort")
def variadic_sort(c: InferenceContext) -> Shape:
    c.scalars("dimension")
    return c.merge_all(c.inputs("inputs"), "the inputs' shapes")


@shape_fn("XlaBroadcastHelper")
def broadcast_helper(c: InferenceContext) -> Outputs:
    """The operand of lower rank is given the other's, with its own axes where ``broadcast_dims`` says."""
    lhs, rhs, axes = c.input("lhs"), c.input("rhs"), c.constants("broadcast_dims")
    low, high = (lhs, rhs) if len(lhs) < len(rhs) else (rhs, lhs)
    if axes is None:
        raised = UNKNOWN_SHAPE
    elif not axes:
        c.require(len(low) in (0, len(high)), "without broadcast axes, {} and {} must have one rank", lhs, rhs)
        raised = low
    else:
        check_axes(c, axes, high, "the broadcast axes")
        placed = dict(zip(axes, c.ranked(low, "the operand that is broadcast", len(axes))))
        raised = Shape.of([placed.get(axis, 1) for axis in range(len(high))])
    return (raised, rhs) if len(lhs) < len(rhs) else (lhs, raised)


@shape_fn("XlaRngBitGenerator")
def rng_bit_generator(c: InferenceContext) -> Outputs:
    c.scalars("algorithm")
    return c.input("initial_state", 1), c.shape_from("shape")

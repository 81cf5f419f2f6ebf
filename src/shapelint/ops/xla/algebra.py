"""Products, factorisations, reductions and sorting."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import decoded
from shapelint.ops.common.matrices import matrices, square_matrices
from shapelint.ops.xla.axes import check_axes
from shapelint.proto import Message
from shapelint.registry import Outputs, Results, checked, define, defines, derived
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import UNKNOWN_SHAPE, Shape, minimum

define("XlaSort XlaReducePrecision", lambda c, operand, /: operand.shape)


def _dot_numbers(c: InferenceContext, dimension_numbers: Message = checked(decoded("DotDimensionNumbers"))) -> Message:
    return dimension_numbers


def _dot_cost(c: InferenceContext, results: Results, lhs: Input, numbers: Message = derived(_dot_numbers)) -> Shape:
    return results[0].shape + Shape.of(lhs.shape[axis] for axis in numbers.lhs_contracting_dimensions)


@defines("XlaDot XlaDotV2", cost=_dot_cost)
def dot(c: InferenceContext, x: Input, y: Input, /, numbers: Message = derived(_dot_numbers)) -> Shape:
    """The result has the batch axes, then the other axes that are not contracted: first the left operand's."""
    lhs, rhs = x.shape, y.shape
    left = (*numbers.lhs_batch_dimensions, *numbers.lhs_contracting_dimensions)
    right = (*numbers.rhs_batch_dimensions, *numbers.rhs_contracting_dimensions)
    check_axes(c, left, lhs, "the batch and contracted axes")
    check_axes(c, right, rhs, "the batch and contracted axes")
    batch_rank = len(numbers.lhs_batch_dimensions)
    if len(left) != len(right) or batch_rank != len(numbers.rhs_batch_dimensions):
        c.fail("attr 'dimension_numbers' must name equally many axes of both operands", code=Code.INVALID_ATTR)
    paired = [c.same(lhs[a], rhs[b], f"axis {a} of 'lhs' and axis {b} of 'rhs'") for a, b in zip(left, right)]
    return Shape.of(paired[:batch_rank]) + lhs.without(*left) + rhs.without(*right)


@defines("XlaSelfAdjointEig")
def self_adjoint_eig(c: InferenceContext, a: Input) -> Outputs:
    batch, n = square_matrices(c, a)
    return batch + Shape(n), batch + Shape(n, n)


@defines("XlaSvd")
def svd(c: InferenceContext, a: Input) -> Outputs:
    batch, rows, columns = matrices(c, a)
    return batch + Shape(minimum(rows, columns)), batch + Shape(rows, rows), batch + Shape(columns, columns)


@defines("XlaReduce XlaVariadicReduce XlaVariadicReduceV2")
def reduce(c: InferenceContext, dimensions_to_reduce: tuple[int, ...]) -> Shape:
    """The first half of the inputs are reduced together, and the second half are their initial values."""
    reduced, initial = c.operands[: c.output_count], c.operands[c.output_count :]
    shape = c.merge_all([each.shape for each in reduced], "the inputs' shapes")
    c.scalars(*initial)
    check_axes(c, dimensions_to_reduce, shape, "the axes to reduce")
    return shape.without(*dimensions_to_reduce)


@defines("XlaKeyValueSort")
def key_value_sort(c: InferenceContext, keys: Input, values: Input) -> Shape:
    return c.merge(keys.shape, values.shape, "the shapes of the keys and of the values")


@defines("XlaVariadicSort")
def variadic_sort(c: InferenceContext, inputs: Inputs, dimension: Input) -> Shape:
    dimension.ranked(0)
    return c.merge_all([each.shape for each in inputs], "the inputs' shapes")


@defines("XlaBroadcastHelper")
def broadcast_helper(c: InferenceContext, x: Input, y: Input, /, broadcast_dims: Input) -> Outputs:
    """The operand of lower rank is given the other's, with its own axes where ``broadcast_dims`` says."""
    lhs, rhs, axes = x.shape, y.shape, broadcast_dims.constants()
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


@defines("XlaRngBitGenerator")
def rng_bit_generator(c: InferenceContext, algorithm: Input, initial_state: Input, shape: Input) -> Outputs:
    algorithm.ranked(0)
    return initial_state.ranked(1), shape.as_shape()

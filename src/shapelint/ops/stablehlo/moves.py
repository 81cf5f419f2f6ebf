"""Ops that make a tensor of nothing, or that only move elements about."""

from functools import reduce

from shapelint.diagnostics import Code
from shapelint.ops.common.elements import embedded, is_small, joined, permuted, picked, repeated, reshaped
from shapelint.ops.common.ranges import all_of_them, has_elements, if_there_are_any, some_of_them
from shapelint.ops.common.sizes import dilated, range_length
from shapelint.ops.floats import moves as float_moves
from shapelint.ops.stablehlo.operands import Numbers, check_axes, numbers, sizes
from shapelint.ops.stablehlo.signatures import declare, define_like, define_op
from shapelint.registry import OpDef, Output, Ranges, Results, Storage, Trait, named
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import (
    SCALAR,
    Attained,
    DType,
    Shape,
    ValueRange,
    all_of,
    any_of,
    eq,
    ge,
    le,
    range_of,
    valued,
)
from shapelint.types.dims import total

define_like("constant", "Const", is_elementwise=False)
define_like("optimization_barrier", "IdentityN", is_elementwise=False)


def _with_twin(name: str, inputs: str, sizing: str, attrs: str = "", twin: str = "") -> list[OpDef]:
    """An op, and its dynamic twin, which takes the ``sizing`` attrs as inputs."""
    as_attrs = ";".join(f"{each}: list(int)" for each in sizing.split())
    return [
        declare(name, inputs, f"{as_attrs};{attrs}"),
        declare(twin or f"dynamic_{name}", f"{inputs} {sizing}", attrs),
    ]


def _every_element(c: InferenceContext, results: Results, operand: Input) -> Ranges:
    return all_of_them(operand.type, results[0].shape)


def _in_any_order(c: InferenceContext, results: Results, operand: Input) -> Ranges:
    return range_of(operand.type)


def some_elements(c: InferenceContext, results: Results, operand: Input) -> Ranges:
    return some_of_them(operand.type)


def dimension_size(c: InferenceContext, operand: Input, dimension: int) -> Output:
    check_axes(c, [dimension], len(operand.shape))
    return valued(SCALAR, [operand.shape[dimension]])


define_op(declare("get_dimension_size", "operand", "dimension: int"), dimension_size, traits=[Trait.MEASURE])


def iota(c: InferenceContext, shape: Numbers, iota_dimension: int, dtype: tuple[DType] = named("Tout")) -> Output:
    result = sizes(c, shape)
    check_axes(c, [iota_dimension], len(result))
    count = result[iota_dimension]
    if not dtype[0].is_integer or not is_small(result) or not isinstance(count, int) or not result.size:
        return result
    line = Shape.of([count if axis == iota_dimension else 1 for axis in range(len(result))])
    return repeated(valued(line, list(map(dtype[0].wrap, range(count)))), result)


def _iota_range(
    c: InferenceContext, results: Results, iota_dimension: int, dtype: tuple[DType] = named("Tout")
) -> Ranges:
    last = results[0].shape[iota_dimension] - 1
    return ValueRange.between(0, last, Attained.ALWAYS) if dtype[0].bits >= 32 else None


define_op(_with_twin("iota", "", "shape", "iota_dimension: int"), iota, ranges=_iota_range)


def reshape(c: InferenceContext, operand: Input, shape: Numbers) -> Output:
    old, new = operand.shape, sizes(c, shape)
    message = "cannot reshape {} to {}: {} elements against {}"
    c.require(eq(old.size, new.size), message, old, new, old.size, new.size, code=Code.SHAPE_MISMATCH)
    return reshaped(operand.type, new)


define_op(
    _with_twin("reshape", "operand", "shape"),
    reshape,
    ranges=_every_element,
    floats=float_moves.RESHAPED,
    traits=[Trait.RESHAPE, Storage.ALIAS],
)


def broadcast_in_dim(
    c: InferenceContext, operand: Input, shape: Numbers, broadcast_dimensions: tuple[int, ...]
) -> Output:
    result, old = sizes(c, shape), operand.ranked(len(broadcast_dimensions))
    check_axes(c, broadcast_dimensions, len(result))
    for size, axis in zip(old, broadcast_dimensions):
        fits = any_of(eq(size, result[axis]), eq(size, 1))
        c.require(fits, "{} does not broadcast to {}", old, result, code=Code.SHAPE_MISMATCH)
    if operand.type.value is None or list(broadcast_dimensions) != sorted(broadcast_dimensions):
        return result
    placed = dict(zip(broadcast_dimensions, old))
    return repeated(operand.type._replace(shape=Shape.of(placed.get(axis, 1) for axis in range(len(result)))), result)


define_op(
    _with_twin("broadcast_in_dim", "operand", "shape", "broadcast_dimensions: list(int)"),
    broadcast_in_dim,
    ranges=_in_any_order,
    floats=float_moves.RESHAPED,
    traits=[Trait.REPEAT],
)
define_op(
    declare("broadcast", "operand", "broadcast_sizes: list(int)"),
    lambda c, operand, broadcast_sizes: repeated(operand.type, sizes(c, broadcast_sizes) + operand.shape),
    ranges=_in_any_order,
    floats=float_moves.REPEATED,
)


def transpose(c: InferenceContext, operand: Input, permutation: tuple[int, ...]) -> Output:
    check_axes(c, permutation, len(permutation))
    return permuted(operand.type._replace(shape=operand.ranked(len(permutation))), permutation)


define_op(
    declare("transpose", "operand", "permutation: list(int)"), transpose, ranges=_in_any_order, floats=float_moves.PART
)


def reverse(c: InferenceContext, operand: Input, dimensions: tuple[int, ...]) -> Shape:
    check_axes(c, dimensions, len(operand.shape))
    return operand.shape


define_op(
    declare("reverse", "operand", "dimensions: list(int)"), reverse, ranges=_in_any_order, floats=float_moves.PART
)


def concatenate(c: InferenceContext, inputs: Inputs, dimension: int) -> Output:
    if not inputs:
        c.fail("there is nothing to concatenate")
    rank = len(inputs[0].shape)
    check_axes(c, [dimension], rank)
    others = c.merge_all([each.ranked(rank).without(dimension) for each in inputs], "the sizes of the other axes")
    shape = others.inserted(dimension, total(each.shape[dimension] for each in inputs))
    return joined([each.type for each in inputs], dimension, shape)


def _joined_range(c: InferenceContext, results: Results, inputs: Inputs) -> Ranges:
    parts = [
        range_of(each.type) if has_elements(each.shape) else if_there_are_any(range_of(each.type)) for each in inputs
    ]
    return reduce(ValueRange.union, dict.fromkeys(parts))


define_op(
    declare("concatenate", "*inputs", "dimension: int"), concatenate, ranges=_joined_range, floats=float_moves.JOINED
)


def slice_(
    c: InferenceContext, operand: Input, start_indices: Numbers, limit_indices: Numbers, strides: Numbers
) -> Output:
    shape = operand.shape
    spans = list(
        zip(*(numbers(c, each, len(shape), "bounds of the slice") for each in (start_indices, limit_indices, strides)))
    )
    for (start, limit, stride), size in zip(spans, shape):
        c.require(ge(stride, 1), "a stride is {}", stride)
        c.require(ge(limit, start), "the slice from {} to {} runs backwards", start, limit)
        is_inside = all_of(ge(start, 0), le(limit, size))
        if isinstance(start_indices, Input) and stride == 1:
            # The compiler makes a dynamic_slice of it, which moves a start that lies outside.
            c.require(le(limit - start, size), "a slice of {} is longer than its axis, of {}", limit - start, size)
        else:
            c.require(is_inside, "the slice from {} to {} lies outside an axis of {}", start, limit, size)
    result = Shape.of(range_length(*span) for span in spans)
    known = [Shape.of(span).static for span in spans]
    if not all(span and span[0] >= 0 and le(span[1], size) is True for span, size in zip(known, shape)):
        return result
    return picked(operand.type, (range(*span) for span in known if span), result)


define_op(
    _with_twin("slice", "operand", "start_indices limit_indices strides", twin="real_dynamic_slice"),
    slice_,
    ranges=some_elements,
    floats=float_moves.PART,
)


def pad(
    c: InferenceContext,
    operand: Input,
    padding_value: Input,
    edge_padding_low: Numbers,
    edge_padding_high: Numbers,
    interior_padding: Numbers,
) -> Output:
    """A negative padding at an edge cuts elements off."""
    padding_value.ranked(0)
    low, high, inner = (
        numbers(c, each, len(operand.shape), "paddings")
        for each in (edge_padding_low, edge_padding_high, interior_padding)
    )
    dims = []
    for size, before, after, between in zip(operand.shape, low, high, inner):
        c.require(ge(between, 0), "the padding between elements is {}", between)
        dims.append(before + (size if between == 0 else dilated(size, between + 1)) + after)
        c.require(ge(dims[-1], 0), "the result would have the negative size {}", dims[-1])
    if set(inner) - {0} or not all(ge(each, 0) is True for each in (*low, *high)):
        return Shape.of(dims)
    return embedded(operand.type, low, padding_value.element(), Shape.of(dims))


def _padded_range(c: InferenceContext, results: Results, operand: Input, padding_value: Input) -> Ranges:
    return some_of_them(operand.type).union(range_of(padding_value.type).weakened())


define_op(
    _with_twin("pad", "operand padding_value", "edge_padding_low edge_padding_high interior_padding"),
    pad,
    ranges=_padded_range,
    floats=float_moves.CARRIED,
)

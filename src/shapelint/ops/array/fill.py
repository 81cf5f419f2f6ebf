"""Ops that make a tensor by repeating an element or a block."""

from functools import partial

from shapelint.diagnostics import Code
from shapelint.ops.array.moved import in_whole_rows
from shapelint.ops.common.attrs import not_below
from shapelint.ops.common.coverage import BOOLEANS, INDICES, INTEGERS, NUMBERS, PLAIN
from shapelint.ops.common.elements import filled, repeated
from shapelint.ops.common.importer_checks import legacy_scalar
from shapelint.ops.common.inputs import check_positive, entries, per_axis
from shapelint.ops.common.kernel_limits import MOVABLE, QUANTIZED
from shapelint.ops.common.ranges import some_of_both
from shapelint.ops.floats import moves
from shapelint.ops.math.elementwise import prove_broadcast_rank
from shapelint.registry import (
    ALL,
    Operator,
    Output,
    Proof,
    Ranges,
    Results,
    any_value,
    checked,
    defines,
    named,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    Attained,
    DType,
    Shape,
    TensorType,
    ValueRange,
    any_of,
    divides,
    dtypes,
    eq,
    ge,
    range_of,
    simpler,
)

_CONTAINERS = ("list", "optional")
_ELEMENT_TYPES = {"int": int, "uint": int, "bool": bool, "float": float}


# One element


def _filler_range(c: InferenceContext, results: Results, value: Input) -> Ranges:
    return range_of(value.type)


@defines(
    "Fill",
    ranges=_filler_range,
    proof=Proof(data="value", covers={"T": MOVABLE, "index_type": INDICES}),
    floats=moves.FILLED,
)
def fill(c: InferenceContext, dims: Input, value: Input) -> Output:
    return filled(dims.as_shape(), legacy_scalar(c, value))


@defines("Empty", proof=Proof(covers={"dtype": PLAIN, "init": BOOLEANS}))
def empty(c: InferenceContext, shape: Input) -> Shape:
    return shape.as_shape()


def _all_equal(c: InferenceContext, results: Results, *, number: int) -> Ranges:
    return ValueRange.between(number, number, Attained.ALWAYS)


def _like(x: Input, dtype: DType, number: int) -> Output:
    element_type = _ELEMENT_TYPES.get(dtype.kind)
    return filled(x.shape, element_type(number) if element_type else UNKNOWN)


def _zeroed(tensor: TensorType) -> TensorType:
    """A list or an optional is zeroed part by part, so it keeps its structure."""
    handle = tensor.handle
    if handle is None or handle.kind not in _CONTAINERS:
        return TensorType(tensor.dtype, tensor.shape)
    return tensor._replace(handle=handle.with_parts(tuple(map(_zeroed, handle.parts))))


def _has_a_zero(part: TensorType) -> bool:
    """Whether the kernel can zero a container, or something that lies in one."""
    if part.dtype is not dtypes.VARIANT:
        return part.dtype in NUMBERS or part.dtype is dtypes.BOOL
    return part.handle is not None and part.handle.kind in _CONTAINERS and all(map(_has_a_zero, part.handle.parts))


def _prove_zeros(c: InferenceContext, results: Results, x: Input, dtype: DType = named("T")) -> None:
    if dtype is dtypes.VARIANT and not (x.shape == SCALAR and _has_a_zero(x.type)):
        c.cannot_prove("its input may not be one list or optional of numbers")


@defines(
    "ZerosLike",
    ranges=partial(_all_equal, number=0),
    proof=Proof(data=ALL, any_shape=ALL, covers={"T": MOVABLE}, check=_prove_zeros),
    floats=moves.ZEROS,
)
def zeros_like(c: InferenceContext, x: Input, dtype: DType = named("T")) -> Output:
    return _zeroed(x.type) if x.handle else _like(x, dtype, 0)


@defines(
    "OnesLike",
    ranges=partial(_all_equal, number=1),
    proof=Proof(data=ALL, any_shape=ALL, covers={"T": PLAIN}),
    floats=moves.ONES,
)
def ones_like(c: InferenceContext, x: Input, dtype: DType = named("T")) -> Output:
    return _like(x, dtype, 1)


def _on_or_off(c: InferenceContext, results: Results, on_value: Input, off_value: Input) -> Ranges:
    return some_of_both(on_value.type, off_value.type)


@defines(
    "OneHot",
    traits=[Operator.ONE_HOT],
    ranges=_on_or_off,
    proof=Proof(data="indices on_value off_value", covers={"T": PLAIN, "TI": INTEGERS, "axis": any_value}),
    floats=moves.ONE_HOT,
)
def one_hot(
    c: InferenceContext,
    indices: Input,
    depth: Input,
    on_value: Input,
    off_value: Input,
    axis: int = checked(not_below(-1)),
) -> Shape:
    """An index that is out of range gives a row that is all off."""
    classes = depth.scalar()
    c.scalars(on_value, off_value)
    c.require(ge(classes, 0), "input 'depth' must not be negative, but is {}", classes)
    return indices.shape.inserted(c.axis(axis, len(indices.shape) + 1, "attr 'axis'"), classes)


# A block


@defines(
    "Tile",
    traits=[Operator.TILE],
    ranges=in_whole_rows,
    proof=Proof(data="input", covers={"T": MOVABLE - QUANTIZED, "Tmultiples": INDICES}),
    floats=moves.REPEATED,
)
def tile(c: InferenceContext, source: Input, counts: Input, /) -> Output:
    shape = per_axis(c, source.shape, counts)
    multiples = entries(c, counts, len(shape))
    for multiple in multiples:
        c.require(ge(multiple, 0), "input 'multiples' holds the negative number {}", multiple)
    return repeated(source.type, Shape.of([dim * multiple for dim, multiple in zip(shape, multiples)]))


@defines("TileGrad")
def tile_grad(c: InferenceContext, source: Input, counts: Input, /) -> Shape:
    shape = per_axis(c, source.shape, counts)
    multiples = entries(c, counts, len(shape))
    check_positive(c, counts, multiples)
    for dim, multiple in zip(shape, multiples):
        c.require(divides(multiple, dim), "the size {} is not a multiple of {}", dim, multiple)
    return Shape.of([dim // multiple for dim, multiple in zip(shape, multiples)])


def _prove_broadcast(c: InferenceContext, results: Results, source: Input, /) -> None:
    prove_broadcast_rank(c, [source.shape, results[0].shape])


@defines(
    "BroadcastTo",
    traits=[Operator.BROADCAST],
    ranges=in_whole_rows,
    proof=Proof(data="input", covers={"T": MOVABLE, "Tidx": INDICES}, check=_prove_broadcast),
    floats=moves.REPEATED,
)
def broadcast_to(c: InferenceContext, source: Input, /, shape: Input) -> Output:
    target = shape.as_shape()
    if source.shape.rank is None:
        return target
    message = "cannot broadcast {} to {}"
    c.require(len(source.shape) <= len(target), message, source.shape, target, code=Code.RANK_MISMATCH)
    dims = list(target)
    for axis, dim in enumerate(source.shape, len(target) - len(source.shape)):
        is_stretched = eq(dim, 1)
        c.require(any_of(eq(dim, dims[axis]), is_stretched), message, source.shape, target, code=Code.SHAPE_MISMATCH)
        if is_stretched is False:
            dims[axis] = simpler(dims[axis], dim)
    return repeated(source.type, Shape.of(dims))

"""Ops that make a tensor by repeating an element or a block."""

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_at_least
from shapelint.ops.common.elements import filled, repeated
from shapelint.ops.common.inputs import check_positive, entries, per_axis
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Shape, TensorType, any_of, divides, eq, ge, simpler

_ELEMENT_TYPES = {"int": int, "uint": int, "bool": bool, "float": float}


@shape_fn("Fill")
def fill(c: InferenceContext) -> Output:
    return filled(c.shape_from("dims"), c.scalar("value"))


@shape_fn("Empty")
def empty(c: InferenceContext) -> Shape:
    return c.shape_from("shape")


def _like(c: InferenceContext, number: int) -> Output:
    element_type = _ELEMENT_TYPES.get(c.attr("T").kind)
    return filled(c.input("x"), element_type(number) if element_type else UNKNOWN)


def _zeroed(tensor: TensorType) -> TensorType:
    """A list or an optional is zeroed part by part, so it keeps its structure."""
    handle = tensor.handle
    if handle is None or handle.kind not in ("list", "optional"):
        return TensorType(tensor.dtype, tensor.shape)
    return tensor._replace(handle=evolve(handle, parts=tuple(map(_zeroed, handle.parts))))


@shape_fn("ZerosLike")
def zeros_like(c: InferenceContext) -> Output:
    return _zeroed(c.tensor("x")) if c.tensor("x").handle else _like(c, 0)


@shape_fn("OnesLike")
def ones_like(c: InferenceContext) -> Output:
    return _like(c, 1)


@shape_fn("OneHot")
def one_hot(c: InferenceContext) -> Shape:
    indices, depth, axis = c.input("indices"), c.scalar("depth"), attr_at_least(c, "axis", -1)
    c.scalars("on_value", "off_value")
    c.require(ge(depth, 0), "input 'depth' must not be negative, but is {}", depth)
    return indices.inserted(c.axis(axis, len(indices) + 1, "attr 'axis'"), depth)


@shape_fn("Tile")
def tile(c: InferenceContext) -> Output:
    shape = per_axis(c, c.input("input"), "multiples")
    multiples = entries(c, "multiples", len(shape))
    for multiple in multiples:
        c.require(ge(multiple, 0), "input 'multiples' holds the negative number {}", multiple)
    return repeated(c.tensor("input"), Shape.of([dim * multiple for dim, multiple in zip(shape, multiples)]))


@shape_fn("TileGrad")
def tile_grad(c: InferenceContext) -> Shape:
    shape = per_axis(c, c.input("input"), "multiples")
    multiples = entries(c, "multiples", len(shape))
    check_positive(c, "multiples", multiples)
    for dim, multiple in zip(shape, multiples):
        c.require(divides(multiple, dim), "the size {} is not a multiple of {}", dim, multiple)
    return Shape.of([dim // multiple for dim, multiple in zip(shape, multiples)])


@shape_fn("BroadcastTo")
def broadcast_to(c: InferenceContext) -> Output:
    source, target = c.tensor("input"), c.shape_from("shape")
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
    return repeated(source, Shape.of(dims))

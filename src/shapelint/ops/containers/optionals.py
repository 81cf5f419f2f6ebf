"""Optionals: a tuple of tensors, or nothing. The handle's length is 1 or 0 accordingly."""

from shapelint.diagnostics import Code
from shapelint.ops.common.handles import check_dtypes, container, held_to
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Handle, TensorType, eq, valued

_KIND = "optional"


def _optional(c: InferenceContext) -> Handle:
    c.scalars("optional")
    return container(c, "optional", _KIND) or Handle(_KIND)


@shape_fn("OptionalNone")
def none(c: InferenceContext) -> Handle:
    return Handle(_KIND, length=0, empty=True)


@shape_fn("OptionalFromValue")
def from_value(c: InferenceContext) -> Handle:
    parts = (tensor._replace(dtype=dtype) for tensor, dtype in zip(c.arguments, c.attr("Toutput_types")))
    return Handle(_KIND, tuple(parts), length=1)


@shape_fn("OptionalHasValue")
def has_value(c: InferenceContext) -> TensorType:
    return valued(SCALAR, [eq(_optional(c).length, 1)])


@shape_fn("OptionalGetValue")
def get_value(c: InferenceContext) -> Outputs:
    handle, types = _optional(c), c.attr("output_types")
    shapes = c.attr_list("output_shapes", len(types))
    c.require(not handle.empty, "the optional has no value", code=Code.HANDLE_MISMATCH)
    parts = handle.parts or (TensorType(),) * len(types)
    check_dtypes(c, parts, types, "the optional")
    what = "the shapes that the node declares and that the optional holds"
    return [part._replace(shape=held_to(c, shape, part.shape, what)) for part, shape in zip(parts, shapes)]

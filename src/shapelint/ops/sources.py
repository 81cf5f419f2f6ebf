"""Where tensors come from: constants, placeholders and arguments."""

from shapelint.diagnostics import Code
from shapelint.graph import Constant
from shapelint.ops.common.attrs import fully_known
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, DType, Handle, Shape, TensorType, dtypes
from shapelint.types.tensor import MAX_FLOATS

_LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS = 21


@shape_fn("Const", "HostConst")
def const(c: InferenceContext) -> TensorType:
    tensor: Constant = c.attr("value")
    dtype: DType = c.attr("dtype")
    fully_known(c, "value", tensor.shape)
    if tensor.dtype is not dtype:
        c.fail("attr 'value' holds {}, but attr 'dtype' says {}", tensor.dtype, dtype, code=Code.DTYPE_MISMATCH)
    value = tensor.elements(MAX_FLOATS) if dtype.kind == "float" else tensor.elements()
    if value is None and (counts := tensor.byte_counts()) and counts[0] != counts[1]:
        c.error("attr 'value' holds {} bytes, but {} needs {}", counts[0], tensor, counts[1], code=Code.INVALID_ATTR)
    return TensorType(dtype, tensor.shape, value)


@shape_fn("ImmutableConst")
def mapped_const(c: InferenceContext) -> Shape:
    return fully_known(c, "shape", c.attr("shape"))


def _fed(c: InferenceContext, declared: Shape) -> TensorType:
    """A tensor from outside: each size that it leaves open gets a name."""
    if declared.rank is not None:
        declared = Shape.of([c.effects.input_size(i) if dim is UNKNOWN else dim for i, dim in enumerate(declared)])
    held_dtypes, held_shapes = c.op.extra("_handle_dtypes", "list(type)"), c.op.extra("_handle_shapes", "list(shape)")
    if held_dtypes and held_shapes and c.attr("T", None) is dtypes.RESOURCE:
        return TensorType(None, SCALAR, handle=Handle("variable", (TensorType(held_dtypes[0], held_shapes[0]),)))
    return TensorType(None, declared)


@shape_fn("Placeholder")
def placeholder(c: InferenceContext) -> TensorType:
    if c.effects.is_in_function:
        hint = "pass the tensor to the function as an argument"
        c.error("a placeholder inside a function cannot be fed", code=Code.UNFED_INPUT, hint=hint)
    shape = c.attr("shape")
    is_ambiguous = shape == SCALAR and c.effects.producer <= _LAST_VERSION_WITHOUT_SCALAR_PLACEHOLDERS
    return _fed(c, UNKNOWN_SHAPE if is_ambiguous else shape)


@shape_fn("PlaceholderV2")
def placeholder_v2(c: InferenceContext) -> TensorType:
    return _fed(c, c.attr("shape"))


@shape_fn("PlaceholderWithDefault")
def placeholder_with_default(c: InferenceContext) -> TensorType:
    """The default must fit the declaration, but says nothing of what may be fed instead.

    A contract names all that is fed, so in a proof the default stands.
    """
    if c.input("input").merge(c.attr("shape")) is None:
        c.merge(c.input("input"), c.attr("shape"), "the default's shape and attr 'shape'")
    return c.tensor("input") if c.effects.is_proving else _fed(c, c.attr("shape"))


@shape_fn("_Arg", "_DeviceArg")
def argument(c: InferenceContext) -> TensorType:
    """A parameter of a function that was dumped as a graph. Its recorded shape is its only declaration."""
    shapes = c.op.recorded_shapes
    return _fed(c, shapes[0] if shapes else UNKNOWN_SHAPE)

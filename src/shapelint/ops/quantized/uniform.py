"""Uniform quantization, which describes a tensor by scales and zero points rather than by a range."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_choice
from shapelint.ops.common.matrices import matrix_product
from shapelint.ops.quantized.ranges import along_axis, sliced
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape


def quantized_as(c: InferenceContext, shape: Shape, prefix: str = "") -> Shape:
    """Check ``shape`` against the scales, zero points and axis whose names start with ``prefix``, if the op has any."""
    if not c.has_input(f"{prefix}scales"):
        return shape
    axis = c.attr(f"{prefix}quantization_axis")
    return sliced(shape, axis, along_axis(c, shape, axis, f"{prefix}scales", f"{prefix}zero_points"))


@shape_fn("UniformQuantize", "UniformDequantize")
def convert(c: InferenceContext) -> Shape:
    return quantized_as(c, c.input("input"))


@shape_fn("UniformRequantize")
def requantize(c: InferenceContext) -> Shape:
    axes = c.attr("input_quantization_axis"), c.attr("output_quantization_axis")
    if min(axes) >= 0 and axes[0] != axes[1]:
        c.fail("the quantization axes of the input and the output differ: {} against {}", *axes, code=Code.INVALID_ATTR)
    return quantized_as(c, quantized_as(c, c.input("input"), "input_"), "output_")


@shape_fn("UniformQuantizedClipByValue")
def clip(c: InferenceContext) -> Shape:
    shape = quantized_as(c, c.input("operand"))
    along_axis(c, shape, c.attr("quantization_axis"), "min", "max")
    return shape


@shape_fn("UniformQuantizedAdd")
def add(c: InferenceContext) -> Shape:
    lhs, rhs = quantized_as(c, c.input("lhs"), "lhs_"), quantized_as(c, c.input("rhs"), "rhs_")
    return quantized_as(c, c.broadcast(lhs, rhs), "output_")


def _quantized_by_column(c: InferenceContext, matrix: Shape, prefix: str) -> Shape:
    """Check ``matrix`` against scales and zero points that are scalars, or have an element for each column.

    The kernel tells the two cases apart by the rank of the scales, whichever of them the axis attr names.
    """
    if not c.has_input(f"{prefix}scales"):
        return matrix
    attr_choice(c, f"{prefix}quantization_axis", (-1, 1))
    scales, zero_points = c.input(f"{prefix}scales", max_rank=1), c.input(f"{prefix}zero_points", max_rank=1)
    parameters = c.merge(scales, zero_points, f"the shapes of '{prefix}scales' and '{prefix}zero_points'")
    if parameters.rank != 1:
        return matrix
    columns = c.same(parameters[0], matrix[1], f"the length of '{prefix}scales' and the number of columns")
    return matrix.replaced(1, columns)


@shape_fn("UniformQuantizedDot", "UniformQuantizedDotHybrid")
def dot(c: InferenceContext) -> Shape:
    lhs = quantized_as(c, c.input("lhs", 2), "lhs_")
    rhs = _quantized_by_column(c, c.input("rhs", 2), "rhs_")
    return _quantized_by_column(c, matrix_product(c, lhs, rhs), "output_")

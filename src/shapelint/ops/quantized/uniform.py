"""Uniform quantization, which describes a tensor by scales and zero points rather than by a range."""

from shapelint.diagnostics import Code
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


@shape_fn("UniformQuantizedDot", "UniformQuantizedDotHybrid")
def dot(c: InferenceContext) -> Shape:
    lhs, rhs = quantized_as(c, c.input("lhs", 2), "lhs_"), quantized_as(c, c.input("rhs", 2), "rhs_")
    return quantized_as(c, matrix_product(c, lhs, rhs), "output_")

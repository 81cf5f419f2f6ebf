"""Uniform quantization, which describes a tensor by scales and zero points rather than by a range."""

from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import check_choice
from shapelint.ops.common.matrices import matrix_product
from shapelint.ops.math.matmul import product_cost
from shapelint.ops.quantized.ranges import along_axis, sliced
from shapelint.registry import defines, derived, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape


class Quantization(NamedTuple):
    """How one tensor of a node is quantized."""

    scales: Input
    zero_points: Input
    axis: int
    axis_name: str

    def fit(self, c: InferenceContext, shape: Shape) -> Shape:
        """``shape``, checked against the scales and zero points."""
        return sliced(shape, self.axis, along_axis(c, shape, self.axis, self.scales, self.zero_points))

    def fit_columns(self, c: InferenceContext, matrix: Shape) -> Shape:
        """``matrix``, checked against scales and zero points that are scalars, or have an element for each column.

        The kernel tells the two cases apart by the rank of the scales, whichever of them the axis names.
        """
        check_choice(c, self.axis_name, self.axis, (-1, 1))
        what = f"the shapes of '{self.scales.name}' and '{self.zero_points.name}'"
        parameters = c.merge(self.scales.ranked(max_rank=1), self.zero_points.ranked(max_rank=1), what)
        if parameters.rank != 1:
            return matrix
        columns = c.same(parameters[0], matrix[1], f"the length of '{self.scales.name}' and the number of columns")
        return matrix.replaced(1, columns)


def quantization(prefix: str = "") -> Quantization:
    """A parameter's default: the scales, zero points and axis whose names start with ``prefix``."""
    axis_name = f"{prefix}quantization_axis"

    def quantization_of(
        c: InferenceContext,
        scales: Input = named(f"{prefix}scales"),
        zero_points: Input = named(f"{prefix}zero_points"),
        axis: int = named(axis_name),
    ) -> Quantization:
        return Quantization(scales, zero_points, axis, axis_name)

    return derived(quantization_of)


@defines("UniformQuantize UniformDequantize")
def convert(c: InferenceContext, source: Input, /, parameters: Quantization = quantization()) -> Shape:
    return parameters.fit(c, source.shape)


@defines("UniformRequantize")
def requantize(
    c: InferenceContext,
    source: Input,
    /,
    old: Quantization = quantization("input_"),
    new: Quantization = quantization("output_"),
) -> Shape:
    if min(old.axis, new.axis) >= 0 and old.axis != new.axis:
        message = "the quantization axes of the input and the output differ: {} against {}"
        c.fail(message, old.axis, new.axis, code=Code.INVALID_ATTR)
    return new.fit(c, old.fit(c, source.shape))


@defines("UniformQuantizedClipByValue")
def clip(
    c: InferenceContext,
    operand: Input,
    low: Input = named("min"),
    high: Input = named("max"),
    parameters: Quantization = quantization(),
) -> Shape:
    shape = parameters.fit(c, operand.shape)
    along_axis(c, shape, parameters.axis, low, high)
    return shape


@defines("UniformQuantizedAdd")
def add(
    c: InferenceContext,
    lhs: Input,
    rhs: Input,
    left: Quantization = quantization("lhs_"),
    right: Quantization = quantization("rhs_"),
    output: Quantization = quantization("output_"),
) -> Shape:
    return output.fit(c, c.broadcast(left.fit(c, lhs.shape), right.fit(c, rhs.shape)))


@defines("UniformQuantizedDot", cost=product_cost)
def dot(
    c: InferenceContext,
    lhs: Input,
    rhs: Input,
    left: Quantization = quantization("lhs_"),
    right: Quantization = quantization("rhs_"),
    output: Quantization = quantization("output_"),
) -> Shape:
    product = matrix_product(c, left.fit(c, lhs.ranked(2)), right.fit_columns(c, rhs.ranked(2)))
    return output.fit_columns(c, product)


@defines("UniformQuantizedDotHybrid", cost=product_cost)
def hybrid_dot(c: InferenceContext, lhs: Input, rhs: Input, right: Quantization = quantization("rhs_")) -> Shape:
    """Only the weights are quantized."""
    return matrix_product(c, lhs.ranked(2), right.fit_columns(c, rhs.ranked(2)))

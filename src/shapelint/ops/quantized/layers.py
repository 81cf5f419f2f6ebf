"""The quantized forms of arithmetic and of layers. Each has the shapes of its float form, and ranges besides."""

from shapelint.ops.common.inputs import scalars_from
from shapelint.ops.common.matrices import matrix_product
from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.ops.common.sizes import exactly
from shapelint.ops.math.matmul import matmul
from shapelint.ops.nn.convolution import convolution, convolve, window_of
from shapelint.ops.nn.layout import Layout
from shapelint.ops.nn.pooling import pooling
from shapelint.ops.quantized.ranges import with_range
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.rules.arguments import apply_rule
from shapelint.types import SCALAR, Shape

_CONVOLUTIONS = [
    *[f"Conv2D{tail}" for tail in ("", "PerChannel", "AndRelu", "AndRequantize", "AndReluAndRequantize")],
    *[f"Conv2DWithBias{tail}" for tail in ("AndRequantize", "SumAndRelu")],
    *[f"Conv2DWithBias{tail}AndReluAndRequantize" for tail in ("Sum", "SignedSum")],
    *[
        f"{op}WithBias{tail}"
        for op in ("Conv2D", "DepthwiseConv2D")
        for tail in ("", "AndRelu", "AndReluAndRequantize")
    ],
    "DepthwiseConv2D",
]
_PRODUCTS = [
    f"MatMulWithBias{tail}" for tail in ("", "AndRelu", "AndRequantize", "AndReluAndRequantize", "AndDequantize")
]


def _both_forms(*ops: str) -> list[str]:
    return [prefix + op for op in ops for prefix in ("Quantized", "_MklQuantized")]


@shape_fn("QuantizedAdd", "QuantizedMul")
def arithmetic(c: InferenceContext) -> list[Shape]:
    scalars_from(c, "min_x")
    return with_range(c.broadcast(c.input("x"), c.input("y")))


@shape_fn("QuantizedRelu", "QuantizedRelu6", "QuantizedReluX")
def activation(c: InferenceContext) -> list[Shape]:
    scalars_from(c, "max_value" if c.has_input("max_value") else "min_features")
    return with_range(c.input("features"))


@shape_fn("QuantizedBiasAdd")
def bias_add(c: InferenceContext) -> list[Shape]:
    scalars_from(c, "min_input")
    return with_range(Layout().per_channel(c, c.input("input", min_rank=2), "bias")[0])


@shape_fn(*_both_forms("AvgPool", "MaxPool"), "_QuantizedMaxPool3D")
def pool(c: InferenceContext) -> list[Shape]:
    c.scalars("min_input", "max_input")
    return with_workspace_outputs(c, *with_range(pooling(c)))


@shape_fn("QuantizedBatchNormWithGlobalNormalization")
def batch_norm(c: InferenceContext) -> list[Shape]:
    return with_range(Layout().per_channel(c, c.input("t", 4), "m", "v", "beta", "gamma")[0])


@shape_fn("QuantizedInstanceNorm")
def instance_norm(c: InferenceContext) -> list[Shape]:
    scalars_from(c, "x_min")
    return with_range(c.input("x", 4))


def _check_bias_and_ranges(c: InferenceContext, operand: str) -> None:
    """Check the bias, the range of ``operand`` and the range that the result is requantized to, if the op has them."""
    ranges = [f"min_{operand}", f"max_{operand}"]
    if c.has_input("min_freezed_output"):
        ranges += ["min_freezed_output", "max_freezed_output"]
    if c.op.name.startswith("QuantizedDepthwise"):  # the importer checks no ranks, and the kernel counts elements
        for name in ranges:
            exactly(c, c.input(name).size, 1, f"the number of elements of input '{name}'")
        return
    if c.has_input("bias"):
        c.input("bias", 1)
    c.scalars(*ranges)


def _with_result_range(c: InferenceContext, result: Shape, weight_limits: Shape) -> list[Shape]:
    """The result's range has the shape of the weights' range, unless the op requantizes to a given one."""
    limits = SCALAR if c.has_input("min_freezed_output") else weight_limits
    return with_workspace_outputs(c, *with_range(result, limits)[: c.output_count])


@shape_fn(*_both_forms(*_CONVOLUTIONS))
def quantized_convolution(c: InferenceContext) -> list[Shape]:
    """All but the unfused convolution may have a range for each channel of the filter."""
    result = convolution(c)
    _check_bias_and_ranges(c, "input")
    if c.op.name.endswith("QuantizedConv2D"):
        c.scalars("min_filter", "max_filter")
        return _with_result_range(c, result, SCALAR)
    c.input("min_filter", max_rank=1)
    return _with_result_range(c, result, c.input("max_filter", max_rank=1))


@shape_fn("QuantizedMatMul", *_both_forms(*_PRODUCTS))
def quantized_matmul(c: InferenceContext) -> list[Shape]:
    result = apply_rule(matmul, c, {})
    _check_bias_and_ranges(c, "a")
    c.scalars("min_b", "max_b")
    return _with_result_range(c, result, SCALAR)


def _operands(c: InferenceContext, rank: int) -> tuple[Shape, Shape]:
    """The first two inputs. These fusions declare only two lists of inputs: the device's and the host's."""
    c.require(len(c.arguments) >= 2, "the op needs two operands, but has {}", len(c.arguments))
    return c.input(0, rank), c.input(1, rank)


@shape_fn("_FusedQuantizedConv2D", "_FusedQuantizedDepthwiseConv2D")
def fused_convolution(c: InferenceContext) -> list[Shape]:
    return with_workspace_outputs(c, convolve(c, window_of(c), *_operands(c, 4)))[: c.output_count]


@shape_fn("_QuantizedMatMul")
def fused_matmul(c: InferenceContext) -> list[Shape]:
    a, b = _operands(c, 2)
    product = matrix_product(c, a.transposed(c.attr("transpose_a")), b.transposed(c.attr("transpose_b")))
    return with_workspace_outputs(c, product)[: c.output_count]

"""The quantized forms of arithmetic and of layers. Each has the shapes of its float form, and ranges besides."""

from functools import partial
from typing import NamedTuple

from shapelint.ops.common.matrices import matrix_product
from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.ops.common.sizes import exactly
from shapelint.ops.math.matmul import matmul, product_cost
from shapelint.ops.nn.convolution import convolution, convolution_cost, convolve, receptive_field
from shapelint.ops.nn.layout import Layout
from shapelint.ops.nn.normalization import global_batch_norm
from shapelint.ops.nn.pooling import Across, Pool, pool_of, pooling, prove_spatial_pool
from shapelint.ops.nn.window import SLIDING, Geometry, Window, are_moderate, assume_nothing_empty, window_of
from shapelint.ops.quantized.ranges import check_scalars_after, with_range
from shapelint.registry import ALL, Proof, Results, define, defines, derived, named
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.rules.inputs import Inputs
from shapelint.types import SCALAR, Shape, dtypes, eq, simpler

_BIASED = ("WithBias", "WithBiasAndRelu", "WithBiasAndReluAndRequantize")
_CONVOLUTION_TAILS = (
    "PerChannel", "AndRelu", "AndRequantize", "AndReluAndRequantize", *_BIASED, "WithBiasAndRequantize",
    "WithBiasSumAndRelu", "WithBiasSumAndReluAndRequantize", "WithBiasSignedSumAndReluAndRequantize",
)  # fmt: skip
_PRODUCT_TAILS = (*_BIASED, "WithBiasAndRequantize", "WithBiasAndDequantize")
_DEPTHWISE = [Geometry.DEPTHWISE]


def _both_forms(op: str, tails: tuple[str, ...] = ("",)) -> list[str]:
    return [prefix + op + tail for tail in tails for prefix in ("Quantized", "_MklQuantized")]


@defines("QuantizedAdd QuantizedMul")
def arithmetic(c: InferenceContext, x: Input, y: Input) -> list[Shape]:
    check_scalars_after(c, y)
    return with_range(c.broadcast(x.shape, y.shape))


@defines("QuantizedRelu QuantizedRelu6 QuantizedReluX")
def activation(c: InferenceContext, features: Input) -> list[Shape]:
    check_scalars_after(c, features)
    return with_range(features.shape)


@defines("QuantizedBiasAdd")
def bias_add(c: InferenceContext, images: Input, /, bias: Input) -> list[Shape]:
    check_scalars_after(c, bias)
    return with_range(Layout().per_channel(c, images.ranked(min_rank=2), bias)[0])


def quantized_pooling(
    c: InferenceContext, images: Input, /, pool: Pool = derived(pool_of), *, across: Across = Across.NOT_AT_ALL
) -> list[Shape]:
    check_scalars_after(c, images)
    return with_range(pooling(c, images, pool, across=across)[0])


_POOLING = Proof(data=ALL, covers={**SLIDING, "T": [dtypes.QUINT8], "ksize": are_moderate}, check=prove_spatial_pool)
_max_pooling = partial(quantized_pooling, across=Across.IN_GROUPS)

define("QuantizedAvgPool", quantized_pooling, proof=_POOLING)
define("QuantizedMaxPool", _max_pooling, proof=_POOLING)
define("_MklQuantizedAvgPool", quantized_pooling)
define("_MklQuantizedMaxPool", _max_pooling)
define("_QuantizedMaxPool3D", quantized_pooling, traits=[Geometry.VOLUMETRIC])


@defines("QuantizedBatchNormWithGlobalNormalization")
def batch_norm(c: InferenceContext, result: Shape = derived(global_batch_norm)) -> list[Shape]:
    return with_range(result)


@defines("QuantizedInstanceNorm")
def instance_norm(c: InferenceContext, x: Input) -> list[Shape]:
    check_scalars_after(c, x)
    return with_range(x.ranked(4))


# Convolutions and matrix products, which may add a bias and requantize their result


class _Extras(NamedTuple):
    bias: Input | None
    operand_range: Inputs
    requested_range: Inputs
    """Empty unless the op requantizes its result."""

    def check_ranks(self, c: InferenceContext) -> None:
        if self.bias:
            self.bias.ranked(1)
        c.scalars(*self.operand_range, *self.requested_range)

    def check_counts(self, c: InferenceContext) -> None:
        """For the ops of which the importer checks no ranks, and the kernel counts elements."""
        for end in (*self.operand_range, *self.requested_range):
            exactly(c, end.shape.size, 1, f"the number of elements of {end}")

    def outputs(self, c: InferenceContext, result: Shape, weight_limits: Shape) -> list[Shape]:
        """The result's range has the shape of the weights' range, unless the op requantizes to a given one."""
        limits = SCALAR if self.requested_range else weight_limits
        return with_workspace_outputs(c, *with_range(result, limits)[: c.output_count])


def _extras(
    c: InferenceContext,
    low: Input = named("min_input", "min_a"),
    high: Input = named("max_input", "max_a"),
    bias: Input | None = None,
    min_freezed_output: Input | None = None,
    max_freezed_output: Input | None = None,
) -> _Extras:
    return _Extras(bias, (low, high), tuple(filter(None, (min_freezed_output, max_freezed_output))))


def quantized_convolution(
    c: InferenceContext,
    min_filter: Input,
    max_filter: Input,
    result: Shape = derived(convolution),
    extras: _Extras = derived(_extras),
    *,
    is_per_channel: bool = True,
    checks_ranks: bool = True,
) -> list[Shape]:
    """All but the unfused convolution may have a range for each channel of the filter."""
    if checks_ranks:
        extras.check_ranks(c)
    else:
        extras.check_counts(c)
    if not is_per_channel:
        c.scalars(min_filter, max_filter)
        return extras.outputs(c, result, SCALAR)
    min_filter.ranked(max_rank=1)
    return extras.outputs(c, result, max_filter.ranked(max_rank=1))


def _prove_convolution(
    c: InferenceContext, results: Results, images: Input, weights: Input, /, strides: tuple[int, ...]
) -> None:
    c.prove(strides[1] == strides[2], "its strides differ, which only some kernels take", concern=Concern.ATTR)
    c.assume(eq(images.shape[-1], weights.shape[-2]), "the kernel cannot convolve in groups")
    assume_nothing_empty(c, results)


_unfused_convolution = partial(quantized_convolution, is_per_channel=False)

define(
    "QuantizedConv2D",
    _unfused_convolution,
    proof=Proof(
        data=ALL, covers={**SLIDING, "Tinput": [dtypes.QUINT8], "Tfilter": [dtypes.QUINT8]}, check=_prove_convolution
    ),
    cost=convolution_cost,
)
define("_MklQuantizedConv2D", _unfused_convolution, cost=convolution_cost)
define(_both_forms("Conv2D", _CONVOLUTION_TAILS), quantized_convolution, cost=convolution_cost)
define(
    [f"QuantizedDepthwiseConv2D{tail}" for tail in ("", *_BIASED)],
    partial(quantized_convolution, checks_ranks=False),
    traits=_DEPTHWISE,
    cost=convolution_cost,
)
define(
    [f"_MklQuantizedDepthwiseConv2D{tail}" for tail in ("", *_BIASED)],
    quantized_convolution,
    traits=_DEPTHWISE,
    cost=convolution_cost,
)


@defines(["QuantizedMatMul", *_both_forms("MatMul", _PRODUCT_TAILS)], cost=product_cost)
def quantized_matmul(
    c: InferenceContext, min_b: Input, max_b: Input, result: Shape = derived(matmul), extras: _Extras = derived(_extras)
) -> list[Shape]:
    extras.check_ranks(c)
    c.scalars(min_b, max_b)
    return extras.outputs(c, result, SCALAR)


# The fusions that declare only two lists of inputs: the device's and the host's


def _operands(c: InferenceContext, device_inputs: Inputs, host_inputs: Inputs) -> Inputs:
    inputs = device_inputs + host_inputs
    c.require(len(inputs) >= 2, "the op needs two operands, but has {}", len(inputs))
    return inputs[:2]


def fused_convolution(
    c: InferenceContext, window: Window = derived(window_of), operands: Inputs = derived(_operands)
) -> list[Shape]:
    images, weights = operands
    return with_workspace_outputs(c, convolve(c, window, images.ranked(4), weights.ranked(4)))[: c.output_count]


def _fused_convolution_cost(c: InferenceContext, results: Results, operands: Inputs = derived(_operands)) -> Shape:
    return results[0].shape + receptive_field(c, operands[1].shape)


define("_FusedQuantizedConv2D", fused_convolution, cost=_fused_convolution_cost)
define("_FusedQuantizedDepthwiseConv2D", fused_convolution, traits=_DEPTHWISE, cost=_fused_convolution_cost)


def _factors(
    c: InferenceContext, transpose_a: bool, transpose_b: bool, operands: Inputs = derived(_operands)
) -> tuple[Shape, Shape]:
    a, b = operands
    return a.ranked(2).transposed(transpose_a), b.ranked(2).transposed(transpose_b)


def _fused_matmul_cost(
    c: InferenceContext, results: Results, factors: tuple[Shape, Shape] = derived(_factors)
) -> Shape:
    a, b = factors
    return Shape(a[0], simpler(a[1], b[0]), b[1])


@defines("_QuantizedMatMul", cost=_fused_matmul_cost)
def fused_matmul(c: InferenceContext, factors: tuple[Shape, Shape] = derived(_factors)) -> list[Shape]:
    return with_workspace_outputs(c, matrix_product(c, *factors))[: c.output_count]

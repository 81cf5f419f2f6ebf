"""Convolutions and matrix products that have absorbed the ops around them."""

from collections.abc import Collection
from functools import partial

from shapelint.ops.common.coverage import BOOLEANS, FLOATS
from shapelint.ops.common.inputs import shape_of_rank
from shapelint.ops.common.onednn import define_with_onednn, onednn_forms, with_workspace_outputs
from shapelint.ops.common.padding import check_mirror, margins, padded
from shapelint.ops.math.matmul import matmul, product_cost
from shapelint.ops.nn.convolution import (
    CONVOLUTION_ATTRS,
    convolution,
    convolution_cost,
    convolve,
    filter_of,
    is_depthwise,
)
from shapelint.ops.nn.layout import Layout, layout_of
from shapelint.ops.nn.window import Geometry, Window, assume_nothing_empty, window_of
from shapelint.registry import ALL, Proof, Results, any_value, define, defines, derived, named
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.rules.inputs import Inputs
from shapelint.types import DType, Shape, eq

_OPERAND_COUNTS = {"BiasAdd": 1, "FusedBatchNorm": 4}
_ACTIVATIONS = ("Relu", "Relu6", "Elu", "LeakyRelu")
_TFJS_ACTIVATIONS = (*_ACTIVATIONS, "Sigmoid", "Prelu")


# The epilogue: a bias or a batch normalisation, and then perhaps an activation


def _channel_operands(
    c: InferenceContext, bias: Input | None = None, args: Inputs = (), fused_ops: tuple[str, ...] = ()
) -> Inputs:
    """The inputs that have an element for each channel of the result."""
    if bias:
        return (bias,)
    return args[: _OPERAND_COUNTS.get(fused_ops[0], 0)] if fused_ops else ()


def _is_from_tfjs(c: InferenceContext) -> bool:
    return bool(c.op.extra("_broadcasts_bias", "bool"))


def _check_epilogue(c: InferenceContext, result: Shape, operands: Inputs, layout: Layout) -> list[Shape]:
    if operands and _is_from_tfjs(c):
        result = _with_broadcast_bias(c, result, operands[0].shape, layout)
    else:
        for operand in operands:
            layout.fit_channels(c, result, operand.shape.size, f"'{operand.name}'")
    return with_workspace_outputs(c, result)


def _with_broadcast_bias(c: InferenceContext, result: Shape, bias: Shape, layout: Layout) -> Shape:
    """TF.js takes any addend for a bias. Where that is larger than ``result``, its backends differ on the shape."""
    if layout.channels_first and bias.rank == 1:
        bias += Shape(1, 1)
    return result.relax(c.broadcast(result, bias, "the result's and the bias's shapes"))


def _prove_epilogue(
    c: InferenceContext,
    result: Shape,
    args: Inputs,
    num_args: int,
    fused_ops: tuple[str, ...],
    leading_ops: Collection[str],
) -> None:
    """``leading_ops`` are those that the kernel can apply before the activation."""
    first, *rest = fused_ops or ("",)
    activations = _TFJS_ACTIVATIONS if _is_from_tfjs(c) else _ACTIVATIONS
    if first not in leading_ops or len(rest) > 1 or not set(rest).issubset(activations):
        c.cannot_prove("only some kernels can fuse the ops {}", list(fused_ops), concern=Concern.ATTR)
        return
    count = _OPERAND_COUNTS[first] + ("Prelu" in rest)
    c.prove(num_args == len(args) == count, "the ops that it fuses take {} arguments", count, concern=Concern.ATTR)
    for operand in args:
        c.prove(operand.shape.rank == 1, "only some kernels take a bias that is no vector", concern=Concern.SIZES)
    if "Prelu" in rest and args:
        c.assume(eq(args[-1].shape.size, result[-1]), "there may not be one slope for each channel")


EPILOGUE_ATTRS = {"num_args": any_value, "fused_ops": any_value, "epsilon": any_value, "leakyrelu_alpha": any_value}
"""The coverage of the attrs that the proof of an epilogue looks at itself, or that no kernel minds."""


# Convolutions


def fused_convolution(
    c: InferenceContext,
    result: Shape = derived(convolution),
    operands: Inputs = derived(_channel_operands),
    layout: Layout = derived(layout_of),
) -> list[Shape]:
    return _check_epilogue(c, result, operands, layout)


def prove_fused_convolution(
    c: InferenceContext,
    results: Results,
    images: Input,
    /,
    args: Inputs,
    num_args: int,
    fused_ops: tuple[str, ...],
    dtype: DType = named("T"),
    filter_shape: Shape = derived(filter_of),
    layout: Layout = derived(layout_of),
) -> None:
    if not is_depthwise(c):
        c.assume(
            eq(layout.channels(images.shape), filter_shape[-2]), "only some kernels can fuse a grouped convolution"
        )
    assume_nothing_empty(c, results)
    _prove_epilogue(c, results[0].shape, args, num_args, fused_ops, _OPERAND_COUNTS)
    is_uniform = all(operand.dtype is dtype for operand in args)
    c.prove(is_uniform, "its arguments differ in dtype from its input", concern=Concern.ATTR)


define_with_onednn(
    "_FusedConv2D",
    fused_convolution,
    proof=Proof(
        data=ALL,
        covers={**CONVOLUTION_ATTRS, **EPILOGUE_ATTRS, "T": FLOATS, "TArgs": FLOATS},
        check=prove_fused_convolution,
    ),
    cost=convolution_cost,
)
define_with_onednn("_FusedDepthwiseConv2dNative", fused_convolution, traits=[Geometry.DEPTHWISE], cost=convolution_cost)
define("_FusedConv3D _MklNativeFusedConv3D", fused_convolution, traits=[Geometry.VOLUMETRIC], cost=convolution_cost)
define([*onednn_forms("Conv2DWithBias"), "__MklDummyConv2DWithBias"], fused_convolution, cost=convolution_cost)


# Matrix products


def fused_matmul(
    c: InferenceContext, result: Shape = derived(matmul), operands: Inputs = derived(_channel_operands)
) -> list[Shape]:
    return _check_epilogue(c, result, operands, Layout())


def _prove_fused_matmul(
    c: InferenceContext, results: Results, args: Inputs, num_args: int, fused_ops: tuple[str, ...]
) -> None:
    assume_nothing_empty(c, results)
    _prove_epilogue(c, results[0].shape, args, num_args, fused_ops, ["BiasAdd"])


define_with_onednn(
    "_FusedMatMul",
    fused_matmul,
    proof=Proof(
        data=ALL,
        covers={**EPILOGUE_ATTRS, "T": FLOATS, "transpose_a": BOOLEANS, "transpose_b": BOOLEANS},
        check=_prove_fused_matmul,
    ),
    cost=product_cost,
)


# Convolutions of padded images


def _mirror_mode(c: InferenceContext, mode: str = "") -> str:
    """The ops that have none pad with zeros."""
    return mode


def _pad(c: InferenceContext, images: Shape, paddings: Input, layout: Layout, mode: str) -> Shape:
    ends = margins(c, paddings, 4)
    if mode:
        check_mirror(c, images, ends, mode)
    for axis in (0, layout.channel_axis):  # the kernels pad only in space
        ends[axis] = 0, 0
    return padded(images, ends)


def padded_convolution(
    c: InferenceContext,
    images: Input,
    /,
    paddings: Input,
    window: Window = derived(window_of),
    filter_shape: Shape = derived(filter_of),
    operands: Inputs = derived(_channel_operands),
    mode: str = derived(_mirror_mode),
    *,
    takes_empty_filter: bool = False,
) -> list[Shape]:
    enlarged = _pad(c, images.ranked(4), paddings, window.layout, mode)
    result = convolve(c, window, enlarged, filter_shape, takes_empty_filter=takes_empty_filter)
    return _check_epilogue(c, result, operands, window.layout)


define(
    [*onednn_forms("PadWithConv2D PadWithFusedConv2D"), "__MklDummyPadWithConv2D", "__MklDummyPadWithFusedConv2D"],
    padded_convolution,
    cost=convolution_cost,
)
define("FusedPadConv2D", partial(padded_convolution, takes_empty_filter=True), cost=convolution_cost)


@defines("FusedResizeAndPadConv2D", cost=convolution_cost)
def resized_convolution(
    c: InferenceContext,
    images: Input,
    /,
    size: Input,
    paddings: Input,
    mode: str,
    window: Window = derived(window_of),
    filter_shape: Shape = derived(filter_of),
) -> Shape:
    batch, _, _, channels = images.ranked(4)
    resized = Shape(batch, *shape_of_rank(c, size, 2), channels)
    enlarged = _pad(c, resized, paddings, window.layout, mode)
    return convolve(c, window, enlarged, filter_shape, takes_empty_filter=True)

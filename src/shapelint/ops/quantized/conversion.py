"""Quantizing, dequantizing and requantizing, and the fake quantization that simulates them in training."""

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import input_or_attr, scalars_from
from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.ops.nn.layout import Layout
from shapelint.ops.quantized.ranges import along_axis, sliced, with_range
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import MAX_RANK, SCALAR, Shape


def _ranged_input(c: InferenceContext, low: str, high: str) -> tuple[Shape, Shape]:
    """The shapes of ``input`` and of its limits, which the attr ``axis`` relates."""
    shape, axis = c.input("input"), c.attr("axis")
    limits = along_axis(c, shape, axis, low, high)
    return sliced(shape, axis, limits), limits


def _check_order(c: InferenceContext, low: object, high: object, *, strict: bool = False) -> None:
    if isinstance(low, float) and isinstance(high, float) and (low > high or (strict and low == high)):
        c.fail("the range from {:g} to {:g} is empty", low, high)


def _check_bits(c: InferenceContext, least: int, most: int) -> None:
    bits = input_or_attr(c, "num_bits")
    if isinstance(bits, int) and not least <= bits <= most:
        c.fail("'num_bits' must be from {} to {}, but is {}", least, most, bits)


@shape_fn("QuantizeV2", "_MklQuantizeV2")
def quantize(c: InferenceContext) -> list[Shape]:
    return with_workspace_outputs(c, *with_range(*_ranged_input(c, "min_range", "max_range")))


@shape_fn("Dequantize", "_MklDequantize")
def dequantize(c: InferenceContext) -> list[Shape]:
    return with_workspace_outputs(c, _ranged_input(c, "min_range", "max_range")[0])


@shape_fn("XlaDequantize")
def unpack_and_dequantize(c: InferenceContext) -> Shape:
    """Each element of the input packs four quantized ones."""
    mode = c.attr("mode")
    c.require(mode == "MIN_COMBINED", "attr 'mode' must be MIN_COMBINED, but is '{}'", mode, code=Code.INVALID_ATTR)
    packed = c.input("input", min_rank=1)
    unpacked = packed.replaced(-1, 4 * packed[-1])
    return unpacked[::-1] if c.attr("transpose_output") else unpacked


@shape_fn("QuantizeAndDequantize", "QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3", "QuantizeAndDequantizeV4")
def quantize_and_dequantize(c: InferenceContext) -> Shape:
    _check_bits(c, 1, 61 if c.attr("signed_input") else 62)
    if not c.has_input("input_min"):
        return c.input("input")
    if c.attr("range_given"):
        _check_order(c, c.element("input_min"), c.element("input_max"))
    return _ranged_input(c, "input_min", "input_max")[0]


@shape_fn("QuantizeAndDequantizeV4Grad")
def quantize_and_dequantize_grad(c: InferenceContext) -> list[Shape]:
    shape, limits = _ranged_input(c, "input_min", "input_max")
    return with_range(c.merge(c.input("gradients"), shape, "the shapes of 'gradients' and 'input'"), limits)


@shape_fn("Requantize", "QuantizeDownAndShrinkRange")
def requantize(c: InferenceContext) -> list[Shape]:
    scalars_from(c, "input_min")
    return with_range(c.input("input"))


@shape_fn("RequantizePerChannel")
def requantize_per_channel(c: InferenceContext) -> list[Shape]:
    """The kernel does not compare the number of ranges with the number of channels."""
    c.merge(c.input("input_min", 1), c.input("input_max", 1), "the lengths of 'input_min' and 'input_max'")
    scalars_from(c, "requested_output_min")
    return with_range(c.input("input", 4))


@shape_fn("RequantizationRange")
def requantization_range(c: InferenceContext) -> Shape:
    scalars_from(c, "input_min")
    return SCALAR


@shape_fn("RequantizationRangePerChannel")
def requantization_range_per_channel(c: InferenceContext) -> Shape:
    along_axis(c, c.input("input", 4), 3, "input_min", "input_max")
    return SCALAR


def _fake_quantized(c: InferenceContext) -> Shape:
    _check_bits(c, 2, 16)
    shape = c.input("inputs")
    if c.has_input("gradients"):
        shape = c.merge(c.input("gradients"), shape, "the shapes of 'gradients' and 'inputs'")
    return shape


@shape_fn("FakeQuantWithMinMaxArgs", "FakeQuantWithMinMaxArgsGradient")
def fake_quantize_by_attrs(c: InferenceContext) -> Shape:
    _check_order(c, c.attr("min"), c.attr("max"), strict=True)
    return _fake_quantized(c)


@shape_fn("FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsGradient")
def fake_quantize(c: InferenceContext) -> list[Shape]:
    c.scalars("min", "max")
    return with_range(_fake_quantized(c))[: c.output_count]


@shape_fn("FakeQuantWithMinMaxVarsPerChannel", "FakeQuantWithMinMaxVarsPerChannelGradient")
def fake_quantize_per_channel(c: InferenceContext) -> list[Shape]:
    highest = 4 if c.has_input("gradients") else MAX_RANK
    shape = c.ranked(_fake_quantized(c), "input 'inputs'", min_rank=1, max_rank=highest)
    return with_range(*Layout().per_channel(c, shape, "min", "max"))[: c.output_count]

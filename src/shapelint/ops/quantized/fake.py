"""Fake quantization, which rounds floats as quantizing would, so that a model can be trained for it."""

import math
from functools import partial

from shapelint.ops.common.attrs import scalar
from shapelint.ops.common.coverage import BOOLEANS, FLOATS
from shapelint.ops.common.sizes import assume_elements
from shapelint.ops.nn.layout import Layout
from shapelint.ops.quantized.conversion import Limited, limited, prove_ordered
from shapelint.ops.quantized.ranges import with_range
from shapelint.registry import ALL, Proof, Results, any_value, checked, define, defines, derived, named
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import MAX_RANK, Element, Shape


def _check_order(c: InferenceContext, low: object, high: object, *, strict: bool = False) -> None:
    if isinstance(low, float) and isinstance(high, float) and (low > high or (strict and low == high)):
        c.fail("the range from {:g} to {:g} is empty", low, high)


def _check_bits(c: InferenceContext, bits: Element, least: int, most: int) -> None:
    if isinstance(bits, int) and not least <= bits <= most:
        c.fail("'num_bits' must be from {} to {}, but is {}", least, most, bits)


# There and back


@defines("QuantizeAndDequantize")
def round_trip(c: InferenceContext, source: Input, /, signed_input: bool, num_bits: Element = checked(scalar)) -> Shape:
    _check_bits(c, num_bits, 1, 61 if signed_input else 62)
    return source.shape


def _prove_round_trip(
    c: InferenceContext,
    results: Results,
    input_min: Input,
    input_max: Input,
    range_given: bool,
    num_bits: Input | int,
) -> None:
    assume_elements(c, results[0].shape, "the input")
    if isinstance(num_bits, Input):
        c.prove(num_bits.constant() is not None, "the number of bits is not known")
        c.prove(results[0].shape.rank != 0, "the kernel that is given its bits takes no scalar", concern=Concern.SIZES)
    if range_given:
        prove_ordered(c, input_min, input_max)


_ROUND_TRIP = Proof(
    data=ALL,
    covers={
        "T": FLOATS,
        **dict.fromkeys(("signed_input", "range_given", "narrow_range"), BOOLEANS),
        **dict.fromkeys(("num_bits", "round_mode", "axis"), any_value),
    },
    check=_prove_round_trip,
)


@defines("QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4", proof=_ROUND_TRIP)
def round_trip_within(
    c: InferenceContext,
    input_min: Input,
    input_max: Input,
    range_given: bool,
    unlimited: Shape = derived(round_trip),
    source: Limited = derived(limited),
) -> Shape:
    if range_given:
        _check_order(c, input_min.element(), input_max.element())
    return source.shape


def _prove_round_trip_grad(c: InferenceContext, results: Results) -> None:
    assume_elements(c, results[0].shape, "the input")


@defines(
    "QuantizeAndDequantizeV4Grad",
    proof=Proof(data=ALL, covers={"T": FLOATS, "axis": any_value}, check=_prove_round_trip_grad),
)
def round_trip_grad(c: InferenceContext, gradients: Input, source: Limited = derived(limited)) -> list[Shape]:
    return with_range(c.merge(gradients.shape, source.shape, "the shapes of 'gradients' and 'input'"), source.limits)


# Between a minimum and a maximum

_FAKE_ATTRS: dict[str, Coverage] = {"num_bits": any_value, "narrow_range": BOOLEANS}
_BY_SHAPES = Proof(data=ALL, covers=_FAKE_ATTRS)


def _fake_quantized(c: InferenceContext, inputs: Input, num_bits: int, gradients: Input | None = None) -> Shape:
    _check_bits(c, num_bits, 2, 16)
    if gradients:
        return c.merge(gradients.shape, inputs.shape, "the shapes of 'gradients' and 'inputs'")
    return inputs.shape


@defines(
    "FakeQuantWithMinMaxArgs FakeQuantWithMinMaxArgsGradient",
    proof=Proof(data=ALL, covers={**_FAKE_ATTRS, "min": math.isfinite, "max": math.isfinite}),
)
def fake_quantize_by_attrs(
    c: InferenceContext, low: float = named("min"), high: float = named("max"), shape: Shape = derived(_fake_quantized)
) -> Shape:
    _check_order(c, low, high, strict=True)
    return shape


@defines("FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsGradient", proof=_BY_SHAPES)
def fake_quantize(
    c: InferenceContext, low: Input = named("min"), high: Input = named("max"), shape: Shape = derived(_fake_quantized)
) -> list[Shape]:
    c.scalars(low, high)
    return with_range(shape)[: c.output_count]


@defines("FakeQuantWithMinMaxVarsPerChannel", proof=_BY_SHAPES)
def fake_quantize_per_channel(
    c: InferenceContext,
    low: Input = named("min"),
    high: Input = named("max"),
    shape: Shape = derived(_fake_quantized),
    *,
    max_rank: int = MAX_RANK,
) -> list[Shape]:
    shape = c.ranked(shape, "input 'inputs'", min_rank=1, max_rank=max_rank)
    return with_range(*Layout().per_channel(c, shape, low, high))[: c.output_count]


define("FakeQuantWithMinMaxVarsPerChannelGradient", partial(fake_quantize_per_channel, max_rank=4), proof=_BY_SHAPES)

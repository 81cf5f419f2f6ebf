"""Quantizing, dequantizing and requantizing."""

from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.common.onednn import prove_onednn_rank, with_workspace_outputs
from shapelint.ops.common.sizes import assume_elements
from shapelint.ops.quantized.ranges import along_axis, check_scalars_after, sliced, with_range
from shapelint.registry import ALL, Proof, Results, any_value, define, defines, derived, named
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import SCALAR, DType, Shape, dtypes

_QUANTIZED = (dtypes.QINT8, dtypes.QUINT8, dtypes.QINT16, dtypes.QUINT16, dtypes.QINT32)


class Limited(NamedTuple):
    """The shapes of a tensor and of its limits, which are scalars or have an element for each slice along an axis."""

    shape: Shape
    limits: Shape


def limited(
    c: InferenceContext,
    axis: int,
    source: Input = named("input"),
    low: Input = named("min_range", "input_min"),
    high: Input = named("max_range", "input_max"),
) -> Limited:
    limits = along_axis(c, source.shape, axis, low, high)
    return Limited(sliced(source.shape, axis, limits), limits)


def prove_ordered(c: InferenceContext, low: Input, high: Input) -> None:
    lows, highs = low.type.value, high.type.value
    is_ordered = (
        lows and highs and all(isinstance(a, float) and isinstance(b, float) and a <= b for a, b in zip(lows, highs))
    )
    c.prove(bool(is_ordered), "{} may exceed {}", low, high)


def _prove_conversion(c: InferenceContext, shape: Shape, mode: str, axis: int) -> None:
    assume_elements(c, shape, "the input")
    prove_onednn_rank(c, shape)
    c.prove(shape.rank != 0, "only some kernels take a scalar", concern=Concern.SIZES)
    c.prove(axis == -1 or mode != "MIN_FIRST", "mode MIN_FIRST takes no axis", concern=Concern.ATTR)


def _prove_quantizing(
    c: InferenceContext,
    results: Results,
    min_range: Input,
    max_range: Input,
    mode: str,
    round_mode: str,
    axis: int,
) -> None:
    _prove_conversion(c, results[0].shape, mode, axis)
    prove_ordered(c, min_range, max_range)
    rounds_so = round_mode == "HALF_AWAY_FROM_ZERO" or mode == "SCALED"
    c.prove(rounds_so, "mode {} cannot round to even", mode, concern=Concern.ATTR)


_CONVERSION_ATTRS: dict[str, Coverage] = {
    "T": _QUANTIZED,
    "mode": any_value,
    "narrow_range": BOOLEANS,
    "axis": any_value,
}


@defines(
    "QuantizeV2",
    proof=Proof(
        data=ALL,
        covers={**_CONVERSION_ATTRS, "round_mode": any_value, "ensure_minimum_range": any_value},
        check=_prove_quantizing,
    ),
)
def quantize(c: InferenceContext, source: Limited = derived(limited)) -> list[Shape]:
    return with_workspace_outputs(c, *with_range(source.shape, source.limits))


def _prove_dequantizing(c: InferenceContext, results: Results, mode: str, axis: int, dtype: DType) -> None:
    _prove_conversion(c, results[0].shape, mode, axis)
    c.prove(dtype is dtypes.FLOAT32 or mode == "MIN_COMBINED", "mode {} gives only float32", mode, concern=Concern.ATTR)


@defines(
    "Dequantize", proof=Proof(data=ALL, covers={**_CONVERSION_ATTRS, "dtype": any_value}, check=_prove_dequantizing)
)
def dequantize(c: InferenceContext, source: Limited = derived(limited)) -> list[Shape]:
    return with_workspace_outputs(c, source.shape)


define("_MklQuantizeV2", quantize)
define("_MklDequantize", dequantize)


@defines("XlaDequantize")
def unpack_and_dequantize(c: InferenceContext, source: Input, /, mode: str, transpose_output: bool) -> Shape:
    """Each element of the input packs four quantized ones."""
    c.require(mode == "MIN_COMBINED", "attr 'mode' must be MIN_COMBINED, but is '{}'", mode, code=Code.INVALID_ATTR)
    packed = source.ranked(min_rank=1)
    unpacked = packed.replaced(-1, 4 * packed[-1])
    return unpacked[::-1] if transpose_output else unpacked


@defines("Requantize QuantizeDownAndShrinkRange")
def requantize(c: InferenceContext, source: Input, /) -> list[Shape]:
    check_scalars_after(c, source)
    return with_range(source.shape)


@defines("RequantizePerChannel")
def requantize_per_channel(c: InferenceContext, source: Input, /, input_min: Input, input_max: Input) -> list[Shape]:
    """The kernel does not compare the number of ranges with the number of channels."""
    c.merge(input_min.ranked(1), input_max.ranked(1), "the lengths of 'input_min' and 'input_max'")
    check_scalars_after(c, input_max)
    return with_range(source.ranked(4))


@defines("RequantizationRange")
def requantization_range(c: InferenceContext, input_min: Input, input_max: Input) -> Shape:
    c.scalars(input_min, input_max)
    return SCALAR


@defines("RequantizationRangePerChannel")
def requantization_range_per_channel(
    c: InferenceContext, source: Input, /, input_min: Input, input_max: Input
) -> Shape:
    along_axis(c, source.ranked(4), 3, input_min, input_max)
    return SCALAR

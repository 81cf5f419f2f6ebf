"""The convolution of uniformly quantized tensors, which takes its axes in any order and can dilate its input."""

from __future__ import annotations

from typing import NamedTuple

from google.protobuf.message import DecodeError

from shapelint.diagnostics import Code
from shapelint.ops.nn.window import Slide, pair_sums, positive_attr
from shapelint.ops.quantized.uniform import quantized_as
from shapelint.proto import message_class
from shapelint.refiner import InferenceContext
from shapelint.registry import shape_fn
from shapelint.types import Dim, Shape, divides, maximum


class _Axes(NamedTuple):
    """For each tensor, the axes that play these parts: two that are not spatial, then the spatial ones."""

    input: tuple[int, ...]
    """Batch and features."""
    kernel: tuple[int, ...]
    """Output features and input features."""
    output: tuple[int, ...]
    """Batch and features."""


def _axes(c: InferenceContext, rank: int) -> _Axes:
    serialized = c.attr("dimension_numbers")
    if not serialized:
        return _Axes(*[tuple(range(rank))] * 3)
    numbers = message_class("UniformQuantizedConvolutionDimensionNumbersAttr")()
    try:
        numbers.ParseFromString(serialized.encode(errors="surrogateescape"))
    except DecodeError:
        c.fail("attr 'dimension_numbers' cannot be decoded", code=Code.INVALID_ATTR)

    def order_of(tensor: str, *roles: str) -> tuple[int, ...]:
        leading = [getattr(numbers, f"{tensor}_{role}_dimension") for role in roles]
        return (*leading, *getattr(numbers, f"{tensor}_spatial_dimensions"))

    axes = _Axes(
        order_of("input", "batch", "feature"),
        order_of("kernel", "output_feature", "input_feature"),
        order_of("output", "batch", "feature"),
    )
    for tensor, order in zip(axes._fields, axes):
        if sorted(order) != list(range(rank)):
            message = "attr 'dimension_numbers' must name each of the {}'s {} axes once, but names {}"
            c.fail(message, tensor, rank, list(order), code=Code.INVALID_ATTR)
    return axes


def _per_axis(c: InferenceContext, name: str, count: int) -> tuple[int, ...]:
    return positive_attr(c, name, count) if c.attr(name) else (1,) * count


def _paddings(c: InferenceContext, count: int) -> tuple[Dim | None, ...]:
    mode = c.attr("padding")
    if mode not in ("SAME", "VALID", "EXPLICIT"):
        c.fail("attr 'padding' must be SAME, VALID or EXPLICIT, but is '{}'", mode, code=Code.INVALID_ATTR)
    ends = c.attr_list("explicit_padding", 2 * count if mode == "EXPLICIT" else 0)
    c.require(min(ends, default=0) >= 0, "attr 'explicit_padding' must not be negative", code=Code.INVALID_ATTR)
    return pair_sums(ends) if mode == "EXPLICIT" else (None if mode == "SAME" else 0,) * count


@shape_fn("UniformQuantizedConvolution", "UniformQuantizedConvolutionHybrid")
def convolution(c: InferenceContext) -> Shape:
    rank = c.input("lhs", min_rank=2).rank or len(c.input("rhs", min_rank=2))
    lhs, rhs = quantized_as(c, c.input("lhs", rank), "lhs_"), quantized_as(c, c.input("rhs", rank), "rhs_")
    axes, count = _axes(c, rank), rank - 2
    batch, features, *space = (lhs[axis] for axis in axes.input)
    outputs, inputs, *window = (rhs[axis] for axis in axes.kernel)

    feature_groups, batch_groups = c.attr("feature_group_count"), c.attr("batch_group_count")
    if min(feature_groups, batch_groups) != 1:
        message = "of the group counts one must be 1 and the other positive, but they are {} and {}"
        c.fail(message, feature_groups, batch_groups, code=Code.INVALID_ATTR)
    c.same(features, feature_groups * inputs, "the features of the input and of the kernel's groups")
    groups = feature_groups * batch_groups
    c.require(divides(groups, outputs), "{} output features cannot form {} groups", outputs, groups)
    c.require(divides(batch_groups, batch), "a batch of {} cannot form {} groups", batch, batch_groups)

    slides = map(Slide, _per_axis(c, "window_strides", count), _per_axis(c, "rhs_dilation", count), _paddings(c, count))
    spread = [maximum((size - 1) * rate + 1, 0) for size, rate in zip(space, _per_axis(c, "lhs_dilation", count))]
    positions = [slide.positions(c, *sizes, must_fit=False) for slide, *sizes in zip(slides, spread, window)]
    by_axis = dict(zip(axes.output, (batch // batch_groups, outputs, *positions)))
    return quantized_as(c, Shape.of([by_axis[axis] for axis in range(rank)]), "output_")

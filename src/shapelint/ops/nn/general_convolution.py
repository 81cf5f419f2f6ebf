"""Convolutions that take their axes in any order, and can group their batch or their features."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.proto import Message
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape, divides


class Axes(NamedTuple):
    """The axes of each tensor by role: the two that its field names, then the spatial ones."""

    input: tuple[int, ...]
    """Batch and features."""
    kernel: tuple[int, ...]
    """Output features and input features."""
    output: tuple[int, ...]
    """Batch and features."""

    @staticmethod
    def of(c: InferenceContext, numbers: Message, rank: int) -> Axes:
        """The axes that a decoded attr ``dimension_numbers`` names."""

        def order_of(tensor: str, *roles: str) -> tuple[int, ...]:
            leading = [getattr(numbers, f"{tensor}_{role}_dimension") for role in roles]
            return (*leading, *getattr(numbers, f"{tensor}_spatial_dimensions"))

        axes = Axes(
            order_of("input", "batch", "feature"),
            order_of("kernel", "output_feature", "input_feature"),
            order_of("output", "batch", "feature"),
        )
        for tensor, order in zip(axes._fields, axes):
            if sorted(order) != list(range(rank)):
                message = "attr 'dimension_numbers' must name each of the {}'s {} axes once, but names {}"
                c.fail(message, tensor, rank, list(order), code=Code.INVALID_ATTR)
        return axes


def convolved(
    c: InferenceContext,
    lhs: Shape,
    rhs: Shape,
    axes: Axes,
    feature_groups: Dim,
    batch_groups: int,
    positions: Callable[[list[Dim], list[Dim]], Iterable[Dim]],
) -> Shape:
    """The result's shape. ``positions`` gives its spatial dims from those of the input and of the kernel."""
    batch, features, *space = (lhs[axis] for axis in axes.input)
    outputs, inputs, *window = (rhs[axis] for axis in axes.kernel)
    # The lesser count is 1 just if one of them is 1 and the other is positive.
    if batch_groups < 1 or (isinstance(feature_groups, int) and min(feature_groups, batch_groups) != 1):
        message = "of the group counts one must be 1 and the other positive, but they are {} and {}"
        c.fail(message, feature_groups, batch_groups, code=Code.INVALID_ATTR)
    c.same(features, feature_groups * inputs, "the features of the input and of the kernel's groups")
    groups = feature_groups * batch_groups
    c.require(divides(groups, outputs), "{} output features cannot form {} groups", outputs, groups)
    c.require(divides(batch_groups, batch), "a batch of {} cannot form {} groups", batch, batch_groups)
    by_axis = dict(zip(axes.output, (batch // batch_groups, outputs, *positions(space, window))))
    return Shape.of([by_axis[axis] for axis in range(len(lhs))])

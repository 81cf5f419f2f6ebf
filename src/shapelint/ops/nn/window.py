"""The geometry of a window that slides over images, shared by convolution, pooling, dilation and patches."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import check_factors, check_margins
from shapelint.ops.common.padding import pair_sums
from shapelint.ops.common.sizes import assume_elements
from shapelint.ops.nn.layout import Layout, layout_of
from shapelint.registry import Results, any_value, derived
from shapelint.registry.proof import Coverage
from shapelint.rules import InferenceContext, Input
from shapelint.types import Dim, Expr, Shape, Truth, ceil_div, ge, maximum

_MAX_EXTENT = 2**15


class Geometry(enum.Enum):
    """Traits of the ops that have a window. Without them, it slides over a plane and sees all the channels."""

    VOLUMETRIC = enum.auto()
    """It slides over three spatial axes."""
    DEPTHWISE = enum.auto()
    """Each channel of the input has filters of its own."""


def spatial_rank(c: InferenceContext) -> int:
    return 3 if Geometry.VOLUMETRIC in c.op.traits else 2


class Slide(NamedTuple):
    """How a window moves along one axis."""

    stride: Dim = 1
    dilation: int = 1
    padding: Dim | None = 0
    """The cells added at both ends together. ``None`` is SAME: as many as it takes."""

    def positions(self, c: InferenceContext, size: Dim, window: Dim, *, must_fit: bool = True) -> Dim:
        """The number of places that a window of ``window`` cells takes on an axis of ``size``.

        The kernels round that number towards zero and refuse only a negative one, so an input that is short by less
        than two strides gives an empty output. For most ops the importer, which sees only numbers, refuses an input
        that is short at all: that is ``must_fit``. So do some of oneDNN's kernels.
        """
        unclamped = _without_clamp(size)
        if must_fit and self.padding is not None and ge(self._slack(0, window), 0) is False:
            c.constrain_softly(
                ge(self._slack(size if unclamped is None else unclamped, window), 0),
                "the window may be larger than its input, {}",
                size,
            )
        if unclamped is not None and isinstance(window, int):
            # The count is monotonic, so the clamp can move outside. Stacked layers then never nest their maxima.
            if self._accepts(0, window) is not False:
                return maximum(
                    self.unchecked_positions(unclamped, window), maximum(self.unchecked_positions(0, window), 0)
                )
            size = unclamped  # a size of 0 is refused, so the clamp has no effect
        if self.padding is None:
            return self.unchecked_positions(size, window)
        slack = self._slack(size, window)
        fits = slack >= 0 if must_fit and isinstance(slack, int) else self._accepts(size, window)
        message = "the window spans {} cells, but the input has only {}"
        c.require(fits, message, self._span(window), size + self.padding, code=Code.SHAPE_MISMATCH)
        count = self.unchecked_positions(size, window)
        return count if self.stride == 1 else maximum(count, 0)

    def _span(self, window: Dim) -> Dim:
        return (window - 1) * self.dilation + 1

    def _slack(self, size: Dim, window: Dim) -> Dim:
        assert self.padding is not None
        return size + self.padding - self._span(window)

    def _accepts(self, size: Dim, window: Dim) -> Truth:
        return self.padding is None or ge(self._slack(size, window), 1 - 2 * self.stride)

    def unchecked_positions(self, size: Dim, window: Dim) -> Dim:
        """This is not positive where the window does not fit."""
        return ceil_div(size, self.stride) if self.padding is None else self._slack(size, window) // self.stride + 1


def _without_clamp(size: Dim) -> Dim | None:
    """``x``, if ``size`` is ``max(x, 0)``."""
    atom = size.atom if isinstance(size, Expr) else None
    return atom.args[0] if atom and atom.operator == "max" and atom.args[1:] == (0,) else None


class Padding(NamedTuple):
    """What a node's attrs say of the cells around its input."""

    mode: str
    explicit: tuple[int, ...]
    absorbed: tuple[int, ...]
    """How oneDNN's fusions keep a Pad that they absorbed."""

    def check_mode(self, c: InferenceContext) -> None:
        if self.explicit and self.mode != "EXPLICIT":
            c.fail("attr 'explicit_paddings' must be empty when the padding is {}", self.mode, code=Code.INVALID_ATTR)

    def per_axis(self, c: InferenceContext, layout: Layout, rank: int) -> tuple[Dim | None, ...]:
        """`Slide.padding` for each of ``rank`` spatial axes."""
        if self.mode == "EXPLICIT":
            name, ends = "explicit_paddings", self.explicit
        elif self.absorbed:
            name, ends = "padding_list", self.absorbed
        else:
            return (None if self.mode == "SAME" else 0,) * rank
        sums = pair_sums(check_margins(c, name, ends, 2 * (rank + 2)))
        if sums[0] != 0 or sums[layout.channel_axis] != 0:
            message = "attr '{}' must not pad the batch or the channels, but is {}"
            c.fail(message, name, list(ends), code=Code.INVALID_ATTR)
        return sums[layout.space(rank)]


def padding_of(
    c: InferenceContext, padding: str, explicit_paddings: tuple[int, ...] = (), padding_list: tuple[int, ...] = ()
) -> Padding:
    return Padding(padding, explicit_paddings, padding_list)


class Window(NamedTuple):
    """How a window moves over the spatial axes of a data format."""

    layout: Layout
    slides: tuple[Slide, ...]

    @staticmethod
    def of(
        c: InferenceContext,
        rank: int,
        layout: Layout,
        padding: Padding,
        strides: tuple[int, ...],
        dilations: tuple[int, ...] = (),
        dilations_name: str = "dilations",
    ) -> Window:
        """The window over ``rank`` spatial axes that these attrs describe."""
        steps = spatial_part(c, "strides", strides, layout, rank)
        rates = spatial_part(c, dilations_name, dilations, layout, rank) if dilations else (1,) * rank
        padding.check_mode(c)
        return Window(layout, tuple(map(Slide, steps, rates, padding.per_axis(c, layout, rank))))

    @property
    def rank(self) -> int:
        """The number of spatial axes."""
        return len(self.slides)

    def ranked(self, images: Input) -> Shape:
        return self.layout.ranked(images, self.rank)

    def space(self, images: Shape) -> Shape:
        return images[self.layout.space(self.rank)]

    def positions(self, c: InferenceContext, images: Shape, sizes: Sequence[Dim], *, must_fit: bool = True) -> Shape:
        """The spatial dims of the result of sliding a window of ``sizes`` over ``images``."""
        axes = zip(self.slides, self.space(images), sizes)
        return Shape.of([slide.positions(c, size, window, must_fit=must_fit) for slide, size, window in axes])


def window_of(
    c: InferenceContext,
    strides: tuple[int, ...],
    dilations: tuple[int, ...] = (),
    layout: Layout = derived(layout_of),
    padding: Padding = derived(padding_of),
) -> Window:
    return Window.of(c, spatial_rank(c), layout, padding, strides, dilations)


def spatial_part(
    c: InferenceContext, name: str, numbers: tuple[int, ...], layout: Layout, rank: int
) -> tuple[int, ...]:
    """Of an attr that has a positive number for every axis, and 1 for the batch and the channels."""
    check_factors(c, name, numbers, rank + 2)
    if numbers[0] != 1 or numbers[layout.channel_axis] != 1:
        message = "attr '{}' must be 1 on the batch and channel axes of {}, but is {}"
        c.fail(message, name, layout.name, list(numbers), code=Code.INVALID_ATTR)
    return numbers[layout.space(rank)]


# Proofs


def are_moderate(numbers: Sequence[Dim]) -> bool:
    """Whether strides, sizes or paddings are numbers so small that a kernel's products of them fit 32 bits."""
    return all(isinstance(number, int) and number <= _MAX_EXTENT for number in numbers)


SLIDING: dict[str, Coverage] = {"strides": are_moderate, "padding": any_value}
"""The coverage of the attrs that all ops with a window have."""


def assume_nothing_empty(c: InferenceContext, results: Results) -> None:
    """The proof of an op whose kernels differ on empty tensors."""
    for tensor in c.arguments:
        assume_elements(c, tensor.shape, "an input")
    assume_elements(c, results[0].shape, "the result")

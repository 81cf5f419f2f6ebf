"""The geometry of a window that slides over images, shared by convolution, pooling, dilation and patches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_factors, attr_sizes
from shapelint.ops.common.padding import pair_sums
from shapelint.ops.nn.layout import Layout
from shapelint.rules import InferenceContext, Key
from shapelint.types import Dim, Expr, Shape, Truth, ceil_div, ge, maximum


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
                return maximum(self._count(unclamped, window), maximum(self._count(0, window), 0))
            size = unclamped  # a size of 0 is refused, so the clamp has no effect
        if self.padding is None:
            return self._count(size, window)
        slack = self._slack(size, window)
        fits = slack >= 0 if must_fit and isinstance(slack, int) else self._accepts(size, window)
        message = "the window spans {} cells, but the input has only {}"
        c.require(fits, message, self._span(window), size + self.padding, code=Code.SHAPE_MISMATCH)
        count = self._count(size, window)
        return count if self.stride == 1 else maximum(count, 0)

    def _span(self, window: Dim) -> Dim:
        return (window - 1) * self.dilation + 1

    def _slack(self, size: Dim, window: Dim) -> Dim:
        assert self.padding is not None
        return size + self.padding - self._span(window)

    def _accepts(self, size: Dim, window: Dim) -> Truth:
        return self.padding is None or ge(self._slack(size, window), 1 - 2 * self.stride)

    def _count(self, size: Dim, window: Dim) -> Dim:
        return ceil_div(size, self.stride) if self.padding is None else self._slack(size, window) // self.stride + 1


def _without_clamp(size: Dim) -> Dim | None:
    """``x``, if ``size`` is ``max(x, 0)``."""
    atom = size.atom if isinstance(size, Expr) else None
    return atom.args[0] if atom and atom.operator == "max" and atom.args[1:] == (0,) else None


class Window(NamedTuple):
    """How a window moves over the spatial axes of a data format."""

    layout: Layout
    slides: tuple[Slide, ...]

    @staticmethod
    def of(c: InferenceContext, spatial_rank: int, dilations: str | None = "dilations") -> Window:
        """The window that a node's attrs describe. ``dilations`` names the attr for them, which the op may lack."""
        layout = Layout.of(c)
        strides = spatial_attr(c, "strides", layout, spatial_rank)
        rates = (1,) * spatial_rank
        if dilations and c.attr(dilations, None) not in (None, ()):
            rates = spatial_attr(c, dilations, layout, spatial_rank)
        check_padding_mode(c)
        return Window(layout, tuple(map(Slide, strides, rates, paddings(c, layout, spatial_rank))))

    @property
    def rank(self) -> int:
        """The number of spatial axes."""
        return len(self.slides)

    def input(self, c: InferenceContext, key: Key) -> Shape:
        return self.layout.input(c, key, self.rank)

    def space(self, images: Shape) -> Shape:
        return images[self.layout.space(self.rank)]

    def positions(self, c: InferenceContext, images: Shape, sizes: Sequence[Dim], *, must_fit: bool = True) -> Shape:
        """The spatial dims of the result of sliding a window of ``sizes`` over ``images``."""
        axes = zip(self.slides, self.space(images), sizes)
        return Shape.of([slide.positions(c, size, window, must_fit=must_fit) for slide, size, window in axes])


def named_rank(c: InferenceContext) -> int:
    """The number of spatial axes, as the op's name tells it."""
    return 3 if "3D" in c.op.name else 2


def spatial_attr(c: InferenceContext, name: str, layout: Layout, spatial_rank: int) -> tuple[int, ...]:
    """The spatial part of an attr that has a positive number for every axis, and 1 for the batch and the channels."""
    numbers = attr_factors(c, name, spatial_rank + 2)
    if numbers[0] != 1 or numbers[layout.channel_axis] != 1:
        message = "attr '{}' must be 1 on the batch and channel axes of {}, but is {}"
        c.fail(message, name, layout.name, list(numbers), code=Code.INVALID_ATTR)
    return numbers[layout.space(spatial_rank)]


def check_padding_mode(c: InferenceContext) -> None:
    if c.attr("explicit_paddings", ()) and (mode := c.attr("padding")) != "EXPLICIT":
        c.fail("attr 'explicit_paddings' must be empty when the padding is {}", mode, code=Code.INVALID_ATTR)


def paddings(c: InferenceContext, layout: Layout, spatial_rank: int) -> tuple[Dim | None, ...]:
    """`Slide.padding` for each spatial axis."""
    mode = c.attr("padding")
    if mode == "EXPLICIT":
        name = "explicit_paddings"
    elif c.attr("padding_list", ()):  # how oneDNN's fusions keep a Pad that they absorbed
        name = "padding_list"
    else:
        return (None if mode == "SAME" else 0,) * spatial_rank
    ends = attr_sizes(c, name, 2 * (spatial_rank + 2))
    sums = pair_sums(ends)
    if sums[0] != 0 or sums[layout.channel_axis] != 0:
        c.fail("attr '{}' must not pad the batch or the channels, but is {}", name, list(ends), code=Code.INVALID_ATTR)
    return sums[layout.space(spatial_rank)]

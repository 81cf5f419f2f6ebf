"""Max and average pooling."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from shapelint.diagnostics import Code, Restriction
from shapelint.ops.common.attrs import check_length
from shapelint.ops.common.coverage import BOOLEANS, INDICES, REALS
from shapelint.ops.common.onednn import onednn_forms, with_workspace_outputs
from shapelint.ops.floats import reductions
from shapelint.ops.nn.layout import UNPACKED, Layout, layout_of
from shapelint.ops.nn.window import (
    SLIDING,
    Geometry,
    Padding,
    Slide,
    Window,
    are_moderate,
    assume_nothing_empty,
    padding_of,
    spatial_rank,
)
from shapelint.registry import Proof, Ranges, Results, checked, define, defines, derived
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import UNKNOWN, Dim, Shape, Truth, ValueRange, all_of, divides, eq, gt, ne


class Across(enum.Flag):
    """How an op's kernels can pool other axes than the spatial ones."""

    NOT_AT_ALL = 0
    ON_XLA = enum.auto()
    """XLA slides a window along any axis."""
    IN_GROUPS = enum.auto()
    """The CPU takes whole groups of channels from each single cell. It then ignores spatial strides."""


class Pool(NamedTuple):
    """A window that has a size and a stride for every axis."""

    layout: Layout
    rank: int
    """The number of spatial axes."""
    padding: Padding
    sizes: Sequence[Dim]
    strides: Sequence[Dim]

    def ranked(self, images: Input) -> Shape:
        return self.layout.ranked(images, self.rank)

    def moves_along(self, axis: int) -> bool:
        return ne(self.sizes[axis], 1) is True or ne(self.strides[axis], 1) is True

    @property
    def takes_groups(self) -> Truth:
        """Whether it has the form that `Across.IN_GROUPS` asks for."""
        axis, space = self.layout.channel_axis, self.layout.space(self.rank)
        if self.strides[axis] == 1:
            return False
        return all_of(eq(self.sizes[axis], self.strides[axis]), *[eq(size, 1) for size in self.sizes[space]])

    def result(self, c: InferenceContext, images: Shape, across: Across, *, must_fit: bool = True) -> Shape:
        positions = self._spatial_positions(c, images, must_fit)
        if self.moves_along(0):
            self._refuse(c, across, "across the batch")
            images = images.replaced(0, self._positions_along(c, 0, images[0]))
        channels, depth = self.layout.channels(images), self.sizes[self.layout.channel_axis]
        if depth == 1:
            return self.layout.like(c, images, positions, channels)
        takes_groups = Across.IN_GROUPS in across and self.takes_groups
        cells = images[self.layout.space(self.rank)]
        if takes_groups is True:
            self._check_whole_groups(c, channels, depth)
            positions = cells
        elif takes_groups is not False:
            positions = positions.relax(cells)
        elif isinstance(depth, int):
            self._refuse(c, across, "across channels in this way")
        return self.layout.like(c, images, positions, self._positions_along(c, self.layout.channel_axis, channels))

    def spatial_result(self, images: Shape) -> Shape:
        """The result of pooling in space alone, with SAME or VALID padding. This checks nothing."""
        space, padding = self.layout.space(self.rank), None if self.padding.mode == "SAME" else 0
        axes = zip(self.strides[space], images[space], self.sizes[space])
        counts = [Slide(stride, 1, padding).unchecked_positions(size, window) for stride, size, window in axes]
        return self.layout.images(images[0], Shape.of(counts), self.layout.channels(images))

    def _spatial_positions(self, c: InferenceContext, images: Shape, must_fit: bool) -> Shape:
        space = self.layout.space(self.rank)
        paddings = self.padding.per_axis(c, self.layout, self.rank)
        if self.padding.mode == "EXPLICIT":
            self._check_explicit_padding(c)
        slides = tuple([Slide(stride, 1, padding) for stride, padding in zip(self.strides[space], paddings)])
        return Window(self.layout, slides).positions(c, images, self.sizes[space], must_fit=must_fit)

    def _positions_along(self, c: InferenceContext, axis: int, size: Dim) -> Dim:
        """The number of window positions along the batch or the channel axis."""
        c.require(gt(self.strides[axis], 0), "'strides' must be positive, but is {}", list(self.strides))
        slide = Slide(self.strides[axis], 1, None if self.padding.mode == "SAME" else 0)
        return slide.positions(c, size, self.sizes[axis])

    def _check_explicit_padding(self, c: InferenceContext) -> None:
        ends = self.padding.explicit
        for size, widest in zip(self.sizes, map(max, ends[::2], ends[1::2])):
            message = "a padding of {} fills a whole window of {}"
            c.require(gt(size, widest), message, widest, size, code=Code.INVALID_ATTR)

    def _check_whole_groups(self, c: InferenceContext, channels: Dim, depth: Dim) -> None:
        message = "{} channels do not fill groups of {}"
        if not c.constrain(divides(depth, channels), message, channels, depth, restriction=Restriction.POOLED_AXES):
            c.error_under(Restriction.POOLED_AXES, message, channels, depth, code=Code.SHAPE_MISMATCH)

    def _refuse(self, c: InferenceContext, across: Across, what: str) -> None:
        """Report a form of pooling that no ordinary kernel has."""
        if Across.ON_XLA not in across:
            c.fail("the op cannot pool {}", what, code=Code.INVALID_ATTR)
        hint = f"'ksize' and 'strides' list their axes in the order {self.layout.name}"
        c.error_under(Restriction.POOLED_AXES, "only XLA can pool {}", what, code=Code.INVALID_ATTR, hint=hint)


def _per_axis(c: InferenceContext, name: str, given: Input | tuple[int, ...]) -> tuple[Dim, ...]:
    count = spatial_rank(c) + 2
    if not isinstance(given, Input):
        check_length(c, name, given, count)
        return given
    c.same(given.shape.size, count, f"the length of '{name}' and the number of axes")
    return given.value() or (UNKNOWN,) * count


def pool_of(
    c: InferenceContext,
    ksize: Input | tuple[int, ...],
    strides: Input | tuple[int, ...],
    layout: Layout = derived(layout_of),
    padding: Padding = derived(padding_of),
) -> Pool:
    """The V2 ops take their sizes and strides as inputs."""
    pool = Pool(layout, spatial_rank(c), padding, _per_axis(c, "ksize", ksize), _per_axis(c, "strides", strides))
    code = Code.INVALID_ARGUMENT if isinstance(ksize, Input) else Code.INVALID_ATTR
    for size in pool.sizes:
        c.require(gt(size, 0), "'ksize' must be positive, but is {}", list(pool.sizes), code=code)
    for stride in (pool.strides[0], *pool.strides[layout.space(pool.rank)]):
        c.require(gt(stride, 0), "'strides' must be positive, but is {}", list(pool.strides), code=code)
    return pool


def vector(c: InferenceContext, name: str, given: Input) -> Shape:
    return given.ranked(1)


# Proofs

POOL_ATTRS: dict[str, Coverage] = {
    **SLIDING,
    "T": REALS,
    "ksize": are_moderate,
    "data_format": UNPACKED,
    "explicit_paddings": are_moderate,
}


def _prove_window(c: InferenceContext, pool: Pool) -> None:
    """Prove the window's attrs. The shape rule has already refused the non-spatial windows that only XLA supports."""
    is_known = are_moderate([*pool.sizes, *pool.strides])
    c.prove(is_known, "its window's sizes and strides are not known to be small", concern=Concern.UNKNOWN_CONTENT)
    axis = pool.layout.channel_axis
    if pool.sizes[axis] == 1:
        c.prove(pool.strides[axis] == 1, "kernels differ on a stride across channels", concern=Concern.ATTR)
    else:
        is_plain = pool.padding.mode != "EXPLICIT" and not pool.layout.channels_first
        c.prove(is_plain, "only some kernels pool channels in this layout or with this padding", concern=Concern.ATTR)


def prove_pool(c: InferenceContext, results: Results, pool: Pool = derived(pool_of)) -> None:
    _prove_window(c, pool)
    assume_nothing_empty(c, results)


def _prove_forward(c: InferenceContext, results: Results, images: Input, /, pool: Pool = derived(pool_of)) -> None:
    """The kernels agree on empty images in the usual form of pooling. The importer refuses some that it can see."""
    _prove_window(c, pool)
    is_usual = pool.rank == 2 and pool.padding.mode != "EXPLICIT" and not pool.moves_along(pool.layout.channel_axis)
    if not is_usual or pool.layout.channels_first or pool.layout.channels(images.shape) == 0:
        assume_nothing_empty(c, results)


_BY_SHAPES = Proof(data="input value", covers=POOL_ATTRS, check=_prove_forward)


# The ops


def pooling(
    c: InferenceContext, images: Input, /, pool: Pool = derived(pool_of), *, across: Across = Across.NOT_AT_ALL
) -> list[Shape]:
    """The result of any op that pools its first input."""
    pool.padding.check_mode(c)
    return with_workspace_outputs(c, pool.result(c, pool.ranked(images), across))


_VOLUMETRIC = [Geometry.VOLUMETRIC]
define("AvgPool", partial(pooling, across=Across.ON_XLA), proof=_BY_SHAPES, floats=reductions.POOLED)
define("MaxPool", partial(pooling, across=Across.ON_XLA | Across.IN_GROUPS), proof=_BY_SHAPES, floats=reductions.POOLED)
define(
    "AvgPool3D MaxPool3D",
    partial(pooling, across=Across.ON_XLA),
    traits=_VOLUMETRIC,
    proof=_BY_SHAPES,
    floats=reductions.POOLED,
)
define(onednn_forms("AvgPool"), pooling)
define(onednn_forms("MaxPool"), partial(pooling, across=Across.IN_GROUPS))
define(onednn_forms("AvgPool3D MaxPool3D"), pooling, traits=_VOLUMETRIC)


@defines("MaxPoolV2", proof=_BY_SHAPES)
def max_pool_by_inputs(
    c: InferenceContext,
    images: Input,
    /,
    ksize: Shape = checked(vector),
    strides: Shape = checked(vector),
    pool: Pool = derived(pool_of),
) -> list[Shape]:
    return pooling(c, images, pool, across=Across.ON_XLA | Across.IN_GROUPS)


def result_with_argmax(c: InferenceContext, pool: Pool, images: Shape, *, must_fit: bool = True) -> Shape:
    """These kernels accept a window across a group of channels, and then keep every channel."""
    return pool.result(c, images, Across.IN_GROUPS, must_fit=must_fit).replaced(-1, images[-1])


def _argmax_range(c: InferenceContext, results: Results, images: Input, /, include_batch_in_index: bool) -> Ranges:
    """The positions count through one image, or through the whole batch."""
    addressed = images.shape if include_batch_in_index else images.shape[1:]
    return [None, ValueRange.between(0, addressed.size - 1)]


def prove_spatial_pool(c: InferenceContext, results: Results, pool: Pool = derived(pool_of)) -> None:
    c.prove(pool.sizes[-1] == 1, "the kernel does not pool channels", concern=Concern.ATTR)
    prove_pool(c, results, pool)


ARGMAX_ATTRS: dict[str, Coverage] = {
    **SLIDING,
    "T": REALS,
    "Targmax": INDICES,
    "ksize": are_moderate,
    "include_batch_in_index": BOOLEANS,
}


@defines(
    "MaxPoolWithArgmax", ranges=_argmax_range, proof=Proof(data="input", covers=ARGMAX_ATTRS, check=prove_spatial_pool)
)
def max_pool_with_argmax(c: InferenceContext, images: Input, /, pool: Pool = derived(pool_of)) -> Shape:
    return result_with_argmax(c, pool, pool.ranked(images))

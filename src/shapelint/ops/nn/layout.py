"""Data formats: where a batch of images keeps its channels."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from shapelint.diagnostics import Code, run_error
from shapelint.rules import InferenceContext, Input, RuleFailure
from shapelint.types import UNKNOWN, Dim, Shape, Truth, divides, eq, simpler

_NAMES = frozenset(["NHWC", "NCHW", "NDHWC", "NCDHW", "NCHW_VECT_C", "CHANNELS_FIRST", "CHANNELS_LAST"])
UNPACKED = _NAMES - {"NCHW_VECT_C"}
"""The formats that a proof may cover, if the check of the device says which of them the op's kernels take."""
_CHANNELS_DIFFER = "the channels of the input and of {} differ: {} against {}"


class Layout(NamedTuple):
    """A data format. Its methods take shapes of any rank, and of none."""

    name: str = "NHWC"

    @property
    def channels_first(self) -> bool:
        return self.name.startswith(("NC", "CHANNELS_FIRST"))

    @property
    def vectorized(self) -> bool:
        """Whether the channels come in packs, whose members lie along one more axis at the end."""
        return self.name == "NCHW_VECT_C"

    @property
    def channel_axis(self) -> int:
        return 1 if self.channels_first else -1

    def channels(self, images: Shape) -> Dim:
        return images[1] * images[-1] if self.vectorized else images[self.channel_axis]

    def space(self, spatial_rank: int) -> slice:
        """The spatial axes."""
        start = 2 if self.channels_first else 1
        return slice(start, start + spatial_rank)

    def ranked(self, images: Input, spatial_rank: int) -> Shape:
        """The shape of an input that must be a batch of images."""
        return images.ranked(spatial_rank + (3 if self.vectorized else 2))

    def images(self, batch: Dim, space: Shape, channels: Dim) -> Shape:
        return Shape(batch, channels, *space) if self.channels_first else Shape(batch, *space, channels)

    def like(self, c: InferenceContext, images: Shape, space: Shape, channels: Dim) -> Shape:
        """A batch as large as ``images``, and packed as it is."""
        if not self.vectorized:
            return self.images(images[0], space, channels)
        pack = images[-1]
        c.require(divides(pack, channels), "{} channels do not fill packs of {}", channels, pack)
        return Shape(*self.images(images[0], space, channels // pack if pack != 0 else UNKNOWN), pack)

    def fit_channels(
        self, c: InferenceContext, images: Shape, wanted: Dim, what: str, fits: Callable[[Dim, Dim], Truth] = eq
    ) -> None:
        """Check ``fits(wanted, channels)``, and suggest the other data format if that is the cure."""
        channels = self.channels(images)
        if c.constrain(fits(wanted, channels), _CHANNELS_DIFFER, what, channels, wanted):
            return
        hint = ""
        if not self.vectorized and images.rank != 1 and images[-1 if self.channels_first else 1] == wanted:
            where = "last" if self.channels_first else "first"
            hint = f"the shape {images} would fit with its channels {where}, but the data format is {self.name}"
        message = _CHANNELS_DIFFER.format(what, channels, wanted)
        raise RuleFailure(run_error(Code.SHAPE_MISMATCH, message, sizes=(channels, wanted), hint=hint))

    def per_channel(self, c: InferenceContext, images: Shape, *vectors: Input) -> tuple[Shape, Shape]:
        """Check that these inputs are vectors with an element for each channel. Gives ``images`` and such a vector."""
        channels = self.channels(images)
        for vector in vectors:
            (length,) = vector.ranked(1)
            self.fit_channels(c, images, length, f"'{vector.name}'")
            channels = simpler(channels, length)
            images = images.replaced(self.channel_axis, channels)
        return images, Shape(channels)


def layout_of(c: InferenceContext, data_format: str = "NHWC") -> Layout:
    message = "attr 'data_format' is '{}', which is no data format"
    c.require(data_format in _NAMES, message, data_format, code=Code.INVALID_ATTR)
    return Layout(data_format)

"""What a contract says of one input."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attrs import field, frozen

from shapelint.diagnostics.plain import plain_dim, plain_key, plain_type
from shapelint.types import DType, Shape, TensorType
from shapelint.types.limits import Key, Range


@frozen
class Values:
    """What the elements of an input or a feature may be. A part that is ``None`` sets no limit."""

    range: Range | None = field(default=None, kw_only=True)
    """The least and the greatest, and never NaN. An open end is `UNKNOWN`."""
    ranges: tuple[Range, ...] | None = field(default=None, kw_only=True)
    """In place of ``range``, one for each position along the last axis."""
    vocabulary: frozenset[Key] | None = field(default=None, kw_only=True)
    """The only values that an element may have."""

    def _plain_values(self) -> dict[str, Any]:
        entry: dict[str, Any] = {}
        if self.range:
            entry["range"] = _plain_range(self.range)
        if self.ranges:
            entry["ranges"] = list(map(_plain_range, self.ranges))
        if self.vocabulary is not None:
            entry["vocabulary"] = {"size": len(self.vocabulary), "keys": list(map(plain_key, sorted(self.vocabulary)))}
        return entry


def _plain_range(ends: Range) -> list[float | str | None]:
    return [end if isinstance(end, float) else plain_dim(end) for end in ends]


@frozen
class Feature(Values):
    """What a serialized ``tf.Example`` is parsed for, under one key."""

    dtype: DType
    shape: Shape
    """The shape in one example. An unknown first size means any length."""
    required: bool

    def to_dict(self) -> dict[str, Any]:
        return {**plain_type(TensorType(self.dtype, self.shape)), "required": self.required, **self._plain_values()}


@frozen
class ContractInput(Values):
    dtype: DType | None
    shape: Shape
    features: Mapping[str, Feature] | None = field(default=None, kw_only=True)
    optional: bool = field(default=False, kw_only=True)
    """Whether it has a default, so that a request may leave it out."""

    def to_dict(self) -> dict[str, Any]:
        entry = plain_type(TensorType(self.dtype, self.shape)) | self._plain_values()
        if self.features is not None:
            entry["features"] = {key: feature.to_dict() for key, feature in self.features.items()}
        if self.optional:
            entry["optional"] = True
        return entry

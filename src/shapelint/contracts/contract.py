"""A contract, as data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attrs import asdict, frozen

from shapelint.diagnostics.plain import plain_dim, plain_type
from shapelint.types import Dim, DType, Shape, TensorType


@frozen
class Feature:
    """What a serialized ``tf.Example`` is parsed for, under one key."""

    dtype: DType
    shape: Shape
    """Of one example. A first size that is unknown may be any."""
    required: bool

    def to_dict(self) -> dict[str, Any]:
        return {**plain_type(TensorType(self.dtype, self.shape)), "required": self.required}


@frozen
class ContractInput:
    dtype: DType | None
    shape: Shape
    range: tuple[Dim, Dim] | None = None
    """The least and the greatest value that an integer input may hold. An open end is `UNKNOWN`."""
    features: Mapping[str, Feature] | None = None
    optional: bool = False
    """Whether it has a default, so that a request may leave it out."""

    def to_dict(self) -> dict[str, Any]:
        entry = plain_type(TensorType(self.dtype, self.shape))
        if self.range:
            entry["range"] = list(map(plain_dim, self.range))
        if self.features is not None:
            entry["features"] = {key: feature.to_dict() for key, feature in self.features.items()}
        if self.optional:
            entry["optional"] = True
        return entry


@frozen
class Unproved:
    """A node whose success does not follow from the rest of the contract."""

    node: str | None
    """``None`` for a fault of the model as a whole."""
    function: str | None
    reason: str


@frozen
class Contract:
    """If a request fits ``inputs`` and meets ``conditions``, the run succeeds unless it stops at an unproved node.

    The outputs then have these shapes. Every name stands for a size of 1 or more.
    """

    inputs: Mapping[str, ContractInput]
    outputs: Mapping[str, TensorType]
    conditions: tuple[str, ...]
    """Python expressions over the names of the inputs' sizes."""
    unproved: tuple[Unproved, ...]
    runtime: str = "tensorflow"
    """The one runtime that it holds for."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "runtime": self.runtime,
            "inputs": {name: each.to_dict() for name, each in self.inputs.items()},
            "outputs": {name: plain_type(tensor) for name, tensor in self.outputs.items()},
            "conditions": list(self.conditions),
            "unproved": [asdict(each) for each in self.unproved],
        }

"""Sharing one result among the nodes that have the same op, attrs and input types."""

from __future__ import annotations

from collections.abc import Iterable

from shapelint.refiner.results import NodeResult
from shapelint.types import TensorType

MemoKey = tuple[object, ...]
"""An op, then the identity of each of its interned input types. That is much cheaper to hash than the types are."""


class Memo:
    def __init__(self) -> None:
        self.results: dict[MemoKey, NodeResult] = {}
        self._types: dict[object, TensorType] = {}

    def intern(self, tensors: Iterable[TensorType]) -> tuple[TensorType, ...]:
        """The one object for each of these types. The memo keeps it alive, so its identity is never reused."""
        types = self._types
        return tuple([types.setdefault(_with_signs(each) if each.value else each, each) for each in tensors])


def _with_signs(tensor: TensorType) -> object:
    """A key that tells -0.0 from 0.0, which compare equal."""
    is_float = tensor.dtype is not None and tensor.dtype.kind == "float"
    return (tensor, repr(tensor.value)) if is_float else tensor

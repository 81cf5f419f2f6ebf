"""Sharing one result among the nodes that have the same op, attrs and input types."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from shapelint.refiner.results import NodeResult
from shapelint.types import TensorType

MemoKey = tuple[object, ...]
"""An op, then the identity of each of its interned input types. That is much cheaper to hash than the types are."""


class Memo:
    def __init__(self) -> None:
        self.results: dict[MemoKey, NodeResult] = {}
        self._types: dict[object, TensorType] = {}
        self._identities: set[int] = set()

    @property
    def types(self) -> Collection[TensorType]:
        return self._types.values()

    def has_interned(self, tensors: Iterable[TensorType]) -> bool:
        return self._identities.issuperset(map(id, tensors))

    def intern(self, tensors: Iterable[TensorType]) -> tuple[TensorType, ...]:
        """The one object for each of these types. The memo keeps it alive, so its identity is never reused."""
        types = self._types
        interned = tuple([types.setdefault(_with_signs(each) if each.value else each, each) for each in tensors])
        self._identities.update(map(id, interned))
        return interned


def _with_signs(tensor: TensorType) -> object:
    """A key that tells -0.0 from 0.0, which compare equal."""
    has_zero = tensor.dtype is not None and tensor.dtype.kind == "float" and 0 in (tensor.value or ())
    return (tensor, repr(tensor.value)) if has_zero else tensor

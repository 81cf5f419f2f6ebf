"""Sharing one result among the nodes that have the same op, attrs and input types."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from shapelint.refiner.results import NodeResult
from shapelint.rules import BoundOp
from shapelint.types import TensorType

MemoKey = tuple[object, ...]
"""An op, then the identity of each of its interned input types. That is much cheaper to hash than the types are."""


def key_of(op: BoundOp, inputs: Iterable[TensorType]) -> MemoKey:
    return (op, *map(id, inputs))


class Memo:
    def __init__(self) -> None:
        self.results: dict[MemoKey, NodeResult] = {}
        """Each result holds its input types, so no identity in its key is ever reused."""
        self._types: dict[object, TensorType] = {}
        self._identities: set[int] = set()

    @property
    def types(self) -> Collection[TensorType]:
        return self._types.values()

    def intern(self, tensors: Iterable[TensorType]) -> tuple[TensorType, ...]:
        """The one object for each of these types. The memo keeps it alive, so its identity is never reused."""
        identities, interned = self._identities, []
        for tensor in tensors:
            if id(tensor) not in identities:
                has_zero = tensor.value and 0 in tensor.value
                tensor = self._types.setdefault(_with_signs(tensor) if has_zero else tensor, tensor)
                identities.add(id(tensor))
            interned.append(tensor)
        return tuple(interned)


def _with_signs(tensor: TensorType) -> object:
    """A key that tells -0.0 from 0.0, which compare equal."""
    is_float = tensor.dtype is not None and tensor.dtype.kind == "float"
    return (tensor, repr(tensor.value)) if is_float else tensor

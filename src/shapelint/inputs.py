"""Matching the tensors that a user names to a model's own."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from shapelint.errors import UsageError
from shapelint.graph import Model, split_tensor_name
from shapelint.refiner import Feed
from shapelint.refiner.symbols import is_valid_name
from shapelint.types import MAX_INT, UNKNOWN, UNKNOWN_SHAPE, Dim, Expr, Shape, symbol

ShapeSpec: TypeAlias = Iterable[int | str | Expr | None] | None
"""A shape as a user writes it: numbers, names of sizes, and ``None`` for what the graph should decide."""


def to_shape(spec: ShapeSpec) -> Shape:
    if spec is None or isinstance(spec, Shape):
        return UNKNOWN_SHAPE if spec is None else spec
    if isinstance(spec, str | bytes) or not isinstance(spec, Iterable):
        raise UsageError(f"a shape is a list of numbers, names and None, not {spec!r}")
    return Shape.of(map(_to_dim, spec))


def _to_dim(spec: Any) -> Dim:
    if isinstance(spec, str):
        if not is_valid_name(spec):
            raise UsageError(f"{spec!r} cannot name a size: use an identifier such as 'batch'")
        return symbol(spec)
    if spec is None or isinstance(spec, Expr):
        return UNKNOWN if spec is None else spec
    if isinstance(spec, bool) or not hasattr(spec, "__index__") or not -1 <= (size := operator.index(spec)) <= MAX_INT:
        raise UsageError(f"{spec!r} is not a size")
    return UNKNOWN if size == -1 else size


def resolve_feeds(model: Model, inputs: Mapping[str, ShapeSpec]) -> list[Feed]:
    return [
        Feed(*split_tensor_name(tensor), to_shape(spec))
        for name, spec in inputs.items()
        for tensor in _find(model, name, "inputs")
    ]


def resolve_outputs(model: Model, outputs: Sequence[str]) -> list[str]:
    """The nodes that compute ``outputs``."""
    return [split_tensor_name(tensor)[0] for name in outputs for tensor in _find(model, name, "outputs")]


def _find(model: Model, name: str, side: str) -> list[str]:
    """The tensors that ``name`` stands for: its own, or else those that have that name in signatures."""
    nodes = {node.name for node in model.graph.nodes}
    if split_tensor_name(name)[0] in nodes:
        return [name]
    sides = [getattr(signature, side) for signature in model.meta.signature_def.values()]
    found = [entries[name].name for entries in sides if name in entries]
    if found := [tensor for tensor in dict.fromkeys(found) if split_tensor_name(tensor)[0] in nodes]:
        return found
    raise UsageError(f"the graph has no {side[:-1]} called '{name}'")

"""The terms in which a node is compared with those that were tried: its dtypes, attrs, ranks, signs and empty tensors.

A feature is a phrase, such as "'x' of rank 4", so the recording and a message can both use it as it is.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from shapelint.registry import OpDef
from shapelint.types import UNKNOWN, DType, Expr, TensorType, bounds, range_of

DATA_TYPES = frozenset(["T", "SrcT", "Tparams", "dtype"])
"""The attrs that give the dtype of what an op computes with, as against its axes, sizes and indices."""
EMPTY = "an empty"
_SIGNS = {
    "below -1": (-float("inf"), -2),
    "of -1": (-1, -1),
    "of 0": (0, 0),
    "of 1": (1, 1),
    "above 1": (2, float("inf")),
}
_OF_STRUCTURE = frozenset(["equation"])
"""Attrs with too many values to record. The departures classify their values instead."""


class NodeView(NamedTuple):
    """A node of a model, or one that the recording tries."""

    op: OpDef
    attrs: Mapping[str, Any]
    """With the defaults."""
    stated: Collection[str]
    """The attrs that the node itself gives. TF.js has its own defaults for the others, or none."""
    inputs: Mapping[str, tuple[TensorType, ...]]
    outputs: tuple[TensorType, ...]
    reads_later_outputs: bool
    """Whether any output but the first is used."""

    def input(self, name: str) -> TensorType:
        return self.inputs[name][0]


class Features(NamedTuple):
    certain: frozenset[str]
    possible: frozenset[str]
    """The features that it may have in some run, including the certain ones."""


_Phrase = tuple[str, bool]
"""A phrase, and whether it is certain."""


def features_of(node: NodeView) -> Features:
    found = [*_of_attrs(node), *_of_inputs(node), *_emptiness("result", node.outputs)]
    if node.reads_later_outputs:
        found.append(("more than its first output in use", True))
    certain = frozenset(phrase for phrase, is_certain in found if is_certain)
    return Features(certain, frozenset(phrase for phrase, _ in found))


def _of_attrs(node: NodeView) -> Iterator[_Phrase]:
    for attr in node.op.attrs:
        value = node.attrs[attr.name]
        if attr.name not in node.stated:
            yield f"'{attr.name}' left out", True
        if attr.name not in _OF_STRUCTURE:
            yield from ((phrase, True) for phrase in _of_value(attr.name, attr.type, value, attr.default))


def _of_value(name: str, kind: str, value: Any, default: Any) -> Iterator[str]:
    match kind:
        case "int":
            yield from (f"'{name}' {sign}" for sign in _signs(value, value))
        case "float":
            yield f"'{name}' at its default" if value == default else f"another '{name}'"
        case "list(int)":
            for index, item in enumerate(value):
                yield from _of_value(f"{name}[{index}]", "int", item, None)
        case "list(type)":
            yield from (f"{dtype} in '{name}'" for dtype in value)
        case "list(string)":
            yield f"{name}={list(value)}"
        case "type" | "bool":
            yield f"{name}={value}"
        case "string":
            yield f"{name}={value!r}"


def _of_inputs(node: NodeView) -> Iterator[_Phrase]:
    for arg in node.op.inputs:
        tensors = node.inputs[arg.name]
        yield from _emptiness(f"'{arg.name}'", tensors)
        for tensor in tensors:
            rank = tensor.shape.rank
            yield f"'{arg.name}' of {'unknown rank' if rank is None else f'rank {rank}'}", True
            if arg.type_attr not in DATA_TYPES and isinstance(tensor.dtype, DType) and tensor.dtype.is_integer:
                yield from _of_indices(arg.name, tensor)


def _of_indices(name: str, tensor: TensorType) -> Iterator[_Phrase]:
    """Integers other than an op's data are axes, sizes or indices, whose signs mean something."""
    if tensor.value is None:
        extent = range_of(tensor)
        intervals = [(_bounds(extent.low)[0], _bounds(extent.high)[1])] if tensor.shape.size != 0 else []
    else:
        intervals = [_bounds(element) for element in set(tensor.value)]
    for low, high in intervals:
        signs = _signs(low, high)
        yield from ((f"an element {sign} in '{name}'", len(signs) == 1) for sign in signs)


def _bounds(number: object) -> tuple[float, float]:
    return bounds(number) if isinstance(number, int | Expr) and number is not UNKNOWN else (-float("inf"), float("inf"))


def _signs(low: float, high: float) -> list[str]:
    return [sign for sign, (least, most) in _SIGNS.items() if least <= high and low <= most]


def _emptiness(name: str, tensors: tuple[TensorType, ...]) -> Iterator[_Phrase]:
    for tensor in tensors:
        if tensor.shape.rank is None or any(bounds(size)[0] < 1 for size in tensor.shape):
            yield f"{EMPTY} {name}", tensor.shape.size == 0

"""Naming a live Keras model's inputs and outputs as its export does, so that the two can be compared.

Each way of saving makes up its own names for what the user left unnamed. A name that the user chose is never replaced.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from shapelint.graph.signatures import DEFAULT

_EXPORT_KEYS = (DEFAULT, "serve")
_MADE_UP = r"(keras_tensor|input_layer|inputs?|args|\w+_input)(_\d+)*"
_NUMBERED = r"output_\d+"


class ExportNames(NamedTuple):
    """Those of the signatures that Keras gave to an export, and of their inputs and outputs."""

    keys: Collection[str] = (DEFAULT,)
    inputs: Mapping[str, str | None] = MappingProxyType({})
    """With their dtypes, which a subclassed model does not remember."""
    outputs: Collection[str] = ()

    @property
    def signature_keys(self) -> list[str]:
        return [key for key in _EXPORT_KEYS if key in self.keys] or [DEFAULT]

    def of_inputs(self, names: Sequence[str], aliases: Sequence[str] | None) -> list[str]:
        """``aliases`` are the names of the model's input tensors. A subclassed model has none, and names nothing."""
        if aliases:
            names = [
                name if name in self.inputs or alias not in self.inputs else alias
                for name, alias in zip(names, aliases)
            ]
        unnamed = [name for name in names if name not in self.inputs and (not aliases or is_made_up(name))]
        free = _in_order([name for name in self.inputs if name not in names and is_made_up(name)])
        renamed = dict(zip(unnamed, free))
        return [renamed.get(name, name) for name in names]

    def of_outputs(self, names: Sequence[str]) -> list[str]:
        """For outputs that are no dict. An export numbers them, from 0 or from 1."""
        if not self.outputs or not all(re.fullmatch(_NUMBERED, name) for name in self.outputs):
            return list(names)
        first = 0 if "output_0" in self.outputs else 1
        return [f"output_{first + position}" for position in range(len(names))]


class NamedLike(NamedTuple):
    """A Keras model, as a source whose names are those of its export."""

    model: Any
    names: ExportNames


def is_made_up(name: str) -> bool:
    return re.fullmatch(_MADE_UP, name) is not None


def _in_order(names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])

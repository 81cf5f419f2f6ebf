"""What a check is given, and what it gives."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from shapelint.diagnostics import Fault
from shapelint.graph import Model, Node
from shapelint.options import Options
from shapelint.refiner import Inference, Site


class Subject(NamedTuple):
    """A model whose types have been inferred."""

    model: Model
    inference: Inference
    options: Options
    needed: set[str] | None
    """The top-level nodes that the requested outputs need; ``None`` for the whole graph."""
    borrowed_ops: frozenset[str] = frozenset()
    """The ops whose signatures come from the model itself or from an old release, not from the registry."""


class Finding(NamedTuple):
    """A fault in its place."""

    fault: Fault
    node: Node | str | None = None
    """A node, a signature's key, or ``None`` for the graph or function as a whole."""
    function: str | None = None
    site: Site | None = None
    """How the node was reached, for a fault that depends on its input types."""


def listed(names: Iterable[str], limit: int = 3) -> str:
    """``'a', 'b' and 'c'``, or past the limit, ``'a', 'b', 'c' and 9 more``."""
    quoted = [f"'{name}'" for name in dict.fromkeys(names)]
    if len(quoted) > limit:
        quoted[limit:] = [f"{len(quoted) - limit} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))

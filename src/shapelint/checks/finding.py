"""What a check is given, and what it gives."""

from __future__ import annotations

from typing import NamedTuple

from shapelint.checks.options import Options
from shapelint.diagnostics import Diagnostic
from shapelint.graph import Model, Node
from shapelint.refiner import Inference, NodeInstance


class CheckContext(NamedTuple):
    """A model whose types have been inferred."""

    model: Model
    inference: Inference
    options: Options
    needed: set[str] | None
    """The top-level nodes that the requested outputs need; ``None`` for the whole graph."""
    borrowed_ops: frozenset[str] = frozenset()
    """The ops whose signatures come from the model itself or from an old release, not from the registry."""

    def needs(self, instance: NodeInstance) -> bool:
        """Whether the requested outputs depend on ``instance``."""
        if self.needed is None:
            return True
        outermost = instance.outermost
        return outermost.specialization is self.inference.main and outermost.node.name in self.needed


class Finding(NamedTuple):
    """A diagnostic, with what the report needs to place it and to trace its cause."""

    diagnostic: Diagnostic
    node: Node | str | None = None
    """A node, a signature's key, or ``None`` for the graph or function as a whole."""
    function: str | None = None
    instance: NodeInstance | None = None
    """How the node was reached, for a fault that depends on its input types."""

    @classmethod
    def at(cls, instance: NodeInstance, diagnostic: Diagnostic) -> Finding:
        return cls(diagnostic, instance.node.definition, instance.function_name, instance)

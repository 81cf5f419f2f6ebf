"""What a check is given, what it gives, and the target that it is for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Set
from typing import NamedTuple, TypeAlias

from shapelint.checks.loaders import Loader
from shapelint.checks.options import Options
from shapelint.diagnostics import Diagnostic, Restriction
from shapelint.graph import Model, Node
from shapelint.refiner import Inference, NodeInstance
from shapelint.rules import BoundOp, Constraint


class CheckContext(NamedTuple):
    """A model whose types have been inferred."""

    model: Model
    inference: Inference
    options: Options
    target: Target
    needed: Set[str] | None
    """The top-level nodes that the requested outputs need; ``None`` for the whole graph."""
    borrowed_ops: frozenset[str] = frozenset()
    """The ops whose signatures come from the model itself or from an old release, not from the registry."""
    proved_signature: str | None = None
    """While a contract is worked out, its key. Findings about other signatures are of no use then."""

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
    duplicates: tuple[Finding, ...] = ()
    """The findings at other nodes that this one is reported for. Another signature may run only those."""

    @classmethod
    def at(cls, instance: NodeInstance, diagnostic: Diagnostic) -> Finding:
        return cls(diagnostic, instance.node.definition, instance.function_name, instance)


Check: TypeAlias = Callable[[CheckContext], Iterable[Finding]]


class Target(ABC):
    """A runtime that a model is meant for. It says what is legal there, and a contract proves no more than that."""

    name: str
    """As ``--runtime`` and a contract spell it."""
    loader: Loader
    checks: tuple[Check, ...] = ()
    """What it asks of a model beyond legal nodes, and beyond what every runtime asks."""

    @abstractmethod
    def illegal_nodes(self, context: CheckContext) -> Iterable[Finding]:
        """The nodes that it cannot run. They are reported, and are unproved whatever their severity."""

    def passes_over(self, op: BoundOp) -> str | None:
        """Why nothing is said of whether an op suits the target, if that is so."""
        return None

    @abstractmethod
    def unknown_nodes(self, context: CheckContext) -> Iterable[Finding]:
        """The other nodes that it does not vouch for. They are unproved, for the reason given, and not reported."""

    def diverging_nodes(self, context: CheckContext) -> Iterable[Finding]:
        """The nodes whose results here are not TensorFlow's. A contract states no shape that follows from one."""
        return ()

    def constraints(self, context: CheckContext) -> Iterable[tuple[NodeInstance, Constraint]]:
        """What a contract must see to at some nodes here, beyond what their ops' rules ask."""
        return ()

    def links(self, op: str, options: Options) -> bool:
        """Whether it comes with a custom op."""
        return False

    def lifts(self, restriction: Restriction, instance: NodeInstance, context: CheckContext) -> bool:
        """Whether the kernel that runs a node here does without one of the checks of TensorFlow's CPU kernels."""
        return False

    def tolerates(self, diagnostic: Diagnostic, instance: NodeInstance, context: CheckContext) -> bool:
        """Whether a run goes on here in spite of a fault, which is then only a warning."""
        return diagnostic.restriction is not None and self.lifts(diagnostic.restriction, instance, context)

    def importer(self, inference: Inference) -> Callable[[NodeInstance], Diagnostic | None]:
        """Tells why loading refuses a faulty node, even if its kernel would not or it never runs."""
        return lambda instance: None

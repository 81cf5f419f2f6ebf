"""A program as XLA sees it."""

from __future__ import annotations

from typing import NamedTuple

from shapelint.checks import Finding
from shapelint.diagnostics import Diagnostic, Severity
from shapelint.refiner import NodeInstance, Reach
from shapelint.registry import Trait
from shapelint.targets.xla.binding_times import BindingTime, RunTimeCause
from shapelint.types import UNKNOWN, Dim, Expr, Shape, Symbol, TensorType, ge, is_data_dependent, ne, substitute, symbol

LOOPS = frozenset(["StatelessWhile", "While", "XlaWhile"])
CONDITIONALS = frozenset(["If", "StatelessIf", "XlaIf"])
SWITCHES = frozenset(["Case", "StatelessCase"])


class CompiledNode(NamedTuple):
    instance: NodeInstance
    """The node with the types that XLA knows. Its reach says how sure XLA is to compile it, not to run it."""
    inputs: tuple[BindingTime, ...]
    body_results: tuple[tuple[TensorType, ...], ...] = ()
    """What a loop's body returns, or each branch of a conditional."""

    @property
    def is_conditional(self) -> bool:
        """Whether it is in a branch or a loop."""
        caller = self.instance.caller
        while caller and Trait.INLINED in caller.node.op.traits:
            caller = caller.caller
        return caller is not None

    def finding(self, diagnostic: Diagnostic) -> Finding:
        is_certain = self.instance.reach < Reach.MAYBE
        return Finding.at(self.instance, diagnostic if is_certain else diagnostic.with_severity(Severity.WARNING))


class Cluster(NamedTuple):
    """What XLA compiles as one program."""

    launch: NodeInstance | None
    """The node that asks for it to be compiled; ``None`` if all of the graph is."""
    nodes: list[CompiledNode]
    folded: list[CompiledNode]
    """The nodes that TensorFlow may constant-fold first. It does not always, so a proof cannot rely on that."""
    padded_sizes: dict[Symbol, RunTimeCause]
    """The dynamic sizes from conditionals and slices. Each comes after the sizes that it depends on."""


def ranks_differ(a: Shape, b: Shape) -> bool:
    return a.rank is not None and b.rank is not None and a.rank != b.rank


def sizes_differ(a: Shape, b: Shape) -> bool:
    return a.rank is not None and b.rank is not None and any(map(size_differs, a, b))


def size_differs(a: Dim, b: Dim) -> bool:
    """Whether two sizes differ for all inputs that are not empty. Of one that depends on data, XLA compares a bound."""
    symbols = {name for size in (a, b) if isinstance(size, Expr) for name in size.symbols}
    if a is UNKNOWN or b is UNKNOWN or any(map(is_data_dependent, symbols)):
        return False
    return ne(_for_positive_sizes(a), _for_positive_sizes(b)) is True


def is_never_empty(size: Dim) -> bool:
    """Whether a size is at least 1 for all inputs that are not empty."""
    return ge(_for_positive_sizes(size), 1) is True


def _for_positive_sizes(size: Dim) -> Dim:
    return substitute(size, {name: symbol(name) + 1 for name in Shape(size).symbols})

"""A program as XLA sees it."""

from __future__ import annotations

from typing import NamedTuple

from shapelint.checks import Finding
from shapelint.diagnostics import Diagnostic, Severity
from shapelint.refiner import NodeInstance, Reach
from shapelint.registry import Trait
from shapelint.targets.xla.binding_times import BindingTime, Cause
from shapelint.types import UNKNOWN, Dim, Expr, Shape, Symbol, TensorType, is_data_dependent, ne, substitute, symbol

LOOPS = frozenset(["StatelessWhile", "While", "XlaWhile"])
CONDITIONALS = frozenset(["If", "StatelessIf", "XlaIf"])
SWITCHES = frozenset(["Case", "StatelessCase"])


class CompiledNode(NamedTuple):
    instance: NodeInstance
    """Its types are those that XLA knows. Its reach is how sure XLA is to compile it, whether or not it runs."""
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
    """Those that TensorFlow may replace by constants first. It does not always, so a proof cannot count on it."""
    padded_sizes: dict[Symbol, Cause]
    """The sizes that a conditional or a slice leaves to the run, each after those that its cause names."""


def ranks_differ(a: Shape, b: Shape) -> bool:
    return a.rank is not None and b.rank is not None and a.rank != b.rank


def sizes_differ(a: Shape, b: Shape) -> bool:
    return a.rank is not None and b.rank is not None and any(map(size_differs, a, b))


def size_differs(a: Dim, b: Dim) -> bool:
    """Whether two sizes differ for all inputs that are not empty. Of one that depends on data, XLA compares a bound."""
    symbols = {name for size in (a, b) if isinstance(size, Expr) for name in size.symbols}
    if a is UNKNOWN or b is UNKNOWN or any(map(is_data_dependent, symbols)):
        return False
    positive: dict[str, Dim] = {name: symbol(name) + 1 for name in symbols}
    return ne(substitute(a, positive), substitute(b, positive)) is True

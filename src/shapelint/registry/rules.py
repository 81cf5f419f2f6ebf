"""Shape functions, and the table that shapelint's own register in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias, TypeVar

from shapelint.errors import DeclarationError
from shapelint.registry.catalogue import DATA
from shapelint.types import Handle, Shape, TensorType

Output: TypeAlias = Shape | TensorType | Handle
"""One output of a shape function. A `Handle` stands for the scalar that holds it; dtypes come from the declaration."""
Outputs: TypeAlias = Output | Sequence[Output] | None
"""One `Output` for each of the op's, or a single one that describes them all. ``None`` says nothing of any."""
ShapeFunction: TypeAlias = Callable[[Any], Outputs]
F = TypeVar("F", bound=ShapeFunction)


class Rule(NamedTuple):
    function: ShapeFunction | None
    """``None`` for an op whose outputs cannot be known from the graph."""


class RuleTable(dict[str, Rule]):
    def shape_fn(self, *ops: str) -> Callable[[F], F]:
        """A decorator that makes a function the shape function of ``ops``."""

        def register(function: F) -> F:
            self._add(ops, Rule(function))
            return function

        return register

    def opaque(self, *ops: str) -> None:
        """Declare that the shapes of what ``ops`` give cannot be known. Recorded shapes are believed for these."""
        self._add(ops, Rule(None))

    def _add(self, ops: Sequence[str], rule: Rule) -> None:
        if not ops or not all(isinstance(op, str) for op in ops):
            raise DeclarationError('a shape function needs the names of its ops, as in @shape_fn("MyOp")')
        for op in ops:
            if op in self:
                raise DeclarationError(f"op {op} already has a shape function")
            self[op] = rule


BUILT_IN = RuleTable()
shape_fn = BUILT_IN.shape_fn
opaque = BUILT_IN.opaque

INDEX = DATA / "rule_modules.tsv"
"""A line for each module of shape functions: its name, then its ops. ``tools/index_rules.py`` writes it."""


def built_in(op: str) -> Rule | None:
    """shapelint's own rule for an op. An index that is out of date only costs time."""
    if op not in BUILT_IN and op in _modules_by_op():
        with suppress(ModuleNotFoundError):
            import_module(_modules_by_op()[op])
    if op not in BUILT_IN:
        load_all()
    return BUILT_IN.get(op)


@cache
def _modules_by_op() -> dict[str, str]:
    rows = (line.split() for line in INDEX.read_text("utf-8").splitlines())
    return {op: module for module, *ops in rows for op in ops}


def rule_modules() -> list[str]:
    from pkgutil import walk_packages

    package = import_module("shapelint.ops")
    return [module.name for module in walk_packages(package.__path__, f"{package.__name__}.")]


@cache
def load_all() -> None:
    for module in rule_modules():
        import_module(module)

"""The ops that an analysis knows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from attrs import evolve

from shapelint.errors import DeclarationError
from shapelint.registry import catalogue
from shapelint.registry.builder import OpBuilder
from shapelint.registry.built_in import built_in
from shapelint.registry.definition import Definition, Names, Outputs, Parts, Resolver, Results
from shapelint.registry.op_def import OpDef
from shapelint.registry.parameters import Rule
from shapelint.types import Dim, Shape

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Rule = TypeVar("_Rule", bound=Rule)
_ShapeFunction = TypeVar("_ShapeFunction", bound=Callable[[Any], Outputs])
_CostFunction = TypeVar("_CostFunction", bound=Callable[[Any, Results], Dim | Shape])


class Registry:
    """TensorFlow's ops with shapelint's definitions, and any that are added. Registries share nothing."""

    def __init__(self) -> None:
        self._declared: dict[str, OpBuilder | OpDef] = {}
        self._offered: set[str] = set()
        self._defined: dict[str, Definition] = {}
        self._costs: dict[str, Rule] = {}

    def op(self, name: str) -> OpBuilder:
        """Begin the declaration of a custom op."""
        if name in self and name not in self._offered:
            raise DeclarationError(f"op {name} is already declared")
        self._offered.discard(name)
        builder = self._declared[name] = OpBuilder(name)
        return builder

    def defines(self, *ops: str, **parts: Unpack[Parts]) -> Callable[[_Rule], _Rule]:
        """A decorator that makes a function the shape rule of ``ops``, and ``parts`` the rest of their definition.

        The names in them are resolved at once if the ops are declared, and otherwise when the registry is used.
        """
        _check_op_names(ops, "definition", "defines")

        def register(shape: _Rule) -> _Rule:
            definition = Definition(shape, **parts)
            declared = {name: Names.of(op) for name in ops if (op := self.lookup(name))}
            resolver = Resolver()
            resolver.resolve(definition, declared)
            if len(declared) == len(ops):
                resolver.finish()
            self.add_definition(ops, definition)
            return shape

        return register

    def shape_fn(self, *ops: str) -> Callable[[_ShapeFunction], _ShapeFunction]:
        """A decorator that makes a function of the context alone the shape rule of ``ops``."""
        _check_op_names(ops, "shape function", "shape_fn")

        def register(function: _ShapeFunction) -> _ShapeFunction:
            self.add_definition(ops, Definition(_without_parameters(function)))
            return function

        return register

    def cost_fn(self, *ops: str) -> Callable[[_CostFunction], _CostFunction]:
        """A decorator that makes a function count the multiply-adds of ``ops``, in place of any other."""
        _check_op_names(ops, "cost function", "cost_fn")

        def register(function: _CostFunction) -> _CostFunction:
            self._costs.update(dict.fromkeys(ops, _without_parameters(function)))
            return function

        return register

    def add_definition(self, ops: Sequence[str], definition: Definition) -> None:
        for op in ops:
            if op in self._defined:
                raise DeclarationError(f"op {op} already has a shape function")
            self._defined[op] = definition

    def adopt(self, op: str, other: Registry) -> None:
        """Take over what was added to ``other`` for ``op``, as far as nothing was added here."""
        if op in other._defined:
            self._defined.setdefault(op, other._defined[op])
        if op in other._costs:
            self._costs.setdefault(op, other._costs[op])

    def undeclared(self) -> list[str]:
        """The ops that have been given a shape rule, and no declaration."""
        return [op for op in self._defined if op not in self]

    def check_names(self) -> None:
        """Raise if a definition names an input or an attr that its ops do not declare."""
        resolver = Resolver()
        for name, definition in self._defined.items():
            if op := self.lookup(name):
                resolver.resolve(definition, {name: Names.of(op)})
        resolver.finish()

    def offer(self, op: OpDef) -> None:
        """Add an op that no other declaration has the name of, and that a later call of `op` may replace."""
        if op.name not in self or op.name in self._offered:
            self._declared[op.name] = op
            self._offered.add(op.name)

    def __contains__(self, name: str) -> bool:
        return name in self._declared or name in catalogue.lines()

    def names(self) -> list[str]:
        return sorted({*self._declared, *catalogue.lines()})

    def lookup(self, name: str) -> OpDef | None:
        declared = self._declared.get(name) or catalogue.lookup(name)
        return declared.build() if isinstance(declared, OpBuilder) else declared

    def definition(self, name: str) -> Definition | None:
        """An op of TensorFlow's that is defined anew stays what it is, and so keeps its traits and its cost."""
        own = self._defined.get(name)
        if own is None:
            return built_in(name)
        if name not in catalogue.lines() or (replaced := built_in(name)) is None:
            return own
        return evolve(own, traits=own.traits or replaced.traits, cost=own.cost or replaced.cost)

    def cost(self, name: str) -> Rule | None:
        """The rule that counts an op's multiply-adds. A built-in op without one has none."""
        definition = self.definition(name)
        return self._costs.get(name) or (definition.cost if definition else None)

    def extended(self, *ops: OpDef) -> Registry:
        """A copy that also has ``ops``, in place of any of the same names. Raises if a declaration is faulty."""
        copy = Registry()
        copy._defined.update(self._defined)
        copy._costs.update(self._costs)
        for name, declared in self._declared.items():
            copy._declared[name] = declared.build() if isinstance(declared, OpBuilder) else declared
        copy._declared.update((op.name, op) for op in ops)
        return copy


def _check_op_names(ops: Sequence[object], what: str, decorator: str) -> None:
    if not ops or not all(isinstance(op, str) for op in ops):
        raise DeclarationError(f'a {what} needs the names of its ops, as in @{decorator}("MyOp")')


def _without_parameters(function: Callable[..., Any]) -> Rule:
    """A rule that names nothing, whatever further parameters with defaults ``function`` has."""
    return lambda *leading: function(*leading)

"""The ops that an analysis knows."""

from __future__ import annotations

from collections.abc import Callable

from shapelint.errors import DeclarationError
from shapelint.registry import catalogue
from shapelint.registry.builder import OpBuilder
from shapelint.registry.costs import COST_FUNCTIONS, CostFunction
from shapelint.registry.op_def import OpDef
from shapelint.registry.rules import F, Rule, RuleTable, built_in
from shapelint.registry.traits import Traits, traits_of


class Registry:
    """TensorFlow's ops with shapelint's shape functions, and any that are added. Registries share nothing."""

    def __init__(self) -> None:
        self._declared: dict[str, OpBuilder | OpDef] = {}
        self._offered: set[str] = set()
        self._rules = RuleTable()
        self._costs: dict[str, CostFunction] = {}

    def op(self, name: str) -> OpBuilder:
        """Begin the declaration of a custom op."""
        if name in self and name not in self._offered:
            raise DeclarationError(f"op {name} is already declared")
        self._offered.discard(name)
        builder = self._declared[name] = OpBuilder(name)
        return builder

    def shape_fn(self, *ops: str) -> Callable[[F], F]:
        """A decorator that makes a function the shape function of ``ops``, in place of any built-in one."""
        return self._rules.shape_fn(*ops)

    def cost_fn(self, *ops: str) -> Callable[[CostFunction], CostFunction]:
        """A decorator that makes a function count the multiply-adds of ``ops``, in place of any built-in one."""
        if not ops or not all(isinstance(op, str) for op in ops):
            raise DeclarationError('a cost function needs the names of its ops, as in @cost_fn("MyOp")')

        def register(function: CostFunction) -> CostFunction:
            self._costs.update(dict.fromkeys(ops, function))
            return function

        return register

    def undeclared(self) -> list[str]:
        """The ops that have been given a shape function, and no declaration."""
        return [op for op in self._rules if op not in self]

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

    def rule(self, name: str) -> Rule | None:
        return self._rules.get(name) or built_in(name)

    def cost(self, name: str) -> CostFunction | None:
        return self.own_cost(name) or COST_FUNCTIONS.get(name)

    def own_cost(self, name: str) -> CostFunction | None:
        """The cost function that was added to this registry, if any. Asking for it loads none of the built-in ones."""
        return self._costs.get(name)

    def traits(self, name: str) -> Traits:
        return traits_of(name)

    def extended(self, *ops: OpDef) -> Registry:
        """A copy that also has ``ops``, in place of any of the same names. Raises if a declaration is faulty."""
        copy = Registry()
        copy._rules.update(self._rules)
        copy._costs.update(self._costs)
        for name, declared in self._declared.items():
            copy._declared[name] = declared.build() if isinstance(declared, OpBuilder) else declared
        copy._declared.update((op.name, op) for op in ops)
        return copy


def _can_be_borrowed(op: str) -> bool:
    """Whether an analysis would find the op in a known library or in an old release."""
    from shapelint.registry.providers import library_signature
    from shapelint.registry.releases import former_signature

    return bool(library_signature(op) or former_signature(op))

"""Inferring a function's body for each distinct tuple of arguments, within bounds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapelint.diagnostics import Code, refusal
from shapelint.refiner.binding import BoundOp
from shapelint.refiner.outcome import Activation
from shapelint.refiner.plan import Plan
from shapelint.types import TensorType, is_made_up, relax_all

if TYPE_CHECKING:
    from shapelint.refiner.engine import Engine

MAX_CALL_DEPTH = 64
"""A call nested deeper than this gives unknown results. Each level of a body's dataflow loops counts as a call."""

_Types = tuple[TensorType, ...]


class Calls:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.activations: dict[Plan, dict[_Types, Activation]] = {}
        self._widest: dict[Plan, _Types] = {}
        self._stack: list[tuple[Plan, _Types]] = []

    def call(self, plan: Plan, signature: BoundOp, arguments: _Types) -> tuple[Activation, _Types]:
        """The body as inferred for ``arguments``, or for something wider, and the results of this one call."""
        assert signature.inputs is not None and signature.outputs is not None
        arguments = tuple(
            given if given.dtype is dtype else given._replace(dtype=dtype or given.dtype)
            for given, dtype in zip(arguments, signature.inputs.dtypes)
        )
        known = self.activations.setdefault(plan, {})
        if arguments not in known:
            arguments = self._within_bounds(plan, arguments)
        if activation := known.get(arguments):
            self._engine.store.write_count += activation.writes
            renamed = {name: self._engine.symbols.fresh() for name in activation.made_up}
            return activation, tuple(each.substitute(renamed) if renamed else each for each in activation.results)
        is_too_deep = self._engine.depth + plan.loop_depth > MAX_CALL_DEPTH
        if is_too_deep or (plan, arguments) in self._stack:
            if is_too_deep:
                self._engine.store.give_up()
            return Activation(plan, {}), tuple(map(TensorType, signature.outputs.dtypes))
        activation = known[arguments] = self.activate(plan, signature, arguments)
        return activation, activation.results

    def _within_bounds(self, plan: Plan, arguments: _Types) -> _Types:
        """``arguments``, or in recursion or past the budget, a type that only widens from one such call to the next."""
        outer = [running for caller, running in self._stack if caller is plan]
        if outer:
            return relax_all(outer[-1], arguments)
        if self._engine.budget.is_spent:
            arguments = self._widest[plan] = relax_all(self._widest.get(plan, arguments), arguments)
        return arguments

    def activate(self, plan: Plan, signature: BoundOp, arguments: _Types) -> Activation:
        """Infer the body for exactly these arguments."""
        symbols_before = self._engine.symbols.count
        self._stack.append((plan, arguments))
        try:
            activation = self._engine.activate(plan, arguments)
        finally:
            self._stack.pop()
        if signature.outputs is None:
            return activation
        results = []
        for index, ((name, port), dtype) in enumerate(zip(plan.results, signature.outputs.dtypes)):
            result = activation.outcomes[name].outputs[port]
            if result.dtype and dtype and result.dtype.base is not dtype.base:
                message = f"output '{signature.outputs.name(index)}' is declared {dtype}, but is given {result.dtype}"
                if (fault := refusal(Code.FUNCTION_MISMATCH, message)) not in plan.faults:
                    plan.faults.append(fault)
                result = TensorType()
            results.append(result if result.dtype is dtype else result._replace(dtype=dtype))
        activation.results = tuple(results)
        if self._engine.symbols.count > symbols_before:
            names = {name for result in results for name in result.symbols}
            activation.made_up = tuple(sorted(n for n in names if is_made_up(n) and int(n[1:]) > symbols_before))
        return activation

"""The walk: one body after another, one step after another."""

from __future__ import annotations

from operator import attrgetter

from shapelint.refiner.calls import Calls
from shapelint.refiner.dataflow import DataflowLoops
from shapelint.refiner.effects import Effects
from shapelint.refiner.library import Library
from shapelint.refiner.loops import Budget
from shapelint.refiner.outcome import Activation, Outcome
from shapelint.refiner.plan import ARGUMENTS, NOWHERE, Plan, Step
from shapelint.refiner.rule_call import infer_node
from shapelint.refiner.schedule import Loop
from shapelint.refiner.store import Store
from shapelint.refiner.symbols import Symbols
from shapelint.registry import Role
from shapelint.types import TensorType

_NOTHING_KNOWN = Outcome((), (TensorType(),))
_is_dead = attrgetter("dead")


class Engine:
    """The state of one analysis."""

    def __init__(self, library: Library, symbols: Symbols, node_count: int, trust_records: bool = True) -> None:
        self.library = library
        self.symbols = symbols
        self.trust_records = trust_records
        self.store = Store()
        self.depth = 0
        """How many bodies and dataflow loops may lie around the node that is being inferred."""
        self._node_count = node_count
        self.begin_walk()

    def begin_walk(self) -> None:
        """Forget all that depends on the store. What pure shape functions gave stays memoised."""
        self.symbols.count = 0
        self.budget = Budget(self._node_count)
        self.calls = Calls(self)
        self._loops = DataflowLoops(self)

    def activate(self, plan: Plan, arguments: tuple[TensorType, ...] = ()) -> Activation:
        """Infer a whole body."""
        activation = Activation(plan, {ARGUMENTS: Outcome((), arguments), NOWHERE[0]: _NOTHING_KNOWN})
        writes_before = self.store.write_count
        self.depth += 1 + plan.loop_depth
        try:
            with self.store.muted(False):  # the activation may serve other callers later
                self.run(plan.schedule, activation)
        finally:
            self.depth -= 1 + plan.loop_depth
        activation.writes = self.store.write_count > writes_before
        return activation

    def run(self, schedule: list[Step | Loop], activation: Activation) -> None:
        outcomes = activation.outcomes
        self.budget.spent += len(schedule)
        for step in schedule:
            if isinstance(step, Loop):
                self._loops.run(step, activation)
                continue
            inputs = tuple([outcomes[name].outputs[port] for name, port in step.sources]) if step.sources else ()
            outcome = step.memo.get(inputs) or self.infer(step, inputs, activation.plan)
            outcomes[step.name] = self.controlled(step, outcome, outcomes) if step.controls else outcome

    @staticmethod
    def controlled(step: Step, outcome: Outcome, outcomes: dict[str, Outcome]) -> Outcome:
        """``outcome``, dead if one of the step's control inputs is."""
        for name in step.controls:
            if outcomes[name].dead and step.op.role not in (Role.MERGE, Role.TRIGGER):
                return outcome.killed()
        return outcome

    def infer(self, step: Step, inputs: tuple[TensorType, ...], plan: Plan) -> Outcome:
        """The outcome of a step whose inputs have these types, memoised where it depends on nothing else."""
        is_dead = any(map(_is_dead, inputs)) and (step.op.role is not Role.MERGE or all(map(_is_dead, inputs)))
        effects, writes_before = Effects(self, plan, step), self.store.write_count
        if is_dead:
            arguments = tuple([tensor._replace(dead=False) for tensor in inputs])
            with self.store.muted():
                outcome = infer_node(step, arguments, effects, self.trust_records).killed()
        else:
            outcome = infer_node(step, inputs, effects, self.trust_records)
        if self.store.write_count > writes_before:
            outcome = outcome._replace(writes=True)
        for override in step.overrides:
            outcome = override(outcome)
        if not effects.used and step.op.outputs:
            step.memo[inputs] = outcome
        return outcome

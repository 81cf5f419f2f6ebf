"""What the refiner learns: of one node, and of one body for one tuple of arguments."""

from __future__ import annotations

from collections.abc import Collection, Iterator, MutableMapping
from typing import NamedTuple

from shapelint.diagnostics import Diagnostic, Severity, Stage
from shapelint.refiner.pruning import live_part
from shapelint.refiner.resolved import ARGUMENTS, DataflowLoop, Port, ResolvedGraph, ResolvedNode
from shapelint.rules import BoundOp, Constraint, Guard, Reach
from shapelint.rules.reach import Trips
from shapelint.types import TensorType


class Call(NamedTuple):
    """A body that a node runs."""

    callee: Specialization
    reach: Reach
    guard: Guard = ()
    trips: Trips | None = None
    is_reused: bool = False
    """The body was inferred for an earlier call, with arguments of the same types."""


class NodeResult(NamedTuple):
    """The result of inferring a node. It does not name the node, so like nodes share one."""

    inputs: tuple[TensorType, ...]
    outputs: tuple[TensorType, ...]
    diagnostics: tuple[Diagnostic, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    calls: tuple[Call, ...] = ()
    dead: bool = False
    writes: bool = False
    """The node, or a function that it runs, puts something in a resource."""

    def killed(self) -> NodeResult:
        """This result for a node that never runs. Its outputs keep their types."""
        return self._replace(outputs=with_liveness(self.outputs, dead=True), dead=True)


def with_liveness(tensors: tuple[TensorType, ...], *, dead: bool) -> tuple[TensorType, ...]:
    return tuple([tensor if tensor.dead is dead else tensor._replace(dead=dead) for tensor in tensors])


class IterationResult(NamedTuple):
    """What was found at a node in one iteration of a dataflow loop."""

    node: str
    result: NodeResult
    reach: Reach
    guard: Guard


class Specialization:
    """One body, inferred for one tuple of argument types."""

    def __init__(
        self, graph: ResolvedGraph, results: MutableMapping[str, NodeResult], fed: Collection[Port] = ()
    ) -> None:
        self.graph = graph
        self.fed = fed
        """The tensors that do not come from their nodes."""
        self.results = results
        """By node; empty for a call that was not followed. Inside a dataflow loop, these cover every iteration."""
        self.iteration_results: list[IterationResult] = []
        self.iterations: dict[DataflowLoop, tuple[Call, ...]] = {}
        """In a proof, each dataflow loop's iterations, as calls of bodies that have only the results of its frame."""
        self.outputs: tuple[TensorType, ...] = ()
        self.writes = False
        self.depends_on_caller = False
        """A rule has looked beyond its arguments, so that it serves no other call."""
        self._certain_failures: list[Diagnostic] | None = None

    def tensor(self, port: Port) -> TensorType:
        return self.results[port[0]].outputs[port[1]]

    def inputs_of(self, node: ResolvedNode) -> tuple[TensorType, ...]:
        inputs = []
        for name, port in node.sources:
            inputs.append(self.results[name].outputs[port])
        return tuple(inputs)

    @property
    def arguments(self) -> tuple[TensorType, ...]:
        return self.results[ARGUMENTS].outputs

    @property
    def ops(self) -> Iterator[BoundOp]:
        return (node.op for node in self.graph.nodes.values())

    @property
    def certain_failure(self) -> Diagnostic | None:
        """A run-time error that every run of the body meets, on any device, if one is plain to see."""
        if self._certain_failures is None:
            self._certain_failures = [] if self.graph.control_flow_nodes else self._failures_of_live_nodes()
        return next(iter(self._certain_failures), None)

    def _failures_of_live_nodes(self) -> list[Diagnostic]:
        failures = {name: failure for name, result in self.results.items() if (failure := _certain_failure(result))}
        live = live_part(self.graph).nodes if failures else set()
        return [failure for name, failure in failures.items() if name in live]


def _certain_failure(result: NodeResult) -> Diagnostic | None:
    for diagnostic in result.diagnostics:
        if diagnostic.severity is Severity.ERROR and diagnostic.stage is Stage.RUN and diagnostic.restriction is None:
            return diagnostic
    for call in result.calls:
        if call.reach is Reach.ALWAYS and call.callee.certain_failure:
            return call.callee.certain_failure
    return None

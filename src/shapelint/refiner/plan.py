"""A body made ready for inference: each node bound to its op, and each input to a port."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from shapelint.diagnostics import Code, Fault, counted, refusal
from shapelint.graph import Function, Node, split_tensor_name
from shapelint.refiner.binding import MAX_ARITY, BoundOp, Ports
from shapelint.refiner.outcome import Outcome
from shapelint.registry import Role

if TYPE_CHECKING:
    from shapelint.refiner.schedule import Loop

Port: TypeAlias = tuple[str, int]
"""A node's name and the index of one of its outputs."""

ARGUMENTS = "\0arguments"
"""Stands for a node whose outputs are a function's arguments."""
NOWHERE: Port = ("\0nowhere", 0)
"""Where a broken edge comes from: a tensor of which nothing is known."""


class Step:
    """One node of a plan."""

    __slots__ = ("controls", "faults", "memo", "name", "node", "op", "overrides", "sources", "width")

    def __init__(self, node: Node, op: BoundOp) -> None:
        self.name = node.name
        self.node = node
        self.op = op
        self.memo = op.memo
        self.sources: tuple[Port, ...] = ()
        self.controls: tuple[str, ...] = ()
        self.faults: tuple[Fault, ...] = ()
        """What is wrong with the node's place in the graph."""
        self.overrides: tuple[Callable[[Outcome], Outcome], ...] = ()
        """What the user says of its outputs."""
        self.width = 0
        """The number of outputs that consumers use, where the op does not tell how many there are."""

    def override(self, change: Callable[[Outcome], Outcome]) -> None:
        self.overrides += (change,)
        self.memo = {}

    def refuse(self, code: Code, message: str, subject: str = "") -> None:
        self.faults += (refusal(code, message, subject),)


class Plan:
    """The top-level graph, or a function with values for its attrs."""

    def __init__(
        self, nodes: Iterable[Node], bind: Callable[[Node], BoundOp], function: Function | None = None,
        arguments: Ports | None = None,
    ) -> None:  # fmt: skip
        self.function = function
        self.arguments = arguments
        self.steps: dict[str, Step] = {}
        self.duplicates: list[Node] = []
        """Nodes left out because an earlier one has their name."""
        self.schedule: list[Step | Loop] = []
        self.looped: set[str] = set()
        """The nodes inside dataflow loops."""
        self.loop_depth = 0
        self.results: tuple[Port, ...] = ()
        self.faults: list[Fault] = []
        """What is wrong with the function as a whole."""
        self._ports_by_use: dict[str, int] = {}

        steps = self.steps
        for node in nodes:
            if node.name in steps:
                self.duplicates.append(node)
            else:
                steps[node.name] = Step(node, bind(node))
        for step in steps.values():
            if step.node.inputs:
                self.link(step)
        self.routers = [step for step in steps.values() if step.op.role]
        """The steps with a part in dataflow control. Most graphs have none."""

    @property
    def function_name(self) -> str | None:
        return self.function.name if self.function else None

    @cached_property
    def has_switches(self) -> bool:
        return any(step.op.role is Role.SWITCH for step in self.routers)

    @cached_property
    def returned(self) -> set[str]:
        """The nodes that a function's results are computed from."""
        needed: set[str] = set()
        pending = [name for name, _ in self.results]
        while pending:
            if (name := pending.pop()) not in needed and (step := self.steps.get(name)):
                needed.add(name)
                pending += [*(source for source, _ in step.sources), *step.controls]
        return needed

    def link(self, step: Step) -> None:
        """Resolve the inputs of ``step``. One that is broken comes from `NOWHERE`, and is a fault."""
        steps, top_level = self.steps, self.function is None
        sources: list[Port] = []
        controls: list[str] = []
        after_control = False
        for name in step.node.inputs:
            if name[:1] == "^":
                after_control = True
                if name[1:] in steps:
                    controls.append(name[1:])
                elif not (self.arguments and name[1:] in self.arguments.spans):
                    self._refuse_control(step, name)
                continue
            if after_control:
                after_control = False
                step.refuse(Code.INPUT_ORDER, f"data input '{name}' follows a control input; those must come last")
            if top_level and (producer := steps.get(name)) and (ports := producer.op.outputs) and ports.dtypes:
                sources.append((name, 0))
            elif isinstance(found := self.resolve(name), Fault):
                sources.append(NOWHERE)
                step.faults += (found,)
            else:
                sources += found
        step.sources, step.controls = tuple(sources), tuple(controls)

    def _refuse_control(self, step: Step, name: str) -> None:
        if ":" in name and name[1:].rpartition(":")[0] in self.steps:
            step.refuse(Code.INVALID_PORT, f"control input '{name}' must name a node, without a port")
        else:
            step.refuse(Code.MISSING_INPUT, f"control input '{name}' names no node", name[1:])

    def resolve(self, name: str) -> list[Port] | Fault:
        """The tensors that an input or a returned value names: in a function, that may be a whole list."""
        return self._resolve_at_top_level(name) if self.function is None else self._resolve_in_function(name)

    def _resolve_at_top_level(self, name: str) -> list[Port] | Fault:
        node, port = (name, 0) if name in self.steps else split_tensor_name(name)
        producer = self.steps.get(node)
        if producer is None:
            return refusal(Code.MISSING_INPUT, f"input '{name}' names no node", node)
        if outputs := producer.op.outputs:
            if port >= len(outputs.dtypes):
                has = counted(len(outputs.dtypes), "output")
                return refusal(Code.INVALID_PORT, f"input '{name}' does not exist: {producer.op.name} has {has}")
        elif port >= MAX_ARITY:
            return refusal(Code.LIMIT_EXCEEDED, f"input '{name}' is past the limit of {MAX_ARITY} outputs")
        else:
            producer.width = max(producer.width, port + 1)
        return [(node, port)]

    def _resolve_in_function(self, name: str) -> list[Port] | Fault:
        node, _, rest = name.partition(":")
        if self.arguments and node in self.arguments.spans and (not rest or rest.isdigit()):
            return _select(name, ARGUMENTS, self.arguments.spans[node], rest)
        producer = self.steps.get(node)
        if producer is None:
            return refusal(Code.MISSING_INPUT, f"input '{name}' names no node or argument", node)
        output, _, index = rest.partition(":")
        if producer.op.outputs is None:
            port = self._ports_by_use.setdefault(name, producer.width)
            producer.width = max(producer.width, port + 1)
            return [(node, port)]
        spans = producer.op.outputs.spans
        if output not in spans:
            choices = " or ".join(f"'{node}:{each}:0'" for each in spans) or f"none: {producer.op.name} has no outputs"
            return refusal(Code.INVALID_PORT, f"input '{name}' names no output of its node; expected {choices}")
        return _select(name, node, spans[output], index)

    def link_results(self, outputs: Ports) -> None:
        """Resolve what the function returns."""
        assert self.function is not None
        results: list[Port] = []
        for name, (start, stop) in outputs.spans.items():
            returned = self.function.returns.get(name)
            found = (
                refusal(Code.FUNCTION_MISMATCH, "it is given no tensor") if returned is None else self.resolve(returned)
            )
            if not isinstance(found, Fault) and len(found) != stop - start:
                found = refusal(Code.FUNCTION_MISMATCH, f"'{returned}' is not {counted(stop - start, 'tensor')}")
            if isinstance(found, Fault):
                self.faults.append(found._replace(message=f"output '{name}' cannot be returned: {found.message}"))
                found = [NOWHERE] * (stop - start)
            results += found
        self.results = tuple(results)


def _select(name: str, node: str, span: tuple[int, int], index: str) -> list[Port] | Fault:
    start, stop = span
    if not index:
        return [(node, port) for port in range(start, stop)]
    if index.isascii() and index.isdigit() and len(index) < 19 and int(index) < stop - start:
        return [(node, start + int(index))]
    return refusal(Code.INVALID_PORT, f"input '{name}' does not exist: that list has {counted(stop - start, 'tensor')}")

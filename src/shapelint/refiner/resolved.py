"""A body made ready for inference: each node bound to its op, and each input to a port."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, TypeAlias

from shapelint.diagnostics import Code, Diagnostic, import_error, pluralize
from shapelint.graph import Function, Node, split_tensor_name
from shapelint.registry import Role
from shapelint.registry.traits import NO_TRAITS, Traits
from shapelint.rules.binding import MAX_ARITY, BoundOp, Ports

Port: TypeAlias = tuple[str, int]
"""A node's name and the index of one of its outputs."""

ARGUMENTS = "\0arguments"
"""Stands for a node whose outputs are a function's arguments."""
NOWHERE: Port = ("\0nowhere", 0)
"""Where a broken edge comes from: a tensor of which nothing is known."""


class ResolvedNode:
    __slots__ = ("controls", "definition", "diagnostics", "name", "op", "outputs_used", "sources")

    def __init__(self, definition: Node, op: BoundOp) -> None:
        self.name = definition.name
        self.definition = definition
        self.op = op
        self.sources: tuple[Port, ...] = ()
        self.controls: tuple[str, ...] = ()
        self.diagnostics: tuple[Diagnostic, ...] = ()
        """What is wrong with the node's place in the graph."""
        self.outputs_used = 0
        """The number of outputs that consumers use, where the op does not tell how many there are."""

    @property
    def output_count(self) -> int:
        return len(self.op.outputs.dtypes) if self.op.outputs else self.outputs_used

    @property
    def is_sound(self) -> bool:
        """Whether it has all the attrs and inputs of its op."""
        return len(self.sources) == self.op.arity

    @property
    def traits(self) -> Traits:
        """Its op's, unless the node is malformed. So whatever picks nodes by their traits meets only sound ones."""
        return self.op.traits if len(self.sources) == self.op.arity else NO_TRAITS

    def source_named(self, operand: str) -> Port:
        """What feeds the input of this name. The node must be sound."""
        assert self.op.inputs is not None
        return self.sources[self.op.inputs.spans[operand][0]]

    def refuse(self, code: Code, message: str) -> None:
        self.diagnostics += (import_error(code, message),)


class DataflowLoop:
    """The nodes of one frame, which make a v1 loop."""

    def __init__(self) -> None:
        self.heads: list[tuple[ResolvedNode, list[Port], list[Port]]] = []
        """Each loop variable's Merge, with where its first value comes from and where its later ones do."""
        self.schedule: Schedule = []
        """All of one iteration but the heads."""
        self.exits: list[ResolvedNode] = []
        self.own_nodes: list[ResolvedNode] = []
        """Every node that runs in this frame itself."""

    def in_order(self) -> Iterator[ResolvedNode]:
        """Every node of one iteration, with those of the loops inside."""
        return _flattened([self])


Schedule: TypeAlias = list[ResolvedNode | DataflowLoop]


class ResolvedGraph:
    """The top-level graph, or a function with values for its attrs."""

    def __init__(
        self, nodes: Iterable[Node], bind: Callable[[Node], BoundOp], function: Function | None = None,
        arguments: Ports | None = None,
    ) -> None:  # fmt: skip
        self.function = function
        self.arguments = arguments
        self.bind = bind
        self.nodes: dict[str, ResolvedNode] = {}
        self.duplicates: list[Node] = []
        """Nodes left out because an earlier one has their name."""
        self.schedule: Schedule = []
        self.control_flow_nodes: list[ResolvedNode] = []
        """The nodes with a part in dataflow control. Most graphs have none."""
        self.has_switches = False
        self.looped: set[str] = set()
        """The nodes inside dataflow loops."""
        self.loop_depth = 0
        self.returns: tuple[Port, ...] = ()
        self.diagnostics: list[Diagnostic] = []
        """What is wrong with the function as a whole."""
        self.ports_by_use: dict[str, Port] = {}
        """In a function, the port that each input stands for which names an output of an unknown op."""

        resolved = self.nodes
        for definition in nodes:
            if definition.name in resolved:
                self.duplicates.append(definition)
            else:
                resolved[definition.name] = ResolvedNode(definition, bind(definition))
        self._link_all()
        self.find_control_flow()

    @property
    def function_name(self) -> str | None:
        return self.function.name if self.function else None

    def nodes_with(self, ops: Collection[BoundOp]) -> list[ResolvedNode]:
        return [node for node in self.nodes.values() if node.op in ops] if ops else []

    def find_control_flow(self) -> None:
        """After the nodes have been edited, this must be done again, and then the graph scheduled."""
        self.control_flow_nodes = [node for node in self.nodes.values() if node.op.role]
        self.has_switches = any(node.op.role is Role.SWITCH for node in self.control_flow_nodes)

    def in_order(self) -> Iterator[ResolvedNode]:
        """Every node, each after those that it needs but for the back edges of loops."""
        return _flattened(self.schedule)

    def _link_all(self) -> None:
        """Most inputs name the first output of a node, and for those one table will do."""
        known = self._first_outputs()
        port_named = known.get
        for node in self.nodes.values():
            if inputs := node.definition.inputs:
                sources: tuple[Any, ...] = tuple(map(port_named, inputs))
                if all(sources):
                    node.sources = sources
                else:
                    self.link(node, known)

    def _first_outputs(self) -> dict[str, Port]:
        """Each node's first output and each argument that is one tensor, by how an input spells it."""
        if self.function is None:
            return {name: (name, 0) for name, node in self.nodes.items() if node.op.first_output and "^" not in name}
        spans = self.arguments.spans if self.arguments else {}
        singles = {name: start for name, (start, stop) in spans.items() if stop == start + 1}
        arguments = {name: (ARGUMENTS, port) for name, port in singles.items() if name.isidentifier()}
        return arguments | {
            f"{name}:{output}:0": (name, 0)
            for name, node in self.nodes.items()
            if (output := node.op.first_output) and ":" not in name and "^" not in name
        }

    def link(self, node: ResolvedNode, known: Mapping[str, Port] = MappingProxyType({})) -> None:
        """Resolve the inputs of ``node``. One that is broken comes from `NOWHERE`, and is an error."""
        nodes = self.nodes
        sources: list[Port] = []
        controls: list[str] = []
        broken: list[Diagnostic] = []
        after_control = False
        for name in node.definition.inputs:
            if name[:1] == "^":
                after_control = True
                if name[1:] in nodes:
                    controls.append(name[1:])
                elif not (self.arguments and name[1:] in self.arguments.spans):
                    broken.append(self._broken_control(name))
                continue
            if after_control:
                after_control = False
                node.refuse(Code.INPUT_ORDER, f"data input '{name}' follows a control input; those must come last")
            if name in known:
                sources.append(known[name])
            elif isinstance(found := self.resolve(name), Diagnostic):
                sources.append(NOWHERE)
                broken.append(found)
            else:
                sources += found
        if broken:
            node.diagnostics += tuple(broken)
        node.sources, node.controls = tuple(sources), tuple(controls)

    def _broken_control(self, name: str) -> Diagnostic:
        if ":" in name and name[1:].rpartition(":")[0] in self.nodes:
            return import_error(Code.INVALID_PORT, f"control input '{name}' must name a node, without a port")
        return import_error(Code.MISSING_INPUT, f"control input '{name}' names no node", subject=name[1:])

    def resolve(self, name: str) -> list[Port] | Diagnostic:
        """The tensors that an input or a returned value names: in a function, that may be a whole list."""
        return self._resolve_at_top_level(name) if self.function is None else self._resolve_in_function(name)

    def _resolve_at_top_level(self, name: str) -> list[Port] | Diagnostic:
        node, port = (name, 0) if name in self.nodes else split_tensor_name(name)
        producer = self.nodes.get(node)
        if producer is None:
            return import_error(Code.MISSING_INPUT, f"input '{name}' names no node", subject=node)
        if outputs := producer.op.outputs:
            if port >= len(outputs.dtypes):
                has = pluralize(len(outputs.dtypes), "output")
                return import_error(Code.INVALID_PORT, f"input '{name}' does not exist: {producer.op.name} has {has}")
        elif port >= MAX_ARITY:
            return import_error(Code.LIMIT_EXCEEDED, f"input '{name}' is past the limit of {MAX_ARITY} outputs")
        else:
            producer.outputs_used = max(producer.outputs_used, port + 1)
        return [(node, port)]

    def _resolve_in_function(self, name: str) -> list[Port] | Diagnostic:
        node, _, rest = name.partition(":")
        if self.arguments and node in self.arguments.spans and (not rest or rest.isdigit()):
            return _select(name, ARGUMENTS, self.arguments.spans[node], rest)
        producer = self.nodes.get(node)
        if producer is None:
            return import_error(Code.MISSING_INPUT, f"input '{name}' names no node or argument", subject=node)
        output, _, index = rest.partition(":")
        if producer.op.outputs is None:
            port = self.ports_by_use.setdefault(name, (node, producer.outputs_used))
            producer.outputs_used = max(producer.outputs_used, port[1] + 1)
            return [port]
        spans = producer.op.outputs.spans
        if output not in spans:
            choices = " or ".join(f"'{node}:{each}:0'" for each in spans) or f"none: {producer.op.name} has no outputs"
            return import_error(Code.INVALID_PORT, f"input '{name}' names no output of its node; expected {choices}")
        return _select(name, node, spans[output], index)

    def link_returns(self, outputs: Ports) -> None:
        """Resolve what the function returns, and check it against the dtypes that it declares."""
        returns: list[Port] = []
        self.diagnostics = []
        for name, (start, stop) in outputs.spans.items():
            found = self._resolve_return(name, stop - start)
            if isinstance(found, Diagnostic):
                self.diagnostics.append(found.with_message(f"output '{name}' cannot be returned: {found.message}"))
                found = [NOWHERE] * (stop - start)
            returns += found
        for index, ((name, port), declared) in enumerate(zip(returns, outputs.dtypes)):
            ports = self.arguments if name == ARGUMENTS else self.nodes[name].op.outputs if name in self.nodes else None
            given = ports.dtypes[port] if ports else None
            if given and declared and given.base is not declared.base:
                message = f"output '{outputs.name(index)}' is declared {declared}, but is given {given}"
                self.diagnostics.append(import_error(Code.FUNCTION_MISMATCH, message))
                returns[index] = NOWHERE
        self.returns = tuple(returns)

    def _resolve_return(self, output: str, count: int) -> list[Port] | Diagnostic:
        assert self.function is not None
        returned = self.function.returns.get(output)
        if returned is None:
            return import_error(Code.FUNCTION_MISMATCH, "it is given no tensor")
        found = self.resolve(returned)
        if not isinstance(found, Diagnostic) and len(found) != count:
            return import_error(Code.FUNCTION_MISMATCH, f"'{returned}' is not {pluralize(count, 'tensor')}")
        return found


def _select(name: str, node: str, span: tuple[int, int], index: str) -> list[Port] | Diagnostic:
    start, stop = span
    if not index:
        return [(node, port) for port in range(start, stop)]
    if index.isascii() and index.isdigit() and len(index) < 19 and int(index) < stop - start:
        return [(node, start + int(index))]
    has = pluralize(stop - start, "tensor")
    return import_error(Code.INVALID_PORT, f"input '{name}' does not exist: that list has {has}")


def _flattened(schedule: Schedule) -> Iterator[ResolvedNode]:
    for unit in schedule:
        if isinstance(unit, DataflowLoop):
            yield from (head for head, _, _ in unit.heads)
            yield from _flattened(unit.schedule)
        else:
            yield unit

"""Reading the top level of a graph or the body of a function: its nodes, its edges and its types."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import evolve

from shapelint.api.ports import PortNames
from shapelint.api.workspace import Workspace
from shapelint.diagnostics import Diagnostic
from shapelint.errors import UsageError
from shapelint.graph import CONTROL, Edge, FunctionRef, Node
from shapelint.graph.draft import Draft
from shapelint.proto import message_class
from shapelint.refiner import ARGUMENTS, Port, Specialization, covering, tensors_before
from shapelint.refiner.incremental import Selection
from shapelint.registry import OpDef, Trait
from shapelint.report.proofs import Interval, Prover, prover_of
from shapelint.types import UNKNOWN, Dim, TensorType, Truth
from shapelint.types.parsing import parse_dim


class BodyReader:
    def __init__(
        self, workspace: Workspace, function: str | None, select: Selection, *, is_exact: bool,
        contract: str | None = None,
    ) -> None:  # fmt: skip
        """With ``is_exact``, the body is a single specialization, so data-dependent sizes keep their names.

        ``contract`` is the key of the contract that the selected specializations were inferred under, if any.
        """
        self._contract = contract
        self._workspace = workspace
        self._state = workspace.state
        self._function = function
        self._select = select
        self._is_exact = is_exact
        self._prover: tuple[int, Prover] | None = None
        self._port_names: PortNames | None = None

    # Nodes

    def __iter__(self) -> Iterator[str]:
        """The names of the nodes."""
        return iter(list(self._draft.nodes))

    def __contains__(self, name: object) -> bool:
        return name in self._draft.nodes

    def topological_order(self) -> list[str]:
        """The node names, each after its data and control inputs. The back edges of loops are ignored."""
        graph = self._runs()[0].graph
        if self._contract is not None:
            return [node.name for node in graph.in_order()]
        return sorted(self._draft.nodes, key=self._state.session.live(graph).levels.__getitem__)

    def node(self, name: str) -> Any:
        """A copy of a node as a ``NodeDef`` message, which you can change and pass to `replace_node`."""
        return message_class("NodeDef").FromString(self._workspace.archive.node(self._existing(name)))

    def op(self, name: str) -> str:
        return self._existing(name).op

    def signature(self, name: str) -> OpDef | None:
        """The declaration of a node's op, or of the function that it uses as one. ``None`` for an unknown op."""
        return self._state.bind(self._existing(name)).op_def

    def traits(self, name: str) -> frozenset[object]:
        """The traits of a node's op, as defined in `shapelint.definitions`."""
        return self._state.bind(self._existing(name)).traits

    def attrs(self, name: str) -> dict[str, Any]:
        """A node's attrs as plain Python values, including the defaults of omitted ones."""
        node = self._existing(name)
        return self._state.bind(node).attrs | {key: attr.value for key, attr in node.attrs.items()}

    # Edges

    def inputs(self, name: str) -> list[str]:
        """The tensors that a node reads, without its control inputs."""
        names, tensors = self._names, []
        for text in self._existing(name).inputs:
            if len(ports := names.ports(text)) > 1:
                tensors += [names.spell(port) or text for port in ports]
            elif not text.startswith("^"):
                tensors.append(text)
        return tensors

    def consumers(self, name: str) -> list[Edge]:
        """The edges out of a node or an argument. A control edge's ports are -1."""
        if name not in self._names.arguments:
            self._existing(name)
        edges = [
            edge
            for text, uses in self._draft.uses(name).items()
            for reader, position in uses
            for edge in self._edges_of(text, reader, position)
        ]
        return sorted(edges, key=lambda edge: (edge.dst, edge.dst_input))

    def edges(self, name: str) -> list[Edge]:
        """The edges into and out of a node, as ``(src, src_output, dst, dst_input)``. A control edge's ports are -1."""
        inputs = enumerate(self._existing(name).inputs)
        incoming = [edge for position, text in inputs for edge in self._edges_of(text, name, position)]
        outgoing = [edge for edge in self.consumers(name) if edge.dst != name]
        return sorted(incoming + outgoing, key=lambda edge: edge.dst)

    @property
    def roots(self) -> frozenset[str]:
        """The nodes that are referenced other than by an input: by a result, the model's metadata or a colocation."""
        return frozenset(filter(self._is_root, self._draft.nodes))

    def _is_root(self, name: str) -> bool:
        draft, named = self._draft, self._workspace.named_outside.get(self._function, ())
        return name in named or draft.is_result(name) or draft.colocations[name] > 0

    @property
    def returns(self) -> Mapping[str, str]:
        """The tensor that each output of a function returns. The top level has none."""
        return dict(self._draft.returns)

    # Types

    def __getitem__(self, tensor: str) -> TensorType:
        """The type of ``node``, ``node:1``, ``node:output:0`` or an argument, as last inferred."""
        runs = self._runs()
        types = [run.tensor(port) for run in runs if (port := self._locate(tensor, run))]
        if not types:
            raise KeyError(f"{self._title} has no tensor '{tensor}'")
        return self._covering(runs, types)

    def outputs(self, name: str) -> dict[str, TensorType]:
        """The type of each output of a node, by the name that an input in this body would give it."""
        self._existing(name)
        runs = self._runs()
        ports = range(min(len(run.results[name].outputs) for run in runs))
        return {self._names.spell((name, port)) or f"{name}:{port}": self._type_at(runs, name, port) for port in ports}

    def _type_at(self, runs: list[Specialization], name: str, port: int) -> TensorType:
        return self._covering(runs, [run.results[name].outputs[port] for run in runs])

    def _covering(self, runs: list[Specialization], types: list[TensorType]) -> TensorType:
        is_complete = runs == self._select()
        return types[0] if self._is_exact and is_complete else covering(types, is_complete)

    def diagnostics(self, name: str) -> list[Diagnostic]:
        """A node's faults as last inferred, whether or not it runs. `ShapeRefiner.report` has more detail."""
        node = self._existing(name)
        found: list[Diagnostic] = []
        for run in self._runs():
            results = [run.results[name], *(each.result for each in run.iteration_results if each.node == name)]
            found += run.graph.nodes[name].diagnostics
            found += [diagnostic for result in results for diagnostic in result.diagnostics]
        distinct = {(each.code, each.message): each for each in found}.values()
        return [
            evolve(each, node=name, function=self._function, op=node.op, position=node.position) for each in distinct
        ]

    # Proofs

    def proves(self, condition: str | Truth, *, at: str | None = None) -> bool:
        """Whether a condition holds in every successful run; or with ``at``, whenever that node's inputs are ready."""
        return all(prover.proves(condition) for prover in self._provers(at))

    def bounds(self, dim: str | Dim, *, at: str | None = None) -> Interval:
        """The least and the greatest value of a size, in the same runs as for `proves`."""
        lows, highs = zip(*(prover.bounds(dim) for prover in self._provers(at)))
        return None if None in lows else min(lows), None if None in highs else max(highs)

    def _provers(self, at: str | None) -> list[Prover]:
        if at is None and self._function is None and self._contract is None:
            if self._prover is None or self._prover[0] != self._state.version:
                self._prover = self._state.version, prover_of(self._workspace.analysis())
            return [self._prover[1]]
        if at is not None:
            self._existing(at)
        provers = self._workspace.provers(self._contract)
        return [provers.at(run, at) for run in self._select()] or [provers.at(None, None)]

    def find_size(self, size: str | Dim, *, at: str | None = None) -> tuple[str, int] | None:
        """A tensor and an axis whose size is ``size``, from which a pass can compute it; ``None`` if there is none.

        With ``at``, the tensor is sure to be ready when that node runs. Arguments and inputs come first.
        """
        wanted = parse_dim(size) if isinstance(size, str) else size
        arguments = [(name, port) for name in self._names.arguments for port in range(self._names.count(name) or 0)]
        nodes = sorted(self._ready_at(at), key=lambda port: Trait.INPUT not in self.traits(port[0]))
        for tensor in filter(None, map(self._names.spell, [*arguments, *nodes])):
            shape = self[tensor].shape
            for axis, dim in enumerate(() if shape.rank is None else shape):
                if dim is not UNKNOWN and str(dim) == str(wanted):
                    return tensor, axis
        return None

    def _ready_at(self, at: str | None) -> list[Port]:
        run, order = self._runs()[0], self.topological_order()
        if at is None:
            return [(name, index) for name in order for index in range(len(run.results[name].outputs))]
        ready, places = tensors_before(run, self._existing(at).name), {name: at for at, name in enumerate(order)}
        return sorted((port for port in ready if port[0] in places), key=lambda port: (places[port[0]], port[1]))

    # Helpers, which `Body` uses too

    @property
    def _title(self) -> str:
        return "the graph" if self._function is None else f"function '{self._function}'"

    @property
    def _draft(self) -> Draft:
        if self._function is not None and self._function not in self._state.functions:
            raise UsageError(f"{self._title} has been removed")
        return self._state.drafts[self._function]

    @property
    def _names(self) -> PortNames:
        draft = self._draft
        if self._port_names is None or self._port_names.draft is not draft:
            signature = None if self._function is None else self._state.bind(Node("", self._function))
            arguments = None if signature is None else signature.inputs or signature.loose_inputs()
            self._port_names = PortNames(draft, self._state.bind, arguments)
        return self._port_names

    def _existing(self, name: str) -> Node:
        if (node := self._draft.nodes.get(name)) is None:
            raise UsageError(f"{self._title} has no node '{name}'")
        return node

    def _runs(self) -> list[Specialization]:
        """The selected specializations that have types. A call that lies too deep, or in recursion, is not followed."""
        function = self._draft.function
        runs = [run for run in self._select() if run.results]
        if not runs and function:
            return [self._state.trial(FunctionRef(function.name), ())]
        return runs

    def _locate(self, tensor: str, run: Specialization) -> Port | None:
        """The port under which ``run`` stores the type of ``tensor``."""
        names = PortNames(self._draft, run.graph.bind, run.graph.arguments)
        port = names.port(tensor)
        if port is None:
            return run.graph.ports_by_use.get(tensor)
        producer, index = port
        if producer in names.arguments:
            return ARGUMENTS, names.arguments[producer][0] + index
        return port if index < len(run.results[producer].outputs) else None

    def _edges_of(self, text: str, reader: str, position: int) -> list[Edge]:
        """The edges for one input of a node, even if that input names nothing."""
        if text.startswith("^"):
            return [Edge(text[1:], CONTROL, reader, CONTROL)]
        index = text.rpartition(":")[2]
        ports = self._names.ports(text) or [(self._draft.producer(text), int(index) if index.isdecimal() else 0)]
        return [Edge(*port, reader, position) for port in ports]

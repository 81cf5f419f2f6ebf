"""A graph and its functions, bound to the ops of a registry. One program can be inferred any number of times."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any

from shapelint.graph import Attr, Function, FunctionRef, Graph
from shapelint.refiner.binder import Binder
from shapelint.refiner.memo import Memo
from shapelint.refiner.resolved import ResolvedGraph
from shapelint.refiner.schedule import schedule
from shapelint.registry import Registry
from shapelint.rules.binding import BoundOp
from shapelint.rules.effects import Library, SomeLibrary


class Program:
    def __init__(self, source: Graph, registry: Registry) -> None:
        self.source = source
        self.registry = registry
        self.producer = source.versions.producer
        self.own_functions: dict[str, Function] = {function.name: function for function in source.functions}
        self.functions = dict(self.own_functions)
        """With those of the libraries that nodes bring, which are added during a walk."""
        self.libraries: dict[str, Library] = {}
        """For each function that is not the graph's own, where it comes from."""
        self.brought_by: dict[BoundOp, Library] = {}
        self._linked: dict[Hashable, Any] = {}
        self.node_count = len(source.nodes) + sum(len(function.nodes) for function in source.functions)
        self.memos: defaultdict[object, Memo] = defaultdict(Memo)
        """For each mode of the walk, the results that depend on nothing else but a node's op and input types."""
        self.binder = Binder(registry, self.functions, self.producer)
        self._instances: dict[FunctionRef, tuple[ResolvedGraph, BoundOp]] = {}
        self._instances_by_name: dict[str, list[tuple[ResolvedGraph, BoundOp]]] = {}

    @cached_property
    def main(self) -> ResolvedGraph:
        """The top-level graph."""
        return self._scheduled(ResolvedGraph(self.source.nodes, self.binder.bind))

    @cached_property
    def devices(self) -> set[str]:
        """The distinct device strings of the nodes, in functions too. An unpinned node's is empty."""
        bodies = self.source.nodes, *(function.nodes for function in self.source.functions)
        return {node.device for nodes in bodies for node in nodes}

    @property
    def bound_ops(self) -> Iterable[BoundOp]:
        """Every distinct pair of an op and its attrs so far."""
        return self.binder.bound_ops

    def replace(self, function: Function) -> None:
        self.functions[function.name] = self.own_functions[function.name] = function

    def link(self, op: BoundOp, key: Hashable, make: Callable[[str], SomeLibrary]) -> SomeLibrary:
        """Add the functions of the library that ``op`` brings, unless that has been done."""
        if key not in self._linked:
            made = self._linked[key] = make(f"<module {len(self._linked) + 1}>")
            self.binder.declare(made.ops)
            for function in made.functions:
                self.functions[function.name] = function
                self.libraries[function.name] = made
                self.node_count += len(function.nodes)
        library: SomeLibrary = self._linked[key]
        self.brought_by[op] = library
        return library

    def functions_of(self, op: BoundOp) -> list[str]:
        """The names that an op may call."""
        return [*op.functions(), *([self.brought_by[op].entry] if op in self.brought_by else [])]

    def has(self, *traits: object) -> bool:
        """Whether some node's op has one of ``traits``. A check asks this before it goes through the nodes."""
        return any(not each.isdisjoint(traits) for each in {op.traits for op in self.bound_ops})

    def ops_with(self, trait: object) -> set[BoundOp]:
        return {op for op in self.bound_ops if trait in op.traits}

    def function_graphs(self) -> list[ResolvedGraph]:
        """Each function so far, once for each set of values of its attrs."""
        return [graph for graph, _ in self._instances.values()]

    def instances_of(self, function: str) -> list[tuple[ResolvedGraph, BoundOp]]:
        """The body and the signature of one function, once for each set of values that its attrs have had."""
        return self._instances_by_name.get(function, [])

    def instantiate(self, ref: FunctionRef) -> tuple[ResolvedGraph, BoundOp]:
        """The body and the signature of a function of the library, with the given attrs."""
        function = self.functions[ref.name]
        declared = {attr.name for attr in function.signature.attr}
        ref = FunctionRef(ref.name, tuple(attr for attr in ref.attrs if attr.name in declared))
        if ref not in self._instances:
            signature = self.binder.new_bound_op(ref.name, {attr.name: attr for attr in ref.attrs})
            assert signature.op_def is not None
            types = {attr.name: attr.type for attr in signature.op_def.attrs}
            bindings = {name: Attr(name, types[name], value) for name, value in signature.attrs.items()}
            arguments = signature.inputs or signature.loose_inputs()
            graph = ResolvedGraph(function.nodes, self.binder.binding_with(bindings), function, arguments)
            if signature.outputs:
                graph.link_returns(signature.outputs)
            self._instances[ref] = self._scheduled(graph), signature
            self._instances_by_name.setdefault(ref.name, []).append(self._instances[ref])
        return self._instances[ref]

    def _scheduled(self, graph: ResolvedGraph) -> ResolvedGraph:
        self.binder.count_tensors(graph)
        schedule(graph)
        return graph

"""What is done with a resource, in the functions that it is passed to as well."""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from shapelint.refiner import ARGUMENTS, Inference, Port, ResolvedGraph, ResolvedNode, Specialization
from shapelint.registry import Access, Makes, Trait


class _Touch(enum.Flag):
    NONE = 0
    READ = enum.auto()
    OTHER = enum.auto()
    """Anything that may fill the resource, or that cannot be followed."""


def never_filled(
    inference: Inference, resources: Sequence[ResolvedNode], running: Collection[str]
) -> Iterator[tuple[ResolvedNode, bool]]:
    """Those of ``resources`` that the ``running`` top-level nodes at most read, each with whether they do."""
    if not resources:
        return
    graph, tracer = inference.graph, _UseFinder(inference.main, running)
    uses: dict[str, _Touch] = defaultdict(lambda: _Touch.NONE)
    kinds = {node.traits.get(Makes) for node in resources}
    for each in inference.graphs():
        for node in each.nodes.values():
            if not node.op.traits.isdisjoint(kinds):
                is_traced = each is graph and (node.name, 0) not in inference.fed
                uses[_identity(node)] |= tracer.of_top_level(node) if is_traced else _Touch.OTHER
    for node in resources:
        if _Touch.OTHER not in (use := uses[_identity(node)]):
            yield node, _Touch.READ in use


def _identity(node: ResolvedNode) -> str:
    """Nodes that have the same shared name stand for one resource."""
    shared_name = node.definition.attrs.get("shared_name") if node.op.attrs.get("shared_name") else None
    return str(shared_name.value if shared_name else node.name)


class _UseFinder:
    def __init__(self, main: Specialization, running: Collection[str]) -> None:
        self._main = main
        self._readers = {main.graph: _readers(node for name, node in main.graph.nodes.items() if name in running)}

    def of_top_level(self, resource: ResolvedNode) -> _Touch:
        use = _Touch.NONE
        dtype = self._main.tensor((resource.name, 0)).dtype
        is_reference = Makes.VARIABLE in resource.traits and dtype is not None and dtype.is_ref
        pending: list[tuple[Specialization, Port]] = [(self._main, (resource.name, 0))]
        seen = set(pending)
        while pending and _Touch.OTHER not in use:
            body, port = pending.pop()
            for node, index in self._readers_in(body.graph).get(port, ()):
                is_snapshot = Trait.COPY in node.traits and is_reference
                if Access.READ in node.traits or is_snapshot:
                    use |= _Touch.READ
                elif (aliases := _aliases(body, node, index)) is None:
                    use |= _Touch.OTHER
                else:
                    pending += [alias for alias in aliases if alias not in seen]
                    seen.update(aliases)
        return use

    def _readers_in(self, graph: ResolvedGraph) -> dict[Port, list[tuple[ResolvedNode, int]]]:
        if graph not in self._readers:
            self._readers[graph] = _readers(graph.nodes.values())
        return self._readers[graph]


def _readers(nodes: Iterable[ResolvedNode]) -> dict[Port, list[tuple[ResolvedNode, int]]]:
    """For each tensor, the nodes that take it and as which input."""
    readers = defaultdict(list)
    for node in nodes:
        for index, port in enumerate(node.sources):
            readers[port].append((node, index))
    return readers


def _aliases(body: Specialization, node: ResolvedNode, index: int) -> list[tuple[Specialization, Port]] | None:
    """The tensors that may be the handle that ``node`` takes as one input, if all that it does is to pass it on."""
    if Trait.COPY in node.traits:
        return [(body, (node.name, index))]
    first, result = node.op.traits.first_operand, body.results[node.name]
    if first is None or index < first or not result.calls or not all(call.callee.results for call in result.calls):
        return None
    dtype = result.inputs[index].dtype
    passed = {call.callee.graph: (call.callee, (ARGUMENTS, index - first)) for call in result.calls}
    returned = [port for port, output in enumerate(result.outputs) if output.dtype is dtype]
    if Trait.LOOP in node.op.traits:  # a loop gives each handle back in its own place
        returned = [port for port in returned if port == index - first]
    return [*passed.values(), *((body, (node.name, port)) for port in returned)]

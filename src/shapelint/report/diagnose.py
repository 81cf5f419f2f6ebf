"""Turning findings into diagnostics: one for each fault, in a fixed order, with all that leads to its fix."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from attrs import asdict, evolve

from shapelint.checks import CheckContext, Finding
from shapelint.diagnostics import Code, Diagnostic, Severity
from shapelint.diagnostics.places import Operand, Place, Side
from shapelint.graph import Node
from shapelint.refiner import NodeInstance, Reach, frame_of
from shapelint.report.hints import Conflict, Hints
from shapelint.report.places import Places, input_name, tensor_name
from shapelint.report.twins import without_twins
from shapelint.tracing.origins import DimRef, Tracer
from shapelint.tracing.probe import InputPath, Probe, input_paths
from shapelint.tracing.values import range_origin
from shapelint.types import Dim

_SEVERITIES = list(Severity)
_ABOUT_SIZES = (Code.SHAPE_MISMATCH, Code.RANK_MISMATCH, Code.INVALID_ARGUMENT, Code.HANDLE_MISMATCH)
_MAX_SIDES = 12
_MAX_REPEATED_INPUTS = 64
"""A node with more inputs than this lists them all only once, since each input may have its own diagnostic."""


def diagnose(context: CheckContext, findings: Sequence[Finding]) -> tuple[Diagnostic, ...]:
    """Errors come first, then warnings and notes; each in the order of the file."""
    distinct: dict[object, Finding] = {}
    for finding in sorted(findings, key=_severity):
        diagnostic, node, function, instance, _ = finding
        name = node.name if isinstance(node, Node) else node
        # The message of a fault that depends on input types differs from one call or iteration to the next.
        distinct.setdefault(
            (function, name, diagnostic.code, diagnostic.subject or (instance is None and diagnostic.message)), finding
        )
    graph = context.model.graph
    bodies = [graph.nodes, *(function.nodes for function in graph.functions)]
    order: dict[object, int] = {node: index for index, node in enumerate(node for body in bodies for node in body)}
    ordered = sorted(distinct.values(), key=lambda finding: (_severity(finding), order.get(finding.node, -1)))
    return tuple(map(_Diagnoser(context).diagnostic, without_twins(context.model, ordered)))


def _severity(finding: Finding) -> int:
    return _SEVERITIES.index(finding.diagnostic.severity)


class _Diagnoser:
    def __init__(self, context: CheckContext) -> None:
        self._inference = context.inference
        self._places = Places(context)
        self._tracer = Tracer(context.inference)
        self._hints = Hints(context.inference)
        self._listed: set[Node] = set()
        """The nodes whose inputs some diagnostic has listed."""

    def diagnostic(self, finding: Finding) -> Diagnostic:
        diagnostic, node, function, instance, _ = finding
        place = asdict(self._places.of(node, function), recurse=False) if isinstance(node, Node) else None
        conflict = (
            self._conflict(instance, diagnostic)
            if instance and (diagnostic.sizes or diagnostic.code in _ABOUT_SIZES)
            else None
        )
        return evolve(
            diagnostic,
            **(place or {"node": node, "function": function}),
            inputs=self._inputs(instance or self._top_level_instance(node), conflict),
            sides=tuple(self._sides(conflict, diagnostic)) if conflict else (),
            call_path=self._call_path(instance.caller) if instance else (),
            originals=self._places.originals(node, function) if isinstance(node, Node) else (),
            hints=tuple(self._hints.of(finding, conflict)),
        )

    def _inputs(self, instance: NodeInstance | None, conflict: Conflict | None) -> tuple[Operand, ...]:
        if instance is None:
            return ()
        node = instance.node
        ports: Iterable[int] = range(min(len(node.sources), len(instance.result.inputs)))
        if len(node.sources) > _MAX_REPEATED_INPUTS and node.definition in self._listed:
            ports = sorted({each.port for each in conflict.origins}) if conflict else ()
        self._listed.add(node.definition)
        return tuple(_operand(instance, port) for port in ports)

    def _top_level_instance(self, node: Node | str | None) -> NodeInstance | None:
        main = self._inference.main
        resolved = main.graph.nodes.get(node.name) if isinstance(node, Node) else None
        if resolved is None or resolved.definition is not node:
            return None
        return NodeInstance(main, resolved, main.results[resolved.name], Reach.ALWAYS, None)

    def _call_path(self, call: NodeInstance | None) -> tuple[Place, ...]:
        if call is None:
            return ()
        return (
            *self._call_path(call.caller),
            self._places.of(call.node.definition, call.specialization.graph.function_name),
        )

    def _conflict(self, instance: NodeInstance, diagnostic: Diagnostic) -> Conflict:
        frame = frame_of(instance)
        probe = self._tracer.probe(instance.node, instance.result.inputs)
        origins = {}
        for each in _culprits(probe, diagnostic):
            ref = DimRef(frame, instance.node.sources[each.port], each.path)
            # In a dataflow loop, a frame's types cover every iteration, and may not have the faulty one's size.
            origins[each] = self._tracer.origin(ref) if ref.size == each.read(probe.inputs) else ref
        return Conflict(instance.node, probe, origins, frame)

    def _sides(self, conflict: Conflict, diagnostic: Diagnostic) -> Iterator[Side]:
        if diagnostic.code is Code.INDEX_OUT_OF_RANGE:
            names = [input_name(conflict.node, port) for port in range(len(conflict.node.sources))]
            indices = conflict.frame.value(conflict.node.sources[names.index(diagnostic.subject)])
            origin = self._places.of_ref(range_origin(indices))
            yield Side(size=diagnostic.sizes[0], input=diagnostic.subject, part="an element", origin=origin)
        for each, ref in conflict.origins.items():
            if ref:
                yield Side(
                    size=each.read(conflict.probe.inputs),
                    input=input_name(conflict.node, each.port),
                    part=str(each.path),
                    origin=self._places.of_ref(ref),
                )


def _culprits(probe: Probe, diagnostic: Diagnostic) -> list[InputPath]:
    if diagnostic.code is Code.RANK_MISMATCH:
        return probe.rank_culprits()
    if diagnostic.code is Code.INDEX_OUT_OF_RANGE:  # the index itself is no size, and is traced by its range
        return [each for each in input_paths(probe.inputs) if each.read(probe.inputs) == diagnostic.sizes[1]][:1]
    return _disagreeing(probe, diagnostic.sizes)


def _disagreeing(probe: Probe, sizes: tuple[Dim, ...]) -> list[InputPath]:
    """Where each of a fault's sizes is in the node's inputs. A size that comes from an attr is left out."""
    culprits = probe.culprits()
    others = [each for each in input_paths(probe.inputs) if each.path.kind != "rank"]
    if culprits:  # the other side is then an attr, or what a resource was declared to hold
        others = [each for each in others if each.path.part is not None]
    found = []
    for size in sizes:
        matches = [each for each in culprits if each.read(probe.inputs) == size]
        if not matches:
            matches = [each for each in others if each.read(probe.inputs) == size]
            if len(matches) > 1:  # to pick among several would be to guess
                continue
        found += matches[:1]
    return found or culprits[:_MAX_SIDES]


def _operand(instance: NodeInstance, port: int) -> Operand:
    graph, node = instance.specialization.graph, instance.node
    source = node.sources[port]
    producer = graph.nodes.get(source[0])
    return Operand(
        name=input_name(node, port),
        tensor=tensor_name(graph, source),
        op=producer.definition.op if producer else None,
        type=instance.result.inputs[port],
    )

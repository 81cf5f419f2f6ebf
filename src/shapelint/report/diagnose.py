"""Turning findings into diagnostics: one for each fault, in a fixed order, with all that leads to its fix."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attrs import asdict

from shapelint.checks import Finding, Subject
from shapelint.diagnostics import Code, Diagnostic, Fault, Operand, Place, Severity, Side
from shapelint.graph import Node
from shapelint.refiner import Reach, Site
from shapelint.report.hints import Conflict, Hints
from shapelint.report.origins import Spot, Tracer
from shapelint.report.places import Places, input_name, tensor_name
from shapelint.report.probe import InputSlot, Probe, input_slots
from shapelint.types import Dim

_SEVERITIES = list(Severity)
_ABOUT_SIZES = (Code.SHAPE_MISMATCH, Code.RANK_MISMATCH, Code.INVALID_ARGUMENT, Code.HANDLE_MISMATCH)
_MAX_SIDES = 12


def diagnose(subject: Subject, findings: Sequence[Finding]) -> tuple[Diagnostic, ...]:
    """Errors come first, then warnings and notes; each in the order of the file."""
    distinct: dict[object, Finding] = {}
    for finding in sorted(findings, key=_severity):
        fault, node, function, site = finding
        name = node.name if isinstance(node, Node) else node
        # The message of a fault that depends on input types differs from one call or iteration to the next.
        distinct.setdefault((function, name, fault.code, fault.subject or (site is None and fault.message)), finding)
    graph = subject.model.graph
    bodies = [graph.nodes, *(function.nodes for function in graph.functions)]
    order: dict[object, int] = {node: index for index, node in enumerate(node for body in bodies for node in body)}
    ordered = sorted(distinct.values(), key=lambda finding: (_severity(finding), order.get(finding.node, -1)))
    return tuple(map(_Diagnoser(subject).diagnostic, ordered))


def _severity(finding: Finding) -> int:
    return _SEVERITIES.index(finding.fault.severity)


class _Diagnoser:
    def __init__(self, subject: Subject) -> None:
        self._inference = subject.inference
        self._places = Places(subject.model.graph)
        self._tracer = Tracer(subject.inference)
        self._hints = Hints(subject.inference)

    def diagnostic(self, finding: Finding) -> Diagnostic:
        fault, node, function, site = finding
        place = asdict(self._places.of(node, function), recurse=False) if isinstance(node, Node) else None
        conflict = self._conflict(site, fault) if site and (fault.sides or fault.code in _ABOUT_SIZES) else None
        return Diagnostic(
            code=fault.code,
            severity=fault.severity,
            message=fault.message,
            **place or {"node": node, "function": function},
            inputs=tuple(_operands(site or self._top_level_site(node))),
            sides=tuple(self._sides(conflict)) if conflict else (),
            call_path=self._call_path(site.caller) if site else (),
            originals=self._places.originals(node, function) if isinstance(node, Node) else (),
            hints=tuple(self._hints.of(finding, conflict)),
        )

    def _top_level_site(self, node: Node | str | None) -> Site | None:
        main = self._inference.main
        step = main.plan.steps.get(node.name) if isinstance(node, Node) else None
        return Site(main, step, main.outcomes[step.name], Reach.ALWAYS, None) if step and step.node is node else None

    def _call_path(self, call: Site | None) -> tuple[Place, ...]:
        if call is None:
            return ()
        return (*self._call_path(call.caller), self._places.of(call.step.node, call.activation.plan.function_name))

    def _conflict(self, site: Site, fault: Fault) -> Conflict:
        frame = self._tracer.frame(site)
        probe = self._tracer.probe(frame, site.step, site.outcome.inputs)
        origins = {}
        for each in probe.rank_culprits() if fault.code is Code.RANK_MISMATCH else _disagreeing(probe, fault.sides):
            spot = Spot(frame, site.step.sources[each.port], each.slot)
            # In a dataflow loop, a frame's types cover every iteration, and may not have the faulty one's size.
            origins[each] = self._tracer.origin(spot) if spot.size == each.read(probe.inputs) else spot
        return Conflict(site.step, probe, origins, frame)

    def _sides(self, conflict: Conflict) -> Iterator[Side]:
        for each, origin in conflict.origins.items():
            if origin:
                yield Side(
                    size=each.read(conflict.probe.inputs),
                    input=input_name(conflict.step, each.port),
                    part=str(each.slot),
                    origin=self._places.of_spot(origin),
                )


def _disagreeing(probe: Probe, sizes: tuple[Dim, ...]) -> list[InputSlot]:
    """Where in a node's inputs the sizes of its fault are. One that comes from an attr is nowhere."""
    culprits = probe.culprits()
    others = [each for each in input_slots(probe.inputs) if each.slot.kind != "rank"]
    if culprits:  # the other side is then an attr, or what a resource was declared to hold
        others = [each for each in others if each.slot.part is not None]
    found = []
    for size in sizes:
        matches = [each for each in culprits if each.read(probe.inputs) == size]
        if not matches:
            matches = [each for each in others if each.read(probe.inputs) == size]
            matches *= len(matches) == 1  # to pick among several would be to guess
        found += matches[:1]
    return found or culprits[:_MAX_SIDES]


def _operands(site: Site | None) -> Iterator[Operand]:
    if site is None:
        return
    plan, step = site.activation.plan, site.step
    for port, (source, tensor) in enumerate(zip(step.sources, site.outcome.inputs)):
        producer = plan.steps.get(source[0])
        op = producer.node.op if producer else None
        yield Operand(name=input_name(step, port), tensor=tensor_name(plan, source), op=op, type=tensor)

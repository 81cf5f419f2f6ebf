"""Saying where each dim of a tensor came from, or where it was lost and what would restore it."""

from __future__ import annotations

from typing import NamedTuple

from shapelint.checks import Subject
from shapelint.diagnostics import Place, Severity
from shapelint.diagnostics.spelling import Spelling
from shapelint.errors import UsageError
from shapelint.graph import split_tensor_name
from shapelint.refiner import Reach, Step
from shapelint.refiner.plan import ARGUMENTS, Port
from shapelint.registry import Role
from shapelint.report.origins import Frame, Spot, Tracer, is_loop
from shapelint.report.places import Places, input_name, tensor_name
from shapelint.report.probe import Slot, shape_slots
from shapelint.signatures import read_signatures
from shapelint.types import UNKNOWN, Dim, Expr, TensorType, is_made_up

_MAX_LINKS = 1000


class Link(NamedTuple):
    """One statement about a size, which reads ``<before> <place><after>``."""

    before: str
    place: Place
    after: str = ""
    remedy: str = ""
    is_root: bool = True
    """Nothing further upstream has a part in it."""


class Explanation(NamedTuple):
    tensor: str
    place: Place
    type: TensorType
    sizes: list[tuple[Slot, Dim, list[Link]]]


def explain(subject: Subject, name: str, function: str | None = None) -> Explanation:
    """Trace a tensor of the top level, or one of ``function`` in its first call."""
    explainer = _Explainer(subject)
    frame = explainer.frame_of(function)
    port = _find(subject, frame, name)
    tensor = frame.tensor(port)
    return Explanation(
        tensor_name(frame.activation.plan, port),
        explainer.places.of_spot(Spot(frame, port, Slot("rank"))),
        tensor,
        [(slot, slot.read(tensor), explainer.links(Spot(frame, port, slot))) for slot in shape_slots(tensor)],
    )


def _find(subject: Subject, frame: Frame, name: str) -> Port:
    plan, outcomes = frame.activation.plan, frame.activation.outcomes
    aliases: dict[str, Port] = {}
    if plan.arguments:
        aliases = {plan.arguments.name(index): (ARGUMENTS, index) for index in range(len(plan.arguments.dtypes))}
    else:
        for signature in reversed(read_signatures(subject.model, subject.options.signature).values()):
            aliases.update((entry.label, entry.port) for entry in signature.inputs + signature.outputs)
    node, index = (name, 0) if name in plan.steps else aliases.get(name) or split_tensor_name(name)
    if node in outcomes and 0 <= index < len(outcomes[node].outputs):
        return node, index
    if node in plan.steps:
        raise UsageError(f"node '{node}' has no output {index}")
    owner = f"function '{plan.function_name}'" if plan.function else "the graph"
    holders = [each.name for each in subject.model.graph.functions if any(n.name == node for n in each.nodes)]
    if holders and not plan.function:
        raise UsageError(f"{owner} has no tensor '{name}' at top level; try --function {holders[0]}")
    raise UsageError(f"{owner} has no tensor '{name}'{Spelling([*plan.steps, *aliases]).suggestion(node)}")


class _Explainer:
    def __init__(self, subject: Subject) -> None:
        self._inference = subject.inference
        self._tracer = Tracer(subject.inference)
        self.places = Places(subject.model.graph)

    def frame_of(self, function: str | None) -> Frame:
        inference, tracer = self._inference, self._tracer
        if function is None:
            return tracer.root(inference.main)
        calls = [
            (max(reach, site.reach), site, callee)
            for site in inference.sites
            for callee, reach in site.outcome.calls
            if callee.plan.function_name == function and callee.outcomes
        ]
        if calls:
            _, site, callee = min(calls, key=lambda call: call[0])
            return tracer.frame(site).enter(site.step, callee)
        for activation, _ in inference.uncalled:
            if activation.plan.function_name == function:
                return tracer.root(activation)
        suggestion = Spelling(inference.library.functions).suggestion(function)
        raise UsageError(f"the graph runs no function '{function}'{suggestion}")

    def links(self, spot: Spot) -> list[Link]:
        """The nodes that have a part in a size, nearest first."""
        links: list[Link] = []
        pending, seen = [spot], set()
        while pending and len(links) < _MAX_LINKS:
            origin = self._tracer.origin(spot := pending.pop())
            if origin is None:
                links.append(Link(f"{spot.size} comes from too far upstream of", self.places.of_spot(spot)))
            elif origin not in seen:
                seen.add(origin)
                link, ingredients = (self._loss(origin), []) if origin.size is UNKNOWN else self._making(origin)
                links.append(link)
                pending += reversed(ingredients)
        return links

    def _making(self, origin: Spot) -> tuple[Link, list[Spot]]:
        size, step, place = origin.size, origin.step, self.places.of_spot(origin)
        if step and (ingredients := self._tracer.ingredients(origin)):
            parts = [f"{spot.size} ({each.slot} of '{input_name(step, each.port)}')" for each, spot in ingredients]
            link = Link(f"{size} is computed by", place, f" from {_joined(parts)}", is_root=False)
            return link, [spot for _, spot in ingredients]
        if self._tracer.is_fed(origin):
            return Link(f"{size} is {origin.slot} of the input", place), []
        if isinstance(size, Expr) and any(map(is_made_up, size.symbols)):
            return Link(f"{size} depends on the data at", place, remedy=_ENSURE_SHAPE), []
        if step is None or not step.sources:
            return Link(f"{size} is {origin.slot} of", place), []
        return Link(f"{size} is set by", place), []

    def _loss(self, origin: Spot) -> Link:
        step, place = origin.step, self.places.of_spot(origin)
        if step is None:
            if origin.frame.caller:
                return Link("it is lost at the argument", place, ", which varies from call to call", _ENSURE_SHAPE)
            return Link("nothing calls the function that takes", place, ", and no shape is recorded for it")
        cause, remedy = self._cause(origin, step)
        return Link("it is lost at", place, f": {cause}", remedy)

    def _cause(self, origin: Spot, step: Step) -> tuple[str, str]:
        op = step.op
        if op.op_def is None:
            return "the op is not registered", "declare the op and its shape function in a --plugin"
        if errors := [fault for fault in (*step.faults, *origin.outcome.faults) if fault.severity is Severity.ERROR]:
            return errors[0].message, "fix that error"
        if origin.slot.kind == "element":
            remedy = _ENSURE_SHAPE if step.sources else "make it a constant, or compute it from shapes"
            return f"its {origin.slot} decides the size, and is known only at run time", remedy
        feed = f"--input {step.name if not origin.port[1] else tensor_name(origin.frame.activation.plan, origin.port)}"
        can_feed = origin.frame.activation is self._inference.main and origin.slot.part is None
        state = f"state the shape with {feed}=SHAPE" if can_feed else _ENSURE_SHAPE
        if op.rule is None:
            return "the op has no shape function", f"give it one in a --plugin, or {state}"
        if op.rule.function is None:
            return "the graph does not tell what this op gives", state
        if len(sizes := _meeting_sizes(origin, step)) > 1:
            seen = ", ".join(str(size) for size in sizes if size is not UNKNOWN)
            return f"its {origin.slot} differs between branches or iterations ({seen})", f"make them agree, or {state}"
        if not step.sources or self._tracer.is_fed(origin):
            return f"it does not declare its {origin.slot}", state if can_feed else "declare the shape in its attrs"
        return f"its {origin.slot} does not follow from the types of its inputs", _ENSURE_SHAPE


_ENSURE_SHAPE = "state the shape with tf.ensure_shape, if you know it"


def _meeting_sizes(origin: Spot, step: Step) -> list[Dim]:
    """The sizes that a node must cover because control flow brings any one of them."""
    outcome, index = origin.outcome, origin.port[1]
    meeting = list(origin.frame.inputs(step)) if step.op.role is Role.MERGE else []
    for callee, reach in outcome.calls:
        if reach is not Reach.NEVER and len(callee.results) == len(outcome.outputs):
            meeting.append(callee.results[index])
    if is_loop(outcome):
        meeting.insert(0, outcome.inputs[index])
    dtype = outcome.outputs[index].dtype
    return list(dict.fromkeys(origin.slot.read(each) for each in meeting if each.dtype is dtype and not each.dead))[:4]


def _joined(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))

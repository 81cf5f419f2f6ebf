"""Saying where each dim of a tensor came from, or where it was lost and what would restore it."""

from __future__ import annotations

from typing import NamedTuple

from shapelint.checks import CheckContext
from shapelint.checks.gaps import why_opaque
from shapelint.diagnostics import Severity, join_words
from shapelint.diagnostics.places import Place
from shapelint.diagnostics.spelling import Spelling
from shapelint.errors import UsageError
from shapelint.graph import split_tensor_name
from shapelint.graph.signatures import read_signatures
from shapelint.refiner import ARGUMENTS, Frame, Port, Reach, ResolvedNode, frame_of
from shapelint.registry import Role, Trait
from shapelint.report.places import Places, input_name, tensor_name
from shapelint.tracing.origins import DimRef, Tracer
from shapelint.tracing.probe import TypePath, shape_paths
from shapelint.types import UNKNOWN, Dim, Expr, TensorType, is_data_dependent

_MAX_LINKS = 1000


class Link(NamedTuple):
    """One statement about a size, which reads ``<before> <place><after>``."""

    before: str
    place: Place
    after: str = ""
    remedy: str = ""
    is_root: bool = True
    """Whether the size starts here, and depends on nothing further upstream."""
    is_constant: bool = False


class Explanation(NamedTuple):
    tensor: str
    place: Place
    type: TensorType
    sizes: list[tuple[TypePath, Dim, list[Link]]]


def explain(context: CheckContext, name: str, function: str | None = None) -> Explanation:
    """Trace a tensor of the top level, or one of ``function`` in its first call."""
    explainer = _Explainer(context)
    frame = explainer.frame_of(function)
    port = _find(context, frame, name)
    tensor = frame.tensor(port)
    return Explanation(
        tensor_name(frame.specialization.graph, port),
        explainer.places.of_ref(DimRef(frame, port, TypePath("rank"))),
        tensor,
        [(path, path.read(tensor), explainer.links(DimRef(frame, port, path))) for path in shape_paths(tensor)],
    )


def _find(context: CheckContext, frame: Frame, name: str) -> Port:
    graph, results = frame.specialization.graph, frame.specialization.results
    aliases: dict[str, Port] = {}
    if graph.arguments:
        aliases = {graph.arguments.name(index): (ARGUMENTS, index) for index in range(len(graph.arguments.dtypes))}
    else:
        for signature in reversed(read_signatures(context.model, context.options.signature).values()):
            aliases.update((entry.label, entry.port) for entry in signature.inputs + signature.outputs)
    node, index = (name, 0) if name in graph.nodes else aliases.get(name) or split_tensor_name(name)
    if node in results and 0 <= index < len(results[node].outputs):
        return node, index
    if node in graph.nodes:
        raise UsageError(f"node '{node}' has no output {index}")
    owner = f"function '{graph.function_name}'" if graph.function else "the graph"
    holders = [each.name for each in context.model.graph.functions if any(n.name == node for n in each.nodes)]
    if holders and not graph.function:
        raise UsageError(f"{owner} has no tensor '{name}' at top level; try --function {holders[0]}")
    raise UsageError(f"{owner} has no tensor '{name}'{Spelling([*graph.nodes, *aliases]).suggestion(node)}")


class _Explainer:
    def __init__(self, context: CheckContext) -> None:
        self._inference = context.inference
        self._tracer = Tracer(context.inference)
        self.places = Places(context)

    def frame_of(self, function: str | None) -> Frame:
        inference = self._inference
        if function is None:
            return Frame(inference.main)
        calls = [
            (max(call.reach, instance.reach), instance, call.callee)
            for instance in inference.instances
            for call in instance.result.calls
            if call.callee.graph.function_name == function and call.callee.results
        ]
        if calls:
            _, instance, callee = min(calls, key=lambda call: call[0])
            return frame_of(instance).enter(instance.node, callee)
        for call in inference.uncalled:
            if call.callee.graph.function_name == function:
                return Frame(call.callee)
        suggestion = Spelling(inference.program.functions).suggestion(function)
        raise UsageError(f"the graph runs no function '{function}'{suggestion}")

    def links(self, ref: DimRef) -> list[Link]:
        """The nodes that contribute to a size, nearest first."""
        links: list[Link] = []
        pending, seen = [ref], set()
        while pending and len(links) < _MAX_LINKS:
            origin = self._tracer.origin(ref := pending.pop())
            if origin is None:
                links.append(Link(f"{ref.size} comes from too far upstream of", self.places.of_ref(ref)))
            elif origin not in seen:
                seen.add(origin)
                link, ingredients = (self._loss(origin), []) if origin.size is UNKNOWN else self._making(origin)
                links.append(link)
                pending += reversed(ingredients)
        return links

    def _making(self, origin: DimRef) -> tuple[Link, list[DimRef]]:
        size, node, place = origin.size, origin.node, self.places.of_ref(origin)
        if node and (ingredients := self._tracer.ingredients(origin)):
            parts = [f"{ref.size} ({each.path} of '{input_name(node, each.port)}')" for each, ref in ingredients]
            link = Link(f"{size} is computed by", place, f" from {join_words(parts)}", is_root=False)
            return link, [ref for _, ref in ingredients]
        if self._tracer.is_fed(origin):
            return Link(f"{size} is {origin.path} of the input", place), []
        if isinstance(size, Expr) and any(map(is_data_dependent, size.symbols)):
            return Link(f"{size} depends on the data at", place, remedy=_ENSURE_SHAPE), []
        if node is None or not node.sources:
            is_constant = node is not None and Trait.CONSTANT in node.traits
            return Link(f"{size} is {origin.path} of", place, is_constant=is_constant), []
        return Link(f"{size} is set by", place), []

    def _loss(self, origin: DimRef) -> Link:
        node, place = origin.node, self.places.of_ref(origin)
        if node is None:
            if origin.frame.caller:
                return Link("it is lost at the argument", place, ", which varies from call to call", _ENSURE_SHAPE)
            return Link("nothing calls the function that takes", place, ", and no shape is recorded for it")
        cause, remedy = self._cause(origin, node)
        return Link("it is lost at", place, f": {cause}", remedy)

    def _cause(self, origin: DimRef, node: ResolvedNode) -> tuple[str, str]:
        op = node.op
        if op.op_def is None:
            return "the op is not registered", "declare the op and its shape function in a --plugin"
        if errors := [
            diagnostic
            for diagnostic in (*node.diagnostics, *origin.result.diagnostics)
            if diagnostic.severity is Severity.ERROR
        ]:
            return errors[0].message, "fix that error"
        if origin.path.kind == "element":
            remedy = _ENSURE_SHAPE if node.sources else "make it a constant, or compute it from shapes"
            return f"its {origin.path} decides the size, and is known only at run time", remedy
        tensor = tensor_name(origin.frame.specialization.graph, origin.port) if origin.port[1] else node.name
        can_feed = origin.frame.specialization is self._inference.main and origin.path.part is None
        state = f"state the shape with --input {tensor}=SHAPE" if can_feed else _ENSURE_SHAPE
        if op.definition is None:
            return "the op has no shape function", f"give it one in a --plugin, or {state}"
        if reason := why_opaque(op):
            return reason, state
        if (limits := self._inference.limits_reached) and (origin.result.calls or op.role):
            return f"the analysis was cut short, since {join_words(limits)}", state
        if len(sizes := _meeting_sizes(origin, node)) > 1:
            seen = ", ".join(str(size) for size in sizes if size is not UNKNOWN)
            return f"its {origin.path} differs between branches or iterations ({seen})", f"make them agree, or {state}"
        if not node.sources or self._tracer.is_fed(origin):
            return f"it does not declare its {origin.path}", state if can_feed else "declare the shape in its attrs"
        return f"its {origin.path} does not follow from the types of its inputs", _ENSURE_SHAPE


_ENSURE_SHAPE = "state the shape with tf.ensure_shape, if you know it"


def _meeting_sizes(origin: DimRef, node: ResolvedNode) -> list[Dim]:
    """The distinct sizes that the branches or the iterations of a control-flow node give it."""
    result, index = origin.result, origin.port[1]
    meeting = list(origin.frame.inputs(node)) if node.op.role is Role.MERGE else []
    for call in result.calls:
        if call.reach is not Reach.NEVER and len(call.callee.outputs) == len(result.outputs):
            meeting.append(call.callee.outputs[index])
    if Trait.LOOP in node.op.traits:
        meeting.insert(0, result.inputs[len(result.inputs) - len(result.outputs) + index])
    dtype = result.outputs[index].dtype
    return list(dict.fromkeys(origin.path.read(each) for each in meeting if each.dtype is dtype and not each.dead))[:4]

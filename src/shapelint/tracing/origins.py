"""Following a size upstream, across calls, to the node that made it or lost it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from shapelint.refiner import (
    ARGUMENTS,
    NOWHERE,
    Frame,
    Inference,
    NodeResult,
    Port,
    Reach,
    ResolvedNode,
)
from shapelint.registry import Role, Trait
from shapelint.tracing.probe import InputPath, Probe, TypePath, input_paths
from shapelint.types import UNKNOWN, Dim, TensorType

MAX_HOPS = 50_000
"""The most edges that one report follows. Past it, sizes go untraced."""


class DimRef(NamedTuple):
    """One number in the type of one tensor."""

    frame: Frame
    port: Port
    path: TypePath

    @property
    def size(self) -> Dim:
        return self.path.read(self.frame.tensor(self.port))

    @property
    def node(self) -> ResolvedNode | None:
        """The node that gives the tensor; ``None`` for a function's argument, and past a broken edge."""
        return self.frame.specialization.graph.nodes.get(self.port[0])

    @property
    def result(self) -> NodeResult:
        return self.frame.specialization.results[self.port[0]]


class Tracer:
    """Traces sizes to their origins. Results are cached, so many faults after one long chain share the work."""

    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._probes: dict[object, Probe] = {}
        self._origins: dict[DimRef, DimRef | None] = {}

    def probe(self, node: ResolvedNode, inputs: tuple[TensorType, ...]) -> Probe:
        key = (node.op, inputs)
        if key not in self._probes:
            self._probes[key] = Probe(self._inference, node, inputs)
        return self._probes[key]

    def is_fed(self, ref: DimRef) -> bool:
        return ref.frame.specialization is self._inference.main and ref.port in self._inference.fed

    def origin(self, ref: DimRef) -> DimRef | None:
        """Where the size at ``ref`` first appears; for an unknown one, where it is first unknown."""
        path: dict[DimRef, None] = {}
        while ref not in self._origins and ref not in path:
            if len(self._origins) + len(path) > MAX_HOPS:
                self._origins[ref] = None
                break
            path[ref] = None
            ref = self._passed_from(ref) or ref
        found = self._origins.get(ref, ref)
        self._origins.update(dict.fromkeys(path, found))
        return found

    def ingredients(self, ref: DimRef) -> list[tuple[InputPath, DimRef]]:
        """The input sizes that the node at an origin computes its size from."""
        node, frame = ref.node, ref.frame
        if node is None or self.is_fed(ref):
            return []
        used = self.probe(node, frame.inputs(node)).dependencies(ref.port[1], ref.path) or []
        return [(each, DimRef(frame, node.sources[each.port], each.path)) for each in used]

    def _passed_from(self, ref: DimRef) -> DimRef | None:
        """The dim one edge upstream that has the same size, or whose being unknown makes this one so."""
        frame, node = ref.frame, ref.node
        if node is None:
            return _argument_source(ref) if ref.port[0] == ARGUMENTS else None
        if (not node.sources and not ref.result.calls) or self.is_fed(ref):
            return None
        if ref.result.calls:
            return _call_source(ref, node)
        if ref.size is UNKNOWN and (ref.result.diagnostics or node.op.is_opaque):
            return None
        inputs = frame.inputs(node)
        used = None if node.op.role else self.probe(node, inputs).dependencies(ref.port[1], ref.path)
        if not used:
            used = _likely_sources(ref, inputs, is_constant=used is not None)
        nodes = frame.specialization.graph.nodes
        for port, path in used:
            producer = nodes.get(node.sources[port][0])
            is_back_edge = producer is not None and producer.op.role is Role.NEXT_ITERATION
            if not is_back_edge and node.sources[port] != NOWHERE and path.read(inputs[port]) == ref.size:
                return DimRef(frame, node.sources[port], path)
        return None


def _likely_sources(ref: DimRef, inputs: tuple[TensorType, ...], is_constant: bool) -> list[InputPath]:
    """Where a size may come from, best guess first, if probing does not show it."""
    if ref.path.kind == "rank" and ref.size is not UNKNOWN:
        live = [port for port, tensor in enumerate(inputs) if not tensor.dead]
        return [] if is_constant else [InputPath(port, ref.path) for port in live]
    paths = input_paths(inputs)
    if is_constant:  # the shapes of tensors with values were not varied
        return [each for each in paths if inputs[each.port].value and each.path == ref.path and ref.path.kind == "dim"]
    if ref.size is UNKNOWN and ref.path.kind != "element":
        kinds = ("rank",) if ref.path.kind == "rank" else ("rank", "dim")
        vectors = [each for each in paths if each.path.kind == "dim" and _is_index_vector(inputs[each.port])]
        return _alike_first(ref, [each for each in paths if each.path.kind in kinds], inputs) + vectors
    return _alike_first(ref, paths, inputs)


def _is_index_vector(tensor: TensorType) -> bool:
    """Whether the tensor's length may decide a rank."""
    return tensor.shape.rank == 1 and tensor.dtype is not None and tensor.dtype.is_integer


def _alike_first(ref: DimRef, paths: Iterable[InputPath], inputs: tuple[TensorType, ...]) -> list[InputPath]:
    """``paths``, with those most like ``ref``'s first. A rank is included only if it is unknown."""
    sizes = [each for each in paths if each.path.kind != "rank" or each.read(inputs) is UNKNOWN]
    live = [each for each in sizes if not inputs[each.port].dead] or sizes
    return sorted(live, key=lambda each: (each.path.kind != ref.path.kind, each.path.at != ref.path.at))


def _passed_in(ref: DimRef, frame: Frame, call: ResolvedNode, preferred: int) -> DimRef | None:
    """The input of ``call`` that has the size at ``ref``."""
    inputs = frame.inputs(call)
    if 0 <= preferred < len(inputs) and ref.path.read(inputs[preferred]) == ref.size:
        return DimRef(frame, call.sources[preferred], ref.path)
    for port, tensor in enumerate(inputs):
        if tensor.handle and ref.port[1] < len(tensor.handle.parts) and ref.path.part is None:
            path = ref.path._replace(part=ref.port[1])  # a dataset's components are the first arguments
            if path.read(tensor) == ref.size:
                return DimRef(frame, call.sources[port], path)
    return None


def _argument_source(ref: DimRef) -> DimRef | None:
    """The call's input that became this argument. If the op has no mapping, inputs are matched from the end."""
    caller, call = ref.frame.caller, ref.frame.call
    if caller is None or call is None:
        return None
    index = ref.port[1]
    operand = call.op.traits.operand_of(index)
    if operand is None:
        operand = len(call.sources) - len(ref.result.outputs) + index
    return _passed_in(ref, caller, call, operand) or _earlier_iteration(ref, caller, call)


def _earlier_iteration(ref: DimRef, caller: Frame, call: ResolvedNode) -> DimRef | None:
    """The result of a loop's body that became this argument."""
    result, index = caller.specialization.results[call.name], ref.port[1]
    if ref.size is UNKNOWN or Trait.LOOP not in call.op.traits:
        return None
    index -= len(ref.result.outputs) - len(result.outputs)  # a counter may come before the loop's variables
    for body in (each.callee for each in result.calls if index >= 0):
        if _same_dtypes(body.outputs, result.outputs) and ref.path.read(body.outputs[index]) == ref.size:
            return DimRef(caller.enter(call, body), body.graph.returns[index], ref.path)
    return None


def _call_source(ref: DimRef, call: ResolvedNode) -> DimRef | None:
    """The result of a called function that becomes the tensor at ``ref``, or a part of what that holds."""
    port, path = ref.port[1], ref.path
    for callee in (each.callee for each in ref.result.calls if each.reach is not Reach.NEVER):
        if not callee.results:
            continue
        frame, results = ref.frame.enter(call, callee), callee.graph.returns
        if _same_dtypes(callee.outputs, ref.result.outputs):
            inner = DimRef(frame, results[port], path)
        elif path.part is not None and path.part < len(results):
            inner = DimRef(frame, results[path.part], path._replace(part=None))
        else:
            continue
        if inner.size == ref.size and not (inner.size is UNKNOWN and _is_lost_on_entry(inner)):
            return inner
    if Trait.LOOP in call.op.traits:
        return _passed_in(ref, ref.frame, call, len(call.sources) - len(ref.result.outputs) + port)
    return None


def _same_dtypes(these: tuple[TensorType, ...], those: tuple[TensorType, ...]) -> bool:
    return [each.dtype for each in these] == [each.dtype for each in those]


def _is_lost_on_entry(result: DimRef) -> bool:
    """Whether a loop variable is known on entry but unknown as the body's argument, so that the loop itself lost it."""
    frame = result.frame
    assert frame.call is not None and frame.caller is not None
    arguments, results = frame.specialization.results[ARGUMENTS].outputs, frame.specialization.graph.returns
    entering = frame.caller.inputs(frame.call)
    if Trait.LOOP not in frame.call.op.traits or not len(arguments) == len(results) == len(entering):
        return False
    index = results.index(result.port)
    return result.path.read(arguments[index]) is UNKNOWN and result.path.read(entering[index]) is not UNKNOWN

"""Following a size upstream, across calls, to the node that made it or lost it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from shapelint.refiner import Activation, Inference, Outcome, Reach, Site, Step
from shapelint.refiner.plan import ARGUMENTS, NOWHERE, Port
from shapelint.registry import Role
from shapelint.report.probe import InputSlot, Probe, Slot, input_slots
from shapelint.types import UNKNOWN, Dim, TensorType

MAX_HOPS = 50_000
"""The most edges that one report follows. Past it, sizes go untraced."""


class Frame:
    """An activation, as entered by one particular chain of calls."""

    __slots__ = ("_callees", "activation", "call", "caller")

    def __init__(self, activation: Activation, caller: Frame | None = None, call: Step | None = None) -> None:
        self.activation = activation
        self.caller = caller
        self.call = call
        self._callees: dict[tuple[Step, Activation], Frame] = {}

    def enter(self, call: Step, callee: Activation) -> Frame:
        return self._callees.setdefault((call, callee), Frame(callee, self, call))

    def tensor(self, port: Port) -> TensorType:
        return self.activation.outcomes[port[0]].outputs[port[1]]

    def inputs(self, step: Step) -> tuple[TensorType, ...]:
        return tuple(map(self.tensor, step.sources))


class Spot(NamedTuple):
    """One number in the type of one tensor."""

    frame: Frame
    port: Port
    slot: Slot

    @property
    def size(self) -> Dim:
        return self.slot.read(self.frame.tensor(self.port))

    @property
    def step(self) -> Step | None:
        """The node that gives the tensor; ``None`` for a function's argument, and past a broken edge."""
        return self.frame.activation.plan.steps.get(self.port[0])

    @property
    def outcome(self) -> Outcome:
        return self.frame.activation.outcomes[self.port[0]]


class Tracer:
    """Each spot is traced once, so a thousand faults at the end of one long chain cost little more than one."""

    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._roots: dict[Activation, Frame] = {}
        self._probes: dict[object, Probe] = {}
        self._origins: dict[Spot, Spot | None] = {}
        self._fed = {(feed.node, feed.port) for feed in inference.feeds}

    def root(self, activation: Activation) -> Frame:
        return self._roots.setdefault(activation, Frame(activation))

    def frame(self, site: Site) -> Frame:
        if site.caller is None:
            return self.root(site.activation)
        return self.frame(site.caller).enter(site.caller.step, site.activation)

    def probe(self, frame: Frame, step: Step, inputs: tuple[TensorType, ...]) -> Probe:
        key = (step.op, inputs)
        if key not in self._probes:
            self._probes[key] = Probe(self._inference, frame.activation.plan, step, inputs)
        return self._probes[key]

    def is_fed(self, spot: Spot) -> bool:
        return spot.frame.activation is self._inference.main and spot.port in self._fed

    def origin(self, spot: Spot) -> Spot | None:
        """Where the size at ``spot`` first appears; for an unknown one, where it is first unknown."""
        path: dict[Spot, None] = {}
        while spot not in self._origins and spot not in path:
            if len(self._origins) + len(path) > MAX_HOPS:
                self._origins[spot] = None
                break
            path[spot] = None
            spot = self._passed_from(spot) or spot
        found = self._origins.get(spot, spot)
        self._origins.update(dict.fromkeys(path, found))
        return found

    def ingredients(self, spot: Spot) -> list[tuple[InputSlot, Spot]]:
        """The input sizes that the node at an origin computes its size from."""
        step, frame = spot.step, spot.frame
        if step is None or self.is_fed(spot):
            return []
        used = self.probe(frame, step, frame.inputs(step)).dependencies(spot.port[1], spot.slot) or []
        return [(each, Spot(frame, step.sources[each.port], each.slot)) for each in used]

    def _passed_from(self, spot: Spot) -> Spot | None:
        """The spot one edge upstream that has the same size, or whose being unknown makes this one so."""
        frame, step = spot.frame, spot.step
        if step is None:
            return _argument_source(spot) if spot.port[0] == ARGUMENTS else None
        if (not step.sources and not spot.outcome.calls) or self.is_fed(spot):
            return None
        if spot.outcome.calls:
            return _call_source(spot, step)
        if spot.size is UNKNOWN and (spot.outcome.faults or not (step.op.rule and step.op.rule.function)):
            return None
        inputs = frame.inputs(step)
        used = None if step.op.role else self.probe(frame, step, inputs).dependencies(spot.port[1], spot.slot)
        if not used:
            used = _likely_sources(spot, inputs, is_constant=used is not None)
        steps = frame.activation.plan.steps
        for port, slot in used:
            producer = steps.get(step.sources[port][0])
            is_back_edge = producer is not None and producer.op.role is Role.NEXT_ITERATION
            if not is_back_edge and step.sources[port] != NOWHERE and slot.read(inputs[port]) == spot.size:
                return Spot(frame, step.sources[port], slot)
        return None


def _likely_sources(spot: Spot, inputs: tuple[TensorType, ...], is_constant: bool) -> list[InputSlot]:
    """Where a size may come from, best guess first, if probing does not show it."""
    if spot.slot.kind == "rank" and spot.size is not UNKNOWN:
        live = [port for port, tensor in enumerate(inputs) if not tensor.dead]
        return [] if is_constant else [InputSlot(port, spot.slot) for port in live]
    slots = input_slots(inputs)
    if is_constant:  # the shapes of tensors with values were not varied
        return [
            each for each in slots if inputs[each.port].value and each.slot == spot.slot and spot.slot.kind == "dim"
        ]
    if spot.size is UNKNOWN and spot.slot.kind != "element":
        kinds = ("rank",) if spot.slot.kind == "rank" else ("rank", "dim")
        vectors = [each for each in slots if each.slot.kind == "dim" and _is_index_vector(inputs[each.port])]
        return _alike_first(spot, [each for each in slots if each.slot.kind in kinds], inputs) + vectors
    return _alike_first(spot, slots, inputs)


def _is_index_vector(tensor: TensorType) -> bool:
    """Whether the tensor's length may decide a rank."""
    return tensor.shape.rank == 1 and tensor.dtype is not None and tensor.dtype.is_integer


def _alike_first(spot: Spot, slots: Iterable[InputSlot], inputs: tuple[TensorType, ...]) -> list[InputSlot]:
    """``slots`` by their likeness to ``spot``. A rank is no size, so it counts only if it is unknown."""
    sizes = [each for each in slots if each.slot.kind != "rank" or each.read(inputs) is UNKNOWN]
    live = [each for each in sizes if not inputs[each.port].dead] or sizes
    return sorted(live, key=lambda each: (each.slot.kind != spot.slot.kind, each.slot.at != spot.slot.at))


def _passed_in(spot: Spot, frame: Frame, call: Step, preferred: int) -> Spot | None:
    """The input of ``call`` that has the size at ``spot``."""
    inputs = frame.inputs(call)
    if 0 <= preferred < len(inputs) and spot.slot.read(inputs[preferred]) == spot.size:
        return Spot(frame, call.sources[preferred], spot.slot)
    for port, tensor in enumerate(inputs):
        if tensor.handle and spot.port[1] < len(tensor.handle.parts) and spot.slot.part is None:
            slot = spot.slot._replace(part=spot.port[1])  # a dataset's components are the first arguments
            if slot.read(tensor) == spot.size:
                return Spot(frame, call.sources[port], slot)
    return None


def _argument_source(spot: Spot) -> Spot | None:
    """Every op that calls a function passes its own last inputs as the last arguments."""
    caller, call = spot.frame.caller, spot.frame.call
    if caller is None or call is None:
        return None
    index = spot.port[1]
    passed = _passed_in(spot, caller, call, len(call.sources) - len(spot.outcome.outputs) + index)
    return passed or _earlier_iteration(spot, caller, call)


def _earlier_iteration(spot: Spot, caller: Frame, call: Step) -> Spot | None:
    """The result of a loop's body that became this argument."""
    outcome, index = caller.activation.outcomes[call.name], spot.port[1]
    for body, _ in outcome.calls if spot.size is not UNKNOWN and is_loop(outcome) else ():
        if _same_dtypes(body.results, outcome.outputs) and spot.slot.read(body.results[index]) == spot.size:
            return Spot(caller.enter(call, body), body.plan.results[index], spot.slot)
    return None


def is_loop(outcome: Outcome) -> bool:
    """Whether a node calls a condition and a body, to turn its inputs into outputs of the same dtypes."""
    return len(outcome.calls) > 1 and _same_dtypes(outcome.inputs, outcome.outputs)


def _call_source(spot: Spot, call: Step) -> Spot | None:
    """The result of a called function that becomes the tensor at ``spot``, or a part of what that holds."""
    port, slot = spot.port[1], spot.slot
    for callee, reach in spot.outcome.calls:
        if reach is Reach.NEVER or not callee.outcomes:
            continue
        frame, results = spot.frame.enter(call, callee), callee.plan.results
        if _same_dtypes(callee.results, spot.outcome.outputs):
            inner = Spot(frame, results[port], slot)
        elif slot.part is not None and slot.part < len(results):
            inner = Spot(frame, results[slot.part], slot._replace(part=None))
        else:
            continue
        if inner.size == spot.size and not (inner.size is UNKNOWN and _is_lost_on_entry(inner)):
            return inner
    return _passed_in(spot, spot.frame, call, port) if is_loop(spot.outcome) else None


def _same_dtypes(these: tuple[TensorType, ...], those: tuple[TensorType, ...]) -> bool:
    return [each.dtype for each in these] == [each.dtype for each in those]


def _is_lost_on_entry(result: Spot) -> bool:
    """Whether a loop body's result is unknown as its argument is: the loop is then to blame, or what enters it."""
    frame = result.frame
    assert frame.call is not None and frame.caller is not None
    arguments, results = frame.activation.outcomes[ARGUMENTS].outputs, frame.activation.plan.results
    entering = frame.caller.inputs(frame.call)
    if not len(arguments) == len(results) == len(entering):
        return False
    index = results.index(result.port)
    return result.slot.read(arguments[index]) is UNKNOWN and result.slot.read(entering[index]) is not UNKNOWN

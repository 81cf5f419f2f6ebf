"""Which tensors a graph expects of its checkpoint."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shapelint.checks.finding import Subject
from shapelint.graph import Constant, Node
from shapelint.refiner import Activation, Step
from shapelint.refiner.plan import ARGUMENTS, Port
from shapelint.signatures import RESTORE_OP, loading_nodes
from shapelint.types import UNKNOWN_SHAPE, DType, Shape, TensorType

_MAX_TENSORS = 1 << 20


class Restore(NamedTuple):
    key: str
    dtype: DType | None
    shape: Shape
    node: Node
    """The variable if it can be found, or else the node that reads the checkpoint."""
    function: str | None


class _Body(NamedTuple):
    """The top level or a called function, with the way back to what its arguments are."""

    activation: Activation
    steps: Sequence[Step]
    call: tuple[_Body, Step] | None = None


def restores(subject: Subject) -> list[Restore]:
    """What the model's saver restores. Without a saver, each variable is expected under its own name."""
    inference = subject.inference
    steps = list(inference.plan.steps.values())
    restore_op = loading_nodes(subject.model).get(RESTORE_OP)
    if restore_op:
        needed = inference.needed_by([restore_op], ())
        steps = [step for step in steps if step.name in needed]
    found = [restore for body in _bodies(_Body(inference.main, steps)) for restore in _restores_in(body)]
    if found or restore_op:
        return found
    return [
        Restore(
            step.name, step.op.attrs["dtype"], _held(inference.main.outcomes[step.name].outputs[0]), step.node, None
        )
        for step in steps
        if step.op.name in ("Variable", "VariableV2", "VarHandleOp") and step.op.is_complete
    ]


def _bodies(top: _Body) -> list[_Body]:
    bodies, seen = [top], set()
    for body in bodies:
        for step in body.steps:
            for callee, _ in body.activation.outcomes[step.name].calls:
                if callee.outcomes and callee not in seen:
                    seen.add(callee)
                    bodies.append(_Body(callee, list(callee.plan.steps.values()), (body, step)))
    return bodies


def _restores_in(body: _Body) -> Iterator[Restore]:
    readers = [step for step in body.steps if step.op.name == "RestoreV2" and len(step.sources) == 3]
    assignments = {_origin(body, step.sources[1]): step for step in body.steps if readers and _keeps_shape(step)}
    for reader in readers:
        keys, slices = (_strings(body, port) for port in reader.sources[1:])
        for port, (key, spec, dtype) in enumerate(zip(keys, slices, reader.op.attrs.get("dtypes", ()))):
            shape, place = UNKNOWN_SHAPE, (reader.node, body.activation.plan.function_name)
            if assignment := assignments.get((reader.name, port)):
                shape = _held(body.activation.outcomes[assignment.name].inputs[0])
                place = _variable(body, assignment.sources[0]) or place
            yield Restore(key, dtype, _whole_shape(spec) if spec else shape, *place)


def _keeps_shape(step: Step) -> bool:
    """Whether ``step`` assigns to a variable, and does not ask for that to take the value's shape."""
    name = step.op.name
    return len(step.sources) == 2 and (
        name == "AssignVariableOp" or (name == "Assign" and step.op.attrs.get("validate_shape", False))
    )


def _held(variable: TensorType) -> Shape:
    return variable.handle.parts[0].shape if variable.handle and variable.handle.parts else UNKNOWN_SHAPE


def _origin(body: _Body, port: Port) -> Port:
    steps = body.activation.plan.steps
    while (step := steps.get(port[0])) and step.op.name == "Identity" and step.sources:
        port = step.sources[0]
    return port


def _variable(body: _Body, port: Port) -> tuple[Node, str | None] | None:
    name, index = _origin(body, port)
    while name == ARGUMENTS and body.call:
        body, call = body.call
        if len(call.sources) <= index or not call.op.name.endswith("PartitionedCall"):
            return None
        name, index = _origin(body, call.sources[index])
    plan = body.activation.plan
    return (plan.steps[name].node, plan.function_name) if name in plan.steps else None


def _strings(body: _Body, port: Port) -> list[str]:
    """The elements of a constant, which may be more than inference keeps track of."""
    step = body.activation.plan.steps.get(_origin(body, port)[0])
    constant = step.op.attrs.get("value") if step else None
    elements = constant.elements(_MAX_TENSORS) if isinstance(constant, Constant) else None
    return [element.decode(errors="replace") for element in elements or () if isinstance(element, bytes)]


def _whole_shape(spec: str) -> Shape:
    """The shape of the tensor that ``10 4 0,5:-`` is a slice of."""
    sizes = spec.split()[:-1]
    return Shape.of(map(int, sizes)) if all(size.isdecimal() and len(size) < 19 for size in sizes) else UNKNOWN_SHAPE

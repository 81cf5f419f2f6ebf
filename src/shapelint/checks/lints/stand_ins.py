"""A scalar that stands in for data of unknown rank, and that the nodes after it cannot take.

A replica whose dataset has run out gets zeros of the dataset's declared shapes, which for an unknown rank is a scalar.
The walk covers both branches with an unknown shape, and so sees no fault. Here it is repeated for the scalar alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from attrs import evolve

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.inferred import check_nodes, is_failure
from shapelint.diagnostics import Severity
from shapelint.refiner import Frame, GraphValue, Pin, Reach, ResolvedNode, infer
from shapelint.registry import Trait
from shapelint.types import SCALAR, TensorType

_MAX_TRIALS = 4
_HINT = "state the shapes of the data, as with tf.ensure_shape in a dataset, so that the stand-in is an empty batch"


def check_stand_ins(context: CheckContext) -> Iterator[Finding]:
    inference = context.inference
    if not inference.program.has(Trait.CONDITIONAL):
        return
    for pin in islice(_stand_ins(context), _MAX_TRIALS):
        settings = inference.settings._replace(pins=(*inference.settings.pins, pin))
        trial = context._replace(inference=infer(inference.program, settings))
        known = {each.node for each in check_nodes(context)}
        failures = (each for each in check_nodes(trial) if is_failure(each) and each.node not in known)
        for found in islice(failures, 1):
            message = f"where '{pin.node}' gives a scalar in place of data, {found.diagnostic.message}"
            diagnostic = evolve(found.diagnostic, severity=Severity.WARNING, message=message, hints=(_HINT,))
            yield Finding(diagnostic, found.node, found.function)


def _stand_ins(context: CheckContext) -> Iterator[Pin]:
    for instance in context.inference.instances:
        if Trait.CONDITIONAL not in instance.node.traits or instance.reach >= Reach.MAYBE:
            continue
        for port, output in enumerate(instance.result.outputs):
            if output.shape.rank is None and context.needs(instance):
                choices = list(_choices(Frame(instance.specialization), instance.node, port))
                if any(map(_is_scalar_zero, choices)) and any(each.type.shape.rank is None for each in choices):
                    yield Pin(instance.node.name, port, TensorType(shape=SCALAR), instance.function_name)


def _choices(frame: Frame, node: ResolvedNode, port: int) -> Iterator[GraphValue]:
    """What a conditional may give, by those nested in it too. A branch with an assertion may be there to fail."""
    for call in frame.calls(node):
        body = call.callee.graph
        if call.reach is Reach.NEVER or port >= len(body.returns):
            continue
        if any(Trait.ASSERTION in each.traits for each in body.nodes.values()):
            continue
        value = frame.enter(node, call.callee).value(body.returns[port])
        if value.node and Trait.CONDITIONAL in value.traits:
            yield from _choices(value.frame, value.node, value.index)
        else:
            yield value


def _is_scalar_zero(value: GraphValue) -> bool:
    is_constant = Trait.CONSTANT in value.traits and value.type.shape == SCALAR
    return is_constant and value.type.value in ((0,), (b"",))

"""Pairing a pop in the gradient of a dataflow loop with the push that it undoes.

The forward loop counts up from 0, and each step of that count waits for a push. The gradient's loop starts from the
total and counts down, and each step waits for a pop. So the count says which element of the stack a pop takes.
"""

from __future__ import annotations

from shapelint.refiner.frames import Frame, GraphValue
from shapelint.refiner.pushes import beyond_its_iteration
from shapelint.refiner.resolved import ResolvedNode
from shapelint.refiner.results import Specialization
from shapelint.registry import Operator, Role
from shapelint.rules.effects import Popped
from shapelint.rules.matching import Pattern, capture, either, equal_to, match, op, such_that
from shapelint.types import UNKNOWN, Dim, TensorType, symbol


def _counter(name: str, start: Pattern, operator: Operator) -> Pattern:
    """The Merge of a loop variable that begins at ``start`` and moves by 1 in each iteration."""
    current = capture(f"{name} in body", such_that(lambda value: value.index == 1))
    step = op(operator, _all(current, op(Role.SWITCH, capture(name))), equal_to(1))
    edges = op(Role.ENTER, start), capture(f"{name} back edge", op(Role.NEXT_ITERATION, capture(f"{name} step", step)))
    has_two_edges = such_that(lambda value: len(value.operands) == 2)
    return capture(name, _all(has_two_edges, either(op(Role.MERGE, *edges), op(Role.MERGE, *edges[::-1]))))


def _all(first: Pattern, second: Pattern) -> Pattern:
    return lambda value, captures: (both for found in first(value, captures) for both in second(value, found))


_TOTAL = op(Role.EXIT, op(Role.SWITCH, _counter("up", equal_to(0), Operator.ADD)))
_POSITION = capture("down step", op(Operator.SUBTRACT, op(Role.SWITCH, _counter("down", _TOTAL, Operator.SUBTRACT))))
_FROM_OUTSIDE = op(Role.ENTER, capture("stack"))


def popped_by(frame: Frame, pop: ResolvedNode) -> Popped | None:
    """What ``pop`` takes, if it has a push in the forward loop and the stack has no other use."""
    graph = frame.specialization.graph
    stack = _stack_of(frame, pop)
    if stack is None or stack.port[0] in graph.looped or len(pop.controls) != 1:
        return None
    counts = match(frame.value((pop.controls[0], 0)), _POSITION)
    if counts is None or pop not in _awaited(counts["down back edge"]):
        return None
    forward = counts["up step"].port[0]
    pushes = (node for node in _controls(counts["up back edge"]) if forward in node.controls)
    push = next((node for node in pushes if len(node.sources) == 2 and _stack_of(frame, node) == stack), None)
    if push is None:
        return None
    (position,) = counts["down step"].type.value or (UNKNOWN,)
    return Popped(position, _pushed_at(frame.specialization, push, forward, position))


def _stack_of(frame: Frame, node: ResolvedNode) -> GraphValue | None:
    found = match(frame.value(node.sources[0]), _FROM_OUTSIDE)
    return found["stack"] if found else None


def _controls(value: GraphValue) -> list[ResolvedNode]:
    nodes = value.frame.specialization.graph.nodes
    return [nodes[name] for name in value.node.controls if name in nodes] if value.node else []


def _awaited(value: GraphValue) -> list[ResolvedNode]:
    """The control inputs of a value's node, and those of the triggers among them."""
    nodes, direct = value.frame.specialization.graph.nodes, _controls(value)
    return direct + [
        nodes[name] for node in direct if node.op.role is Role.TRIGGER for name in node.controls if name in nodes
    ]


def _pushed_at(body: Specialization, push: ResolvedNode, count: str, position: Dim) -> TensorType | None:
    """The element that ``push`` was given in the iteration whose node ``count`` gave one more than ``position``."""
    iterations = (call for calls in body.iterations.values() for call in calls if push.name in call.callee.results)
    for call in iterations:
        results, counter = call.callee.results, call.trips and call.trips.counter
        element, (so_far,) = results[push.name].inputs[1], results[count].outputs[0].value or (UNKNOWN,)
        if counter and so_far == symbol(counter) + 1:
            return beyond_its_iteration(element, kept=[counter]).substitute({counter: position})
        if isinstance(position, int) and so_far == position + 1 and not element.dead:
            return beyond_its_iteration(element)
    return None

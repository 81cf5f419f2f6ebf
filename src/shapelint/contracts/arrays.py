"""Proving that the accesses to a v1 TensorArray use different slots."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Set
from itertools import combinations

from shapelint.refiner import Frame, GraphValue, Inference, ResolvedNode
from shapelint.registry import Makes, Operator, Role, SlotAccess, Trait
from shapelint.rules.matching import capture, either, match, matches, op
from shapelint.types import UNKNOWN, Dim, bounds, range_of

_READS = (SlotAccess.READ, SlotAccess.READ_ALL)
_WRITES = (SlotAccess.WRITE,)
_Interval = tuple[float, float]


def accesses_that_keep_apart(inference: Inference, running: Set[str]) -> set[ResolvedNode]:
    """The top-level reads that never read a slot twice, even across iterations; and likewise the writes."""
    frame, nodes = Frame(inference.main), inference.graph.nodes
    users: defaultdict[frozenset[str], list[ResolvedNode]] = defaultdict(list)
    for node in (nodes[name] for name in running if _is_a_use(nodes[name])):
        for tensor in inference.main.results[node.name].inputs:
            if tensor.handle and tensor.handle.kind == "tensor array":
                users[tensor.handle.resources].append(node)
    apart: set[ResolvedNode] = set()
    if any(len(resources) != 1 for resources in users):  # such a handle may stand for any array
        return apart
    for accesses in users.values():
        if all(node.traits.get(SlotAccess) for node in accesses):
            for kinds in (_READS, _WRITES):
                alike = [node for node in accesses if not node.traits.isdisjoint(kinds)]
                apart.update(alike if _are_disjoint([_slots(frame, node) for node in alike]) else ())
    return apart


def _is_a_use(node: ResolvedNode) -> bool:
    """Whether a node may use a handle, rather than only pass it on."""
    return node.op.role is None and Trait.COPY not in node.traits


def _are_disjoint(intervals: list[_Interval | None]) -> bool:
    known = [each for each in intervals if each]
    return len(known) == len(intervals) and all(a[1] < b[0] or b[1] < a[0] for a, b in combinations(known, 2))


def _slots(frame: Frame, access: ResolvedNode) -> _Interval | None:
    """The slots that a node may use in the life of one array, if it uses none of them twice."""
    array, index = frame.operands(access)[:2]
    if Makes.ARRAY in array.traits and SlotAccess.READ_ALL in access.traits:
        return 0, math.inf
    if Makes.ARRAY in array.traits:
        elements = range_of(index.type)
        return bounds(elements.low.value)[0], bounds(elements.high.value)[1]
    is_from_just_outside = match(array, op(Role.ENTER, op(Makes.ARRAY)))
    return _values_of_counter(index) if is_from_just_outside and index.type.shape.rank == 0 else None


_VARIABLE = op(Role.SWITCH, capture("head", op(Role.MERGE)))
"""A loop's variable, as the body sees it."""
_INDEX = either(_VARIABLE, op(Operator.FLOOR_DIVIDE, _VARIABLE, capture("divisor")))
_FOLLOWING = either(op(Operator.ADD, _VARIABLE, capture("up")), op(Operator.SUBTRACT, _VARIABLE, capture("down")))


def _values_of_counter(index: GraphValue) -> _Interval | None:
    """The values of ``index``, if it is a loop variable with a constant step, or a quotient of one."""
    found = match(index, _INDEX)
    if found is None or len(found["head"].operands) != 2:
        return None
    divisor = range_of(found["divisor"].type).only_value if "divisor" in found else 1
    entry, back_edge = sorted(found["head"].operands, key=lambda each: Role.NEXT_ITERATION in each.traits)
    step = _step(found["head"], back_edge)
    if not isinstance(divisor, int) or not isinstance(step, int) or not 1 <= divisor <= abs(step):
        return None
    least, greatest = bounds(range_of(entry.type).only_value // divisor)
    return (least, math.inf) if step > 0 else (-math.inf, greatest)


def _step(head: GraphValue, back_edge: GraphValue) -> Dim:
    """What each iteration adds to the loop variable at ``head``."""
    for found in matches(back_edge, op(Role.NEXT_ITERATION, _FOLLOWING)):
        if found["head"] == head:
            return range_of(found["up"].type).only_value if "up" in found else -range_of(found["down"].type).only_value
    return UNKNOWN

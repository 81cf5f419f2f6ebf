"""Showing that the accesses to a v1 TensorArray keep to different slots."""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import combinations

from shapelint.refiner import Inference, ResolvedNode
from shapelint.registry import Role
from shapelint.tracing.values import Frame, Value
from shapelint.types import bounds, range_of

_READS = ("TensorArrayReadV3", "TensorArrayGatherV3", "TensorArrayConcatV3")
_WRITES = ("TensorArrayWriteV3", "TensorArrayScatterV3")
_HARMLESS = ("TensorArraySizeV3",)
_Interval = tuple[float, float]


def accesses_that_keep_apart(inference: Inference, running: frozenset[str]) -> set[ResolvedNode]:
    """The top-level reads that meet no other read, nor themselves in a later iteration. Likewise the writes."""
    frame, nodes = Frame(inference.main), inference.graph.nodes
    users: defaultdict[frozenset[str], list[ResolvedNode]] = defaultdict(list)
    for node in (nodes[name] for name in running if nodes[name].op.role is None):
        for tensor in inference.main.results[node.name].inputs:
            if tensor.handle and tensor.handle.kind == "tensor array":
                users[tensor.handle.resources].append(node)
    apart: set[ResolvedNode] = set()
    if any(len(resources) != 1 for resources in users):  # such a handle may stand for any array
        return apart
    for accesses in users.values():
        if all(node.op.name in (*_READS, *_WRITES, *_HARMLESS) for node in accesses):
            for ops in (_READS, _WRITES):
                alike = [node for node in accesses if node.op.name in ops]
                apart.update(alike if _are_disjoint([_slots(frame, node) for node in alike]) else ())
    return apart


def _are_disjoint(intervals: list[_Interval | None]) -> bool:
    known = [each for each in intervals if each]
    return len(known) == len(intervals) and all(a[1] < b[0] or b[1] < a[0] for a, b in combinations(known, 2))


def _slots(frame: Frame, access: ResolvedNode) -> _Interval | None:
    """The slots that a node may use in the life of one array, if it uses none of them twice."""
    array, index = (Value(frame, port) for port in access.sources[:2])
    if array.op == "TensorArrayV3" and access.op.name == "TensorArrayConcatV3":
        return 0, math.inf
    if array.op == "TensorArrayV3":
        elements = range_of(index.type)
        return bounds(elements.low.value)[0], bounds(elements.high.value)[1]
    is_from_just_outside = array.op == "Enter" and array.operands()[0].op == "TensorArrayV3"
    return _values_of_counter(index) if is_from_just_outside and index.type.shape.rank == 0 else None


def _values_of_counter(index: Value) -> _Interval | None:
    """If ``index`` is a loop variable, or a part of one, that every iteration moves the same way: its values."""
    divisor = range_of(index.operands()[1].type).only_value if index.op == "FloorDiv" else 1
    head = _loop_variable(index.operands()[0] if index.op == "FloorDiv" else index)
    if head is None or not isinstance(divisor, int) or divisor < 1:
        return None
    entry, back_edge = sorted(head.operands(), key=lambda each: each.op == "NextIteration")
    following = back_edge.operands()[0].original() if back_edge.op == "NextIteration" else None
    if following is None or following.op not in ("Add", "AddV2", "Sub"):
        return None
    previous, step = following.operands()
    amount = range_of(step.type).only_value
    if _loop_variable(previous) != head or not isinstance(amount, int) or abs(amount) < divisor:
        return None
    least, greatest = bounds(range_of(entry.type).only_value // divisor)
    return (least, math.inf) if (amount > 0) == (following.op != "Sub") else (-math.inf, greatest)


def _loop_variable(value: Value) -> Value | None:
    while value.op == "Identity":
        value = value.operands()[0]
    head = value.operands()[0] if value.node and value.node.op.role is Role.SWITCH else None
    return head if head and head.op == "Merge" and len(head.operands()) == 2 else None

"""Dividing a total among name scopes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from shapelint.cost.workload import NodeKey

_MAX_DEPTH = 16


def group_by_scope(weights: Mapping[NodeKey, int]) -> dict[str, list[NodeKey]]:
    """Group nodes by outermost scope. A scope with over half the weight is split into its inner scopes."""
    half = sum(weights.values()) / 2
    groups: dict[str, list[NodeKey]] = {}
    inside = list(weights)
    for depth in range(1, _MAX_DEPTH + 1):
        level: defaultdict[str, list[NodeKey]] = defaultdict(list)
        for place in inside:
            level["/".join(place.node.split("/")[:-1][:depth])].append(place)
        heavy = [scope for scope, places in level.items() if sum(weights[place] for place in places) > half]
        inside = level.pop(heavy[0]) if heavy and depth < _MAX_DEPTH else []
        groups.update(level)
    return groups

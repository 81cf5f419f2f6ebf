"""The `Effects` of a node that is inferred on its own, outside the walk."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, NoReturn

from shapelint.refiner.resolved import ResolvedNode
from shapelint.refiner.results import Call
from shapelint.rules import Guard
from shapelint.rules.effects import Popped, Use
from shapelint.rules.upstream import Upstream
from shapelint.types import MAYBE, UNKNOWN, Dim, Handle, Undetermined


class DetachedEffects:
    """Knows nothing beyond the node, and changes nothing. A shape function that calls a function is left undecided."""

    trusts_records = False
    has_request = False
    has_signatures = False
    tracks_variables = False
    is_in_function = False
    is_proving = False
    has_read = False
    has_unfollowed_call = False
    calls: tuple[Call, ...] = ()

    def __init__(self, node: ResolvedNode, producer: int) -> None:
        self._node = node
        self.node_name = node.name
        self.producer = producer

    def node_attr(self, name: str) -> Any:
        return self._node.definition.attrs[name].value

    def graph_has(self, trait: object) -> bool:
        return trait in self._node.traits

    def sources(self) -> Sequence[Upstream]:
        return ()

    def guards_of_inputs(self) -> list[Guard]:
        return [(MAYBE,)] * len(self._node.sources)

    def fresh(self, least: Dim = 0, most: Dim = UNKNOWN, *, attains_bounds: bool = False) -> Dim:
        return UNKNOWN

    def common_size(self, key: Hashable, make: Callable[[], Dim]) -> Dim:
        return UNKNOWN

    def estimate(self, least: Dim, most: Dim, computation: Hashable = None) -> Dim:
        return UNKNOWN

    def input_size(self, axis: int) -> Dim:
        return UNKNOWN

    def resource(self, shared_name: str = "") -> frozenset[str]:
        return frozenset()

    def read(self, handle: Handle) -> Handle | None:
        return Handle(handle.kind)

    def write(self, handle: Handle, content: Handle, *, outlives_run: bool = True) -> None:
        pass

    def previous_use(self, port: int, harmless: Collection[object]) -> Use | None:
        return None

    def popped(self) -> Popped | None:
        return None

    def track_variables(self) -> None:
        pass

    def _needs_the_walk(self, *_: object, **__: object) -> NoReturn:
        raise Undetermined("functions are not followed")

    link = parameter_count = call = try_call = attach = solve_loop = _needs_the_walk

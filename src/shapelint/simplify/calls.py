"""Which calls to inline: those that make the model no larger, and those that let more of it be folded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from shapelint import Body, Severity, ShapeRefiner, TensorType
from shapelint.definitions import Trait
from shapelint.simplify.nodes import constant_of, functions_run_by


class CallGraph:
    """A body goes by the name of its function, and the top level by ``None``."""

    def __init__(self, refiner: ShapeRefiner) -> None:
        self._bodies: dict[str | None, Body] = {None: refiner}
        self._bodies |= {name: refiner.function(name) for name in refiner.functions}
        self._calls = {name: self._calls_in(body) for name, body in self._bodies.items()}
        self._exported = set(refiner.exported_functions)
        self._uses = Counter(callee for calls in self._calls.values() for _, callee in calls)
        self._served = set(self._postorder([None]))
        self._order = self._postorder(list(self._bodies))
        self._finite = self._without_recursion()
        self._verdicts: dict[tuple[str, tuple[TensorType, ...]], bool] = {}

    def _calls_in(self, body: Body) -> list[tuple[str, str]]:
        return [(name, callee) for name in body for callee in functions_run_by(body, name) if callee in self._bodies]

    def callees_first(self) -> list[tuple[str | None, Body]]:
        """The bodies to rewrite. The top level is not among them if it only mirrors an object graph."""
        return [(name, self._bodies[name]) for name in self._order if name or not self._exported]

    def _postorder(self, roots: list[str | None]) -> list[str | None]:
        order: list[str | None] = []
        seen: set[str | None] = set()
        pending = [(root, False) for root in roots]
        while pending:
            name, is_expanded = pending.pop()
            if is_expanded:
                order.append(name)
            elif name not in seen:
                seen.add(name)
                pending += [(name, True), *((callee, False) for _, callee in self._calls[name])]
        return order

    def _without_recursion(self) -> set[str | None]:
        """The bodies from which no chain of calls leads into a cycle."""
        finite: set[str | None] = set()
        for name in self._order:
            if all(callee in finite for _, callee in self._calls[name]):
                finite.add(name)
        return finite

    def worth_inlining(self, caller: str | None) -> Iterator[str]:
        body = self._bodies[caller]
        for name, callee in self._plain_calls(caller):
            is_only_use = self._uses[callee] == 1 and callee not in self._exported
            if is_only_use or (caller in self._served and self._knows_more(body, name, callee)):
                yield name

    def _plain_calls(self, caller: str | None) -> Iterator[tuple[str, str]]:
        for name, callee in self._calls[caller]:
            if Trait.INLINED in self._bodies[caller].traits(name) and callee in self._finite:
                yield name, callee

    def _knows_more(self, caller: Body, call: str, function: str) -> bool:
        """Whether one call fixes a size that other calls leave open, in a function or in those that it calls."""
        if any(each.severity is Severity.ERROR for each in caller.diagnostics(call)):
            return False
        key = function, tuple(caller[tensor] for tensor in caller.inputs(call))
        if key not in self._verdicts:
            as_called = caller.callee(call)
            self._verdicts[key] = self._fixes_a_size(as_called, self._bodies[function]) or any(
                self._knows_more(as_called, name, callee) for name, callee in self._plain_calls(function)
            )
        return self._verdicts[key]

    @staticmethod
    def _fixes_a_size(as_called: Body, general: Body) -> bool:
        sizes = (name for name in general if Trait.MEASURE in general.traits(name))
        return any(constant_of(as_called[name]) is not None and constant_of(general[name]) is None for name in sizes)

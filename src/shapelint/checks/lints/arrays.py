"""A slot of a v1 TensorArray that is written twice, or read again after a read has cleared it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import Code, Diagnostic, Severity, run_error
from shapelint.refiner import Frame, ResolvedNode, guarded_nodes
from shapelint.registry import Role, SlotAccess, Trait
from shapelint.types import UNKNOWN, ArrayHandle

_ACCESSES = (SlotAccess.READ, SlotAccess.WRITE)


def check_array_reuse(context: CheckContext) -> Iterator[Finding]:
    if context.inference.program.has(*_ACCESSES):
        yield from _Accesses(context).reuses()


class _Accesses:
    """The accesses of the top-level graph that are on no branch."""

    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._main = context.inference.main
        self._frame = Frame(self._main)

    def reuses(self) -> Iterator[Finding]:
        guarded = guarded_nodes(self._main)
        first_by_slot: dict[Hashable, ResolvedNode] = {}
        for node in self._main.graph.in_order():
            if node.traits.isdisjoint(_ACCESSES) or node.name in guarded or (array := self._used_up_by(node)) is None:
                continue
            slots = [(array.resources, SlotAccess.READ in node.traits, index) for index in self._indices(node)]
            earlier = next((first_by_slot[slot] for slot in slots if slot in first_by_slot), None)
            if earlier and self._run_together(earlier, node):
                yield Finding(_reuse(node, f"as '{earlier.name}' does"), node.definition)
            elif self._repeats_in_a_loop(node):
                fault = _reuse(node, "in every iteration, so the second one fails")
                yield Finding(fault.with_severity(Severity.WARNING), node.definition)
            first_by_slot.update({slot: node for slot in slots if slot not in first_by_slot})

    def _used_up_by(self, node: ResolvedNode) -> ArrayHandle | None:
        """The array, if ``node`` runs and leaves its slots unfit for another such access."""
        result, needed = self._main.results[node.name], self._context.needed
        if result.dead or result.diagnostics or (needed is not None and node.name not in needed):
            return None
        array = result.inputs[0].handle
        if not isinstance(array, ArrayHandle) or not array.is_forward or len(array.resources) != 1:
            return None
        return array if SlotAccess.WRITE in node.traits or array.clears_on_read else None

    def _indices(self, node: ResolvedNode) -> list[Hashable]:
        """Each slot that is surely accessed: as a number or a formula, or else as the tensor that holds its index."""
        indices = self._frame.value(node.sources[1])
        if indices.type.value is not None:
            return [index for index in indices.type.value if index is not UNKNOWN]
        return [indices.outside_loops()] if indices.type.shape.rank == 0 else []

    def _repeats_in_a_loop(self, node: ResolvedNode) -> bool:
        """Whether a loop uses one constant index on an array from outside."""
        array, index = self._frame.operands(node)[:2]
        return Role.ENTER in array.traits and Trait.CONSTANT in index.outside_loops().traits and bool(index.type.value)

    def _run_together(self, a: ResolvedNode, b: ResolvedNode) -> bool:
        """Whether one fetch needs both. Separate runs each make an array of their own."""
        return self._context.needed is not None or not self._downstream(a).isdisjoint(self._downstream(b))

    def _downstream(self, node: ResolvedNode) -> set[str]:
        found, pending = set(), [node.name]
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += self._consumers[name]
        return found

    @cached_property
    def _consumers(self) -> defaultdict[str, list[str]]:
        consumers = defaultdict(list)
        for node in self._main.graph.nodes.values():
            for producer in (*(name for name, _ in node.sources), *node.controls):
                consumers[producer].append(node.name)
        return consumers


def _reuse(node: ResolvedNode, when: str) -> Diagnostic:
    if SlotAccess.READ in node.traits:
        hint = "read it once and use the result twice, or make the array with clear_after_read=False"
        return run_error(Code.ARRAY_REUSE, f"reading clears a slot, and this reads the same slot {when}", hint=hint)
    return run_error(Code.ARRAY_REUSE, f"a slot can be written only once, and this writes the same slot {when}")

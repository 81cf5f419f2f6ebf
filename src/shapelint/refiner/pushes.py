"""What the lists hold that a counted loop pushes one element onto in each iteration.

A training step saves its forward pass in such lists, and the loop of its gradient pops them. The iteration that is
inferred in terms of the counter pushes the element at that very position, so its type is a formula for them all.
"""

from __future__ import annotations

from collections.abc import Collection

from attrs import evolve

from shapelint.rules.loops import Iteration, State, Trace
from shapelint.types import UNKNOWN, ListHandle, Symbol, SymbolKind, TensorType, gt
from shapelint.types.handles import ByPosition, Journal


def with_journals(state: State, stacks: Collection[int], counter: Symbol) -> State:
    """``state``, with a new journal for each of the ``stacks``, which are as long as the ``counter`` says."""
    return tuple(
        tensor._replace(handle=evolve(tensor.handle, journal=Journal((counter, index))))
        if index in stacks and isinstance(tensor.handle, ListHandle)
        else tensor
        for index, tensor in enumerate(state)
    )


def with_pushes_known(iteration: Iteration[Trace], counter: Symbol, unchanging: frozenset[Symbol]) -> Iteration[Trace]:
    """``iteration``, with what the journals show of the lists that the loop gives."""
    known: dict[Journal | None, ByPosition] = {}
    for index, tensor in enumerate(iteration.next_state):
        journal = _journal(tensor)
        if journal and journal.mark == (counter, index) and len(journal.pushed) == 1:
            element = beyond_its_iteration(journal.pushed[0], kept={*unchanging, counter})
            known[Journal(journal.mark)] = ByPosition(counter, element)
    outputs = list(iteration.outputs)
    for index, tensor in enumerate(outputs):
        if isinstance(tensor.handle, ListHandle) and (by_position := known.get(tensor.handle.journal)):
            outputs[index] = tensor._replace(handle=evolve(tensor.handle, by_position=by_position, journal=None))
    return evolve(iteration, outputs=tuple(outputs))


def beyond_its_iteration(tensor: TensorType, kept: Collection[Symbol] = ()) -> TensorType:
    """``tensor`` without the sizes that each iteration has a value of its own for, but for those that are ``kept``."""
    local = [name for name in tensor.symbols if name.kind is SymbolKind.ITERATION and name not in kept]
    return tensor.substitute(dict.fromkeys(local, UNKNOWN))


def has_stacks(entry: State, outputs: State) -> bool:
    """Whether a loop starts with an empty list, and gives one of several elements."""
    empty = any(isinstance(each.handle, ListHandle) and each.handle.length == 0 for each in entry)
    return empty and any(isinstance(each.handle, ListHandle) and gt(each.handle.length, 1) is True for each in outputs)


def with_elements_of(tensor: TensorType, other: TensorType) -> TensorType:
    """``tensor``, with what another description of the same list knows of each element."""
    if isinstance(tensor.handle, ListHandle) and isinstance(other.handle, ListHandle):
        return tensor._replace(handle=evolve(tensor.handle, by_position=other.handle.by_position))
    return tensor


def _journal(tensor: TensorType) -> Journal | None:
    return tensor.handle.journal if isinstance(tensor.handle, ListHandle) else None

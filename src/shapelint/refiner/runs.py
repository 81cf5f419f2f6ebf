"""The ways in which each function runs, and the one type of a tensor that covers them all."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

from shapelint.refiner.instances import NodeInstance
from shapelint.refiner.results import Call, Specialization
from shapelint.rules import Reach
from shapelint.types import UNKNOWN, Dim, TensorType, is_data_dependent


def runs_by_function(entries: Iterable[Call], instances: Iterable[NodeInstance]) -> dict[str, list[Specialization]]:
    """The specializations that may run, of the functions that are entered or that ``instances`` call."""
    reached = [(entry.callee, Reach.MAYBE) for entry in entries]
    reached += [(call.callee, max(call.reach, each.reach)) for each in instances for call in each.result.calls]
    by_function: dict[str, list[tuple[Specialization, Reach]]] = {}
    for callee, reach in reached:
        by_function.setdefault(callee.graph.function_name or "", []).append((callee, reach))
    return {name: those_that_may_run(found) for name, found in by_function.items()}


def those_that_may_run(reached: Sequence[tuple[Specialization, Reach]]) -> list[Specialization]:
    """If none may, all count, so that dead code has types too."""
    alive = [callee for callee, reach in reached if reach is not Reach.NEVER]
    return list(dict.fromkeys(alive or (callee for callee, _ in reached)))


def covering(types: Iterable[TensorType], is_complete: bool) -> TensorType:
    """One type for a tensor that has ``types`` in some runs, which may not be all.

    A size that depends on data is another in each call, so one name for it would claim too much.
    """
    tensor = reduce(TensorType.relax, types)
    if not is_complete:
        return TensorType(tensor.dtype)
    erased: dict[str, Dim] = {name: UNKNOWN for name in tensor.symbols if is_data_dependent(name)}
    return tensor.substitute(erased) if erased else tensor

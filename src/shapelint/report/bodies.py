"""The types of the tensors inside functions, which hold for every call."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import CheckContext
from shapelint.refiner import ARGUMENTS, Reach, Specialization
from shapelint.types import UNKNOWN, Dim, TensorType, is_data_dependent


def specializations_by_function(context: CheckContext) -> dict[str, dict[Specialization, bool]]:
    """Each way that a function was inferred, and whether it may run that way."""
    inference = context.inference
    reached = [] if context.needed is not None else [(each.callee, Reach.MAYBE) for each in inference.uncalled]
    for instance in inference.instances:
        if context.needs(instance):
            reached += [(call.callee, max(call.reach, instance.reach)) for call in instance.result.calls]
    found: dict[str, dict[Specialization, bool]] = {}
    for specialization, reach in reached:
        runs = found.setdefault(specialization.graph.function_name or "", {})
        runs[specialization] = runs.get(specialization, False) or reach is not Reach.NEVER
    return {name: found[name] for name in inference.program.functions if name in found}


def function_tensors(context: CheckContext) -> dict[str, dict[str, TensorType]]:
    return {name: _covering(runs) for name, runs in specializations_by_function(context).items()}


def _covering(runs: dict[Specialization, bool]) -> dict[str, TensorType]:
    specializations = [specialization for specialization, may_run in runs.items() if may_run] or list(runs)
    tensors: dict[str, TensorType] = {}
    for specialization in specializations:
        for name, tensor in _tensors(specialization):
            tensors[name] = tensors[name].relax(tensor) if name in tensors else tensor
    if not all(
        specialization.results for specialization in specializations
    ):  # a call that was not followed may bring anything
        return {name: TensorType(tensor.dtype) for name, tensor in tensors.items()}
    return {name: _erase_local_symbols(tensor) for name, tensor in tensors.items()}


def _tensors(specialization: Specialization) -> Iterator[tuple[str, TensorType]]:
    graph, results = specialization.graph, specialization.results
    if results and graph.arguments:
        yield from zip(map(graph.arguments.name, range(len(graph.arguments.dtypes))), results[ARGUMENTS].outputs)
        for name in graph.nodes:
            yield from ((f"{name}:{port}", tensor) for port, tensor in enumerate(results[name].outputs))


def _erase_local_symbols(tensor: TensorType) -> TensorType:
    """A size that depends on data is another in each call, so one name for it would claim too much."""
    erased: dict[str, Dim] = {name: UNKNOWN for name in tensor.symbols if is_data_dependent(name)}
    return tensor.substitute(erased) if erased else tensor

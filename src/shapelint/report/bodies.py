"""The types of the tensors inside functions, which hold for every call."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import CheckContext
from shapelint.graph.exports import exported_functions
from shapelint.refiner import Specialization, covering, runs_by_function
from shapelint.types import TensorType


def function_tensors(context: CheckContext) -> dict[str, dict[str, TensorType]]:
    """A report on the whole model covers the calls that clients can make of its exported functions too."""
    inference = context.inference
    if not inference.program.functions:
        return {}
    if context.needed is None:
        inference = inference.with_settings(inference.settings._replace(exports=exported_functions(context.model)))
        runs = runs_by_function(inference.uncalled, inference.instances)
    else:
        runs = runs_by_function((), filter(context.needs, inference.instances))
    return {name: covering_tensors(runs[name]) for name in inference.program.functions if name in runs}


def covering_tensors(runs: list[Specialization]) -> dict[str, TensorType]:
    types: dict[str, list[TensorType]] = {}
    for specialization in runs:
        for name, tensor in _tensors(specialization):
            types.setdefault(name, []).append(tensor)
    is_complete = all(run.results for run in runs)  # a call that was not followed may bring anything
    return {name: covering(each, is_complete) for name, each in types.items()}


def _tensors(specialization: Specialization) -> Iterator[tuple[str, TensorType]]:
    graph, results = specialization.graph, specialization.results
    if results and graph.arguments:
        yield from zip(map(graph.arguments.name, range(len(graph.arguments.dtypes))), specialization.arguments)
        for name in graph.nodes:
            yield from ((f"{name}:{port}", tensor) for port, tensor in enumerate(results[name].outputs))

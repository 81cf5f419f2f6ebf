"""The types of the tensors inside functions, which hold for every call."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import Subject
from shapelint.checks.inferred import is_needed
from shapelint.refiner import Activation, Reach
from shapelint.refiner.plan import ARGUMENTS
from shapelint.types import UNKNOWN, TensorType, is_made_up


def activations_by_function(subject: Subject) -> dict[str, dict[Activation, bool]]:
    """Each way that a function was inferred, and whether it may run that way."""
    inference = subject.inference
    reached = [] if subject.needed is not None else [(each, Reach.MAYBE) for each, _ in inference.uncalled]
    for site in inference.sites:
        if is_needed(site, subject):
            reached += [(callee, max(reach, site.reach)) for callee, reach in site.outcome.calls]
    found: dict[str, dict[Activation, bool]] = {}
    for activation, reach in reached:
        runs = found.setdefault(activation.plan.function_name or "", {})
        runs[activation] = runs.get(activation, False) or reach is not Reach.NEVER
    return {name: found[name] for name in inference.library.functions if name in found}


def function_tensors(subject: Subject) -> dict[str, dict[str, TensorType]]:
    return {name: _covering(runs) for name, runs in activations_by_function(subject).items()}


def _covering(runs: dict[Activation, bool]) -> dict[str, TensorType]:
    activations = [activation for activation, may_run in runs.items() if may_run] or list(runs)
    tensors: dict[str, TensorType] = {}
    for activation in activations:
        for name, tensor in _tensors(activation):
            tensors[name] = tensors[name].relax(tensor) if name in tensors else tensor
    if not all(activation.outcomes for activation in activations):  # a call that was not followed may bring anything
        return {name: TensorType(tensor.dtype) for name, tensor in tensors.items()}
    return {name: _without_made_up_sizes(tensor) for name, tensor in tensors.items()}


def _tensors(activation: Activation) -> Iterator[tuple[str, TensorType]]:
    plan, outcomes = activation.plan, activation.outcomes
    if outcomes and plan.arguments:
        yield from zip(map(plan.arguments.name, range(len(plan.arguments.dtypes))), outcomes[ARGUMENTS].outputs)
        for name in plan.steps:
            yield from ((f"{name}:{port}", tensor) for port, tensor in enumerate(outcomes[name].outputs))


def _without_made_up_sizes(tensor: TensorType) -> TensorType:
    """A size that depends on data is another in each call, so one name for it would claim too much."""
    made_up = {name: UNKNOWN for name in tensor.symbols if is_made_up(name)}
    return tensor.substitute(made_up) if made_up else tensor

"""The tensors and functions that ``infer`` lists by default: those that a request runs, without the plumbing."""

from __future__ import annotations

from collections.abc import Iterable

from shapelint.contracts.housekeeping import housekeeping
from shapelint.refiner import Reach, ResolvedGraph, first_met
from shapelint.registry import Trait
from shapelint.report.report import Report, context_of, proof_of

_WRAPPING = (Trait.INLINED, Trait.COPY, Trait.GROUP)


def essential_nodes(report: Report, keys: Iterable[str]) -> set[str]:
    """The top-level nodes of these contracts, but for savers, initializers and reads of whole variables."""
    proofs = [proof_of(report, key) for key in keys]
    running = set[str]().union(*first_met(proof.nodes for proof in proofs))
    ends = {port[0] for proof in proofs for port in (*proof.entry.inputs.values(), *proof.entry.outputs.values())}
    return (running - housekeeping(context_of(report))) | ends


def essential_functions(report: Report, keys: Iterable[str]) -> set[str]:
    """The functions that these contracts run, and that do more than call another."""
    instances = (each for key in keys for each in proof_of(report, key).inference.callers)
    running = (each for each in instances if each.reach is not Reach.NEVER)
    callers = (each for each in running if Trait.ON_ELEMENTS not in each.node.traits)
    bodies = {call.callee.graph for each in callers for call in each.result.calls}
    return {body.function_name for body in bodies if body.function_name and not _is_wrapper(body)}


def _is_wrapper(body: ResolvedGraph) -> bool:
    traits = [node.op.traits for node in body.nodes.values()]
    return any(Trait.INLINED in each for each in traits) and not any(each.isdisjoint(_WRAPPING) for each in traits)

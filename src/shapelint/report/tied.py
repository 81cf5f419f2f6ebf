"""A model's tensors in the names of its contracts. A tensor that no contract runs keeps its general type."""

from __future__ import annotations

from collections.abc import Mapping

from shapelint.refiner import first_met, runs_by_function
from shapelint.report.bodies import covering_tensors
from shapelint.report.report import Report, proof_of
from shapelint.types import TensorType


def tied_tensors(report: Report) -> dict[str, TensorType]:
    """Where several contracts have a tensor, the first decides."""
    tensors = dict(report.tensors)
    proofs = [proof_of(report, key) for key in report.contracts]
    covered = (proof.nodes.including(node for node, _ in proof.entry.inputs.values()) for proof in proofs)
    for proof, nodes in zip(proofs, first_met(covered)):
        for node in nodes:
            for port, tensor in enumerate(proof.inference.main.results[node].outputs):
                if (name := f"{node}:{port}") in tensors:
                    tensors[name] = tensor
    return tensors


def tied_functions(report: Report) -> dict[str, Mapping[str, TensorType]]:
    functions = dict(report.functions)
    for key in reversed(list(report.contracts)):
        runs = runs_by_function((), proof_of(report, key).inference.callers)
        functions |= {name: covering_tensors(each) for name, each in runs.items() if name in functions}
    return functions

"""A report as ``diff`` sees it, which is also the file that a team keeps."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from shapelint.compatibility import keep
from shapelint.contracts import GRAPH, Derivation
from shapelint.diagnostics import Code, Severity
from shapelint.diagnostics.plain import plain_type
from shapelint.graph import split_tensor_name
from shapelint.registry import Trait
from shapelint.report.report import Report, findings_of, proof_of
from shapelint.types import TensorType

_ABOUT_THIS_MACHINE = (Code.MISSING_FILE, Code.DAMAGED_FILE, Code.UNKNOWN_OP, Code.INTERNAL_ERROR)
"""Errors that need not be there where the model is served."""


def kept_document(report: Report, also_fetched: Iterable[str] = ()) -> dict[str, Any]:
    """Without signatures a client may fetch any tensor, so those that are ``also_fetched`` count as outputs."""
    failures = {
        each.diagnostic.message
        for each in findings_of(report)
        if each.diagnostic.severity is Severity.ERROR and each.diagnostic.code not in _ABOUT_THIS_MACHINE
    }
    contracts, costs, errors = {}, {}, {}
    for key, contract in report.contracts.items():
        contracts[key] = plain = contract.to_dict()
        costs[key] = report.cost(key).exact_amounts()
        errors[key] = [each.reason for each in contract.unproved if each.reason in failures]
        if key == GRAPH:
            _add_what_a_graph_allows(plain, proof_of(report, key), also_fetched)
    return keep(contracts, costs, errors, report.oldest_release)


def _add_what_a_graph_allows(plain: dict[str, Any], proof: Derivation, also_fetched: Iterable[str]) -> None:
    inference = proof.inference
    for name, (node, _) in proof.entry.inputs.items():
        traits = inference.graph.nodes[node].op.traits
        if Trait.INPUT in traits and inference.graph.nodes[node].sources:
            plain["inputs"][name]["optional"] = True
    for name in also_fetched:
        port = split_tensor_name(name)
        if name not in plain["outputs"] and port[0] in proof.nodes and inference.has_tensor(port):
            plain["outputs"][name] = plain_type(TensorType(*inference.main.tensor(port)[:2]))

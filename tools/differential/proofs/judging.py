"""Holding a fully proved contract, and the types behind it, against the outcome of a request that fits."""

from collections.abc import Iterator
from typing import NamedTuple

from shapelint import Code, Contract, TensorType
from shapelint.types import range_of
from tests.graphs import Graph
from tools.differential.cases import NODE
from tools.differential.claims import Sizes, bind, contradicts, range_problem
from tools.differential.proofs.running import Ending, Outcome, Seen
from tools.differential.proofs.views import Request


class Claims(NamedTuple):
    contract: Contract
    general: dict[str, TensorType]
    """The types of the contract's inputs and outputs in any run. Their sizes have names of their own."""


def claims_of(graph: Graph) -> Claims | None:
    """``None`` for a graph with an error. A crash of a rule is raised."""
    report = graph.analyze()
    for diagnostic in report.diagnostics:
        if diagnostic.code is Code.INTERNAL_ERROR:
            raise RuntimeError(diagnostic.message)
    if not report.ok:
        return None
    contract = report.contracts["graph"]
    return Claims(contract, {name: report[name] for name in (*contract.inputs, *contract.outputs)})


def problems(claims: Claims, request: Request, sizes: Sizes, outcome: Outcome) -> Iterator[tuple[str, str]]:
    """Each as its kind and its detail."""
    if outcome.ending not in (Ending.RAN, Ending.EXCUSED):
        yield outcome.ending.value, outcome.message
    general_sizes: Sizes = {}
    for name in claims.contract.inputs:
        bind(claims.general[name].shape, request[name].shape, general_sizes)
    for port, seen in enumerate(outcome.outputs):
        name = f"{NODE}:{port}"
        if seen and name in claims.contract.outputs:
            promised = _problem(claims.contract.outputs[name], seen, dict(sizes))
            if problem := promised or _problem(claims.general[name], seen, general_sizes):
                yield problem[0], f"output {port} {problem[1]}"


def _problem(tensor: TensorType, seen: Seen, sizes: Sizes) -> tuple[str, str] | None:
    if contradicts(tensor.shape, seen.actual.shape, sizes):
        return "unsound shape", f"is {tensor.shape}, but the run gave {list(seen.actual.shape)}"
    claimed = tensor.substitute(sizes).value or ()
    if any(isinstance(claim, int) and claim != truth for claim, truth in zip(claimed, seen.elements or ())):
        return "unsound value", f"holds {list(claimed)}, but the run gave {seen.elements}"
    if kind := range_problem(tensor, seen.actual, sizes):
        return kind, f"lies in [{range_of(tensor)}], but the run gave {list(seen.actual.ends)}"
    return None

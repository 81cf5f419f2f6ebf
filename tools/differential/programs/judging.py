"""Holding a report and its contract against one run."""

from collections.abc import Iterator

from shapelint import Contract, Report
from shapelint.diagnostics import Code, Diagnostic, Severity
from shapelint.types import range_of
from tools.differential.claims import Request, Sizes, bind, contradicts, fits, holds, range_problem
from tools.differential.programs.running import Run

Findings = Iterator[tuple[str, str]]


def judge(report: Report, request: Request, run: Run) -> Findings:
    errors = [each for each in report.diagnostics if each.severity is Severity.ERROR]
    yield from (("crash", each.message) for each in errors if each.code is Code.INTERNAL_ERROR)
    yield from _against_contract(report.contracts["graph"], request, run)
    if not run.failure:
        yield from (("false alarm", f"{each.node}: {each.message}") for each in errors if not _is_excused(each, run))
        yield from _against_general_view(report, request, run)


def _is_excused(error: Diagnostic, run: Run) -> bool:
    """A fault in a loop's first iteration is an error although a run may skip it, and so is a -1 beside a 0."""
    has_empty = any(0 in each.shape for each in run.tensors.values())
    return "while" in f"{error.function} {error.node}" or (has_empty and "are not a multiple of" in error.message)


def stops_at_unproved(contract: Contract, run: Run) -> bool:
    """The runtime inlines functions, and puts the caller's name before that of each of their nodes."""
    return any(f"/{run.failed_node}".endswith(f"/{each.node}") for each in contract.unproved)


def _against_contract(contract: Contract, request: Request, run: Run) -> Findings:
    takes_records = any(each.features for each in contract.inputs.values())  # and a request's strings are none
    if takes_records or (sizes := fits(contract, request)) is None:
        return
    if run.failure:
        if not stops_at_unproved(contract, run):
            yield "broken promise", f"under {list(contract.conditions)}, '{run.failed_node}' fails: {run.failure}"
        return
    for name, tensor in contract.outputs.items():
        if contradicts(tensor.shape, run.tensors[name].shape, sizes):
            yield "false contract", f"{name} is {tensor.shape}, but the run gave {run.tensors[name].shape}"


def _against_general_view(report: Report, request: Request, run: Run) -> Findings:
    sizes: Sizes = {}
    if not all(bind(report[name].shape, fed.shape, sizes) for name, fed in request.items()):
        return
    for each in report.requirements:
        if not each.conditional and not holds(each.condition, sizes):
            yield "violated requirement", each.condition
    for name, seen in run.tensors.items():
        if contradicts(report[name].shape, seen.shape, sizes):
            yield "unsound shape", f"{name} is {report[name].shape}, but the run gave {seen.shape}"
        elif problem := range_problem(report[name], seen, sizes):
            yield problem, f"{name} holds {range_of(report[name])}, but the run gave {seen.ends}"

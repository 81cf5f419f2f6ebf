"""The result of an analysis."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from attrs import asdict, evolve

from shapelint.checks import CheckContext, Finding, run_lints
from shapelint.checks.gaps import gaps_of
from shapelint.checks.releases import oldest_release
from shapelint.diagnostics import (
    Diagnostic,
    Severity,
    format_list,
    pluralize,
)
from shapelint.diagnostics.plain import SCHEMA, WRITER
from shapelint.diagnostics.spelling import Spelling
from shapelint.errors import UsageError
from shapelint.graph import split_tensor_name
from shapelint.render import FileResult
from shapelint.report import interface
from shapelint.report.interface import Signature, plain_types
from shapelint.types import Dim, TensorType, Truth

if TYPE_CHECKING:  # `check` has no use for contracts, and starts sooner without them
    from shapelint.contracts import Contract, Derivation, EntryPoint, Groundwork
    from shapelint.cost import Cost
    from shapelint.report.proofs import Interval, Prover
    from shapelint.report.requirements import Requirement


class Report:
    """The types of a graph's tensors, and what is wrong with it. Each part is worked out when it is first read."""

    ok: bool = True
    """True if there are no errors. There may be warnings."""

    def __init__(self, context: CheckContext, findings: Iterable[Finding], name: str = "<graph>") -> None:
        self._context = context
        self._name = name
        self._findings: list[Finding] = []
        self._lints: list[Finding] | None = None
        self._groundwork: Groundwork | None = None
        self._proofs: dict[str, Derivation] = {}
        self._costs: dict[str, Cost] = {}
        self._add(findings)

    def _add(self, findings: Iterable[Finding]) -> None:
        self._findings += findings
        self.ok = all(finding.diagnostic.severity is not Severity.ERROR for finding in self._findings)

    def _all_findings(self) -> list[Finding]:
        """With the lints, which cannot change `ok` and so are run only once they are asked for."""
        if self._lints is None:
            self._lints = run_lints(self._context)
        return self._findings + self._lints

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Errors, then warnings, then notes; each in the order of the file."""
        renderer = partial(_diagnostic_text, self._name)
        return tuple(evolve(each, renderer=renderer) for each in self._diagnose())

    def _diagnose(self) -> Sequence[Diagnostic]:
        if not (findings := self._all_findings()):
            return ()
        from shapelint.report.diagnose import diagnose

        return diagnose(self._context, findings)

    def __str__(self) -> str:
        """As ``check`` prints it."""
        from shapelint.render import text

        return str(text.render([_result_of(self)])).rstrip("\n")

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from shapelint.render import html

        return html.render_fragment(_result_of(self)._replace(contracts=plain_contracts(self)))

    def __getitem__(self, tensor: str) -> TensorType:
        """The type of a top-level tensor: ``node:1``, or ``node`` for its first output."""
        if not hasattr(self, "_context"):  # it has been pickled
            if (found := self.tensors.get(f"{tensor}:0") or self.tensors.get(tensor)) is None:
                raise KeyError(f"the report has no tensor '{tensor}'")
            return found
        inference, needed = self._context.inference, self._context.needed
        nodes = inference.graph.nodes
        node, port = (tensor, 0) if tensor in nodes else split_tensor_name(tensor)
        if node not in nodes or port < 0:
            raise KeyError(f"the graph has no tensor '{tensor}'{Spelling(nodes).suggestion(node)}")
        if needed is not None and node not in needed:
            raise KeyError(f"'{tensor}' was left out, since the requested outputs do not need it")
        outputs = inference.main.results[node].outputs
        if port >= len(outputs):
            raise KeyError(f"the graph has no tensor '{tensor}': '{node}' has {pluralize(len(outputs), 'output')}")
        return outputs[port]

    __iter__ = None  # or Python would iterate by indexing

    @cached_property
    def tensors(self) -> Mapping[str, TensorType]:
        """Every output of every top-level node, as ``node:index``."""
        results = self._context.inference.main.results
        return {
            f"{node.name}:{port}": tensor
            for node in interface.needed_nodes(self._context)
            for port, tensor in enumerate(results[node.name].outputs)
        }

    @cached_property
    def functions(self) -> Mapping[str, Mapping[str, TensorType]]:
        """For each function, the types that its arguments and tensors have in every call."""
        from shapelint.report.bodies import function_tensors

        return function_tensors(self._context)

    @cached_property
    def inputs(self) -> Mapping[str, TensorType]:
        """The tensors that are fed: by the signatures or else as placeholders, and by the ``inputs`` argument."""
        return interface.graph_inputs(self._context)

    @cached_property
    def outputs(self) -> Mapping[str, TensorType]:
        """The tensors that were asked for; else those that the signatures give; else those that nothing uses."""
        return interface.graph_outputs(self._context)

    @cached_property
    def signatures(self) -> Mapping[str, Signature]:
        return interface.signatures(self._context)

    @cached_property
    def requirements(self) -> tuple[Requirement, ...]:
        """What must be true of the input sizes, simplified and without repeats."""
        from shapelint.report.requirements import requirements_of

        return tuple(requirements_of(self._context))

    @cached_property
    def contracts(self) -> Mapping[str, Contract]:
        """The contract of each signature. A graph without signatures has one, under the key ``"graph"``."""
        _prove(self, self._entry_points)
        return {key: self._proofs[key].contract for key in self._entry_points}

    @cached_property
    def unchecked(self) -> tuple[str, ...]:
        """What was not analysed, as phrases: ops that shapelint does not understand, and limits that it reached."""
        return gaps_of(self._context)

    @cached_property
    def _entry_points(self) -> dict[str, EntryPoint]:
        from shapelint.contracts import entry_points

        return entry_points(self._context)

    @cached_property
    def oldest_release(self) -> str | None:
        """The oldest known TensorFlow release that loads the graph, such as ``"2.3"``; ``None`` if none does."""
        return oldest_release(self._context)

    def proves(self, condition: str | Truth) -> bool:
        """Whether a condition on sizes, such as ``"h % 8 == 0"``, is sure to hold in every successful run."""
        return self._prover.proves(condition)

    def bounds(self, dim: str | Dim) -> Interval:
        """The least and the greatest value of a size in successful runs. ``None`` is an open end."""
        return self._prover.bounds(dim)

    def cost(self, signature: str | None = None) -> Cost:
        """The cost of one run of a signature. The default is the serving one, or the whole graph if there are none."""
        if not hasattr(self, "_context"):
            raise UsageError("a report that has been pickled lacks the graph, so its cost cannot be worked out")
        from shapelint.report.costs import cost_of

        keys = list(self._entry_points)
        if signature is not None and signature not in keys:
            raise UsageError(f"there is no signature '{signature}'; the report has {format_list(keys, len(keys))}")
        key = keys[0] if signature is None else signature
        if key not in self._costs:
            self._costs[key] = cost_of(proof_of(self, key), self._context.options.max_memory)
        return self._costs[key]

    @cached_property
    def _prover(self) -> Prover:
        from shapelint.report.proofs import prover_of

        return prover_of(self._context)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle has every part, worked out. It lacks the graph and the shape functions, which may be closures."""
        parts = [name for name, member in vars(Report).items() if isinstance(member, cached_property)]
        return {"_name": self._name, "ok": self.ok} | {name: getattr(self, name) for name in parts}

    def to_dict(self) -> dict[str, Any]:
        """The whole report as plain data, in the form that ``docs/json.md`` describes."""
        return {
            "schema": SCHEMA,
            "written_by": WRITER,
            "inputs": plain_types(self.inputs),
            "outputs": plain_types(self.outputs),
            "signatures": {key: signature.to_dict() for key, signature in self.signatures.items()},
            "contracts": plain_contracts(self),
            "unchecked": list(self.unchecked),
            "requirements": [asdict(requirement) for requirement in self.requirements],
            "oldest_release": self.oldest_release,
            "diagnostics": [diagnostic.to_dict() for diagnostic in self.diagnostics],
            "tensors": plain_types(self.tensors),
            "functions": {name: plain_types(tensors) for name, tensors in self.functions.items()},
        }


def _result_of(report: Report) -> FileResult:
    from shapelint.render.sources import with_excerpts

    return with_excerpts(report._name, report.diagnostics)._replace(unchecked=report.unchecked)


def _diagnostic_text(name: str, diagnostic: Diagnostic) -> str:
    from shapelint.render import Page, text
    from shapelint.render.sources import with_excerpts

    page = Page()
    text.add_diagnostics(page, with_excerpts(name, (diagnostic,)))
    return str(page).rstrip("\n")


def plain_contracts(report: Report) -> dict[str, dict[str, Any]]:
    return {key: contract.to_dict() for key, contract in report.contracts.items()}


def context_of(report: Report) -> CheckContext:
    """A report's model and inference, for the commands that show more than the public interface does."""
    return report._context


def has_graph(report: Report) -> bool:
    """False for a report that has been pickled."""
    return hasattr(report, "_context")


def proof_of(report: Report, key: str) -> Derivation:
    """One of a report's contracts, with the walk that it rests on."""
    if key not in report._proofs:
        _prove(report, [key])
    return report._proofs[key]


def _prove(report: Report, keys: Iterable[str]) -> None:
    """Work out those of the contracts that are lacking. It takes less time to do them all at once."""
    from shapelint.contracts import Groundwork, prove

    if report._groundwork is None:
        report._groundwork = Groundwork(report._context, report._findings, len(report._entry_points))
    entries = [report._entry_points[key] for key in keys if key not in report._proofs]
    report._proofs |= {proof.entry.key: proof for proof in prove(report._groundwork, entries)}


def findings_of(report: Report) -> list[Finding]:
    return report._all_findings()


def hold_to_memory_limit(report: Report, limit: int) -> None:
    """Add the memory check. It needs the contracts, which need the other checks' findings, so it runs last."""
    from shapelint.report.costs import check_memory

    _prove(report, report._entry_points)
    costs = [report.cost(key) for key in report._entry_points]
    report._add([found for cost in costs for found in check_memory(report._context, cost, limit)])

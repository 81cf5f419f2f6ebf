"""All that clients and loaders rely on in one version of a model, read back from its plain form.

A part that is ``None`` was not recorded. A record's ``unknown`` lists the keys that this release does not know.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from shapelint.compatibility.interface import Interface, read_interface, read_signature
from shapelint.compatibility.reading import Members, flag, list_of, table_of, text, typed, within
from shapelint.diagnostics import Code, Severity
from shapelint.errors import LoadError, NotAGraphError

VERSION = 1

WHOLE, MISSING, DAMAGED, UNFETCHED, UNREAD = "whole", "missing", "damaged", "unfetched", "unread"
"""The states of a file beside a graph."""
INDEX, VALUES, SHARDS = "variables.index", "variables.data", "shards"
"""The keys of the files that hold weights, whose names change with their number."""

ABOUT_THIS_MACHINE = (Code.MISSING_FILE, Code.DAMAGED_FILE, Code.UNKNOWN_OP, Code.INTERNAL_ERROR)
"""Errors that depend on the local files and plugins. A server may not have them, so they do not fail every request."""
_ABOUT_FILES = (Code.DAMAGED_FILE, Code.CHECKPOINT_MISMATCH)
_DETAILS_OF_A_REPORT = ("inputs", "outputs", "signatures", "requirements", "tensors", "functions")


class Amounts(NamedTuple):
    """Peak memory is left out: it is a long formula, and an estimate that the order of the nodes changes."""

    parameters: int | str | None
    parameter_bytes: int | str | None
    multiply_adds: int | str | None
    unknown: tuple[str, ...] = ()


class KeptFinding(NamedTuple):
    severity: str
    code: str
    message: str
    node: str | None
    stops_loading: bool
    is_in_files: bool
    """Whether the finding only says that one of the model's ``files`` is missing."""
    unknown: tuple[str, ...] = ()


class MetaGraph(NamedTuple):
    """One of a SavedModel's MetaGraphs, or all of another model."""

    tags: frozenset[str] | None
    contracts: Mapping[str, Interface] | None
    costs: Mapping[str, Amounts]
    errors: Mapping[str, list[str]]
    """For each signature, the errors that fail every request."""
    oldest_release: str | None
    files: Mapping[str, str] | None
    """The state of each file that a loader reads beside the graph."""
    findings: list[KeptFinding] | None
    opaque: list[str] | None
    """What the analysis could not look into."""
    callables: list[str] | None
    """The functions of the object that ``tf.saved_model.load`` gives."""
    callables_computation: str | None = None
    """A digest of all that Python can call beside the signatures."""
    unknown: tuple[str, ...] = ()


class Inventory(NamedTuple):
    format: str | None
    meta_graphs: list[MetaGraph]
    """The one that a server would load comes first."""
    written_by: str | None = None


def decides_shapes(file: str) -> bool:
    """Whether a contract may say less if this file was not read."""
    return file == SHARDS or file.startswith("assets/")


def read_inventory(document: Any) -> Inventory:
    """A kept document, or a whole report in its plain form."""
    if not isinstance(document, dict) or type(schema := document.get("schema")) is not int:
        raise NotAGraphError("not a kept contract: it has no integer under 'schema'")
    if schema != VERSION:
        raise LoadError(f"this contract has schema {schema}, and this shapelint reads schema {VERSION}")
    with within("not a valid contract"):
        members = Members(document)
        members.skip("schema")
        format, written_by = members.take("format", text, None), members.take("written_by", text, None)
        others: list[MetaGraph] = members.take("meta_graphs", list_of(lambda entry: _meta_graph(Members(entry))), [])
        first = _report(members) if "diagnostics" in document else _meta_graph(members)
        if first.contracts is None:
            raise LoadError("'contracts' is missing")
        return Inventory(format, [first, *others], written_by)


def _meta_graph(members: Members) -> MetaGraph:
    return MetaGraph(
        members.take("tags", lambda tags: frozenset(list_of(text)(tags)), None),
        members.take("contracts", table_of(lambda _, plain: read_interface(plain)), None),
        members.take("costs", table_of(_cost), {}),
        members.take("errors", table_of(lambda _, messages: list_of(text)(messages)), {}),
        members.take("oldest_release", _release, None),
        members.take("files", table_of(lambda _, state: text(state)), None),
        members.take("findings", list_of(_finding), None),
        members.take("unchecked", list_of(text), None),
        members.take("callables", list_of(text), None),
        members.take("callables_computation", text, None),
        members.unknown(),
    )


def _report(members: Members) -> MetaGraph:
    """A report has diagnostics in the place of findings and errors, and may have signatures but no contracts."""
    diagnostics = members.take("diagnostics", list_of(_diagnostic))
    findings = [each for each in diagnostics if each.severity != Severity.NOTE]
    errors = [
        each.message for each in findings if each.severity == Severity.ERROR and each.code not in ABOUT_THIS_MACHINE
    ]
    signatures: dict[str, Interface] = members.take("signatures", table_of(lambda _, plain: read_signature(plain)), {})
    graph = read_signature({side: members.take(side, lambda types: types, {}) for side in ("inputs", "outputs")})
    members.skip(*_DETAILS_OF_A_REPORT)
    read = _meta_graph(members)._replace(findings=findings)
    if read.contracts is None:
        outlines = signatures or {"graph": graph}
        return read._replace(contracts=outlines, errors=dict.fromkeys(outlines, errors))
    met = {
        key: [each.reason for each in contract.unproved if each.reason in errors]
        for key, contract in read.contracts.items()
    }
    return read._replace(errors=met)


def _finding(entry: Any) -> KeptFinding:
    members = Members(entry)
    return KeptFinding(
        members.take("severity", text),
        members.take("code", text),
        members.take("message", text),
        members.take("node", text, None),
        members.take("stops_loading", flag, False),
        members.take("in_files", flag, False),
        members.unknown(),
    )


def _diagnostic(entry: Any) -> KeptFinding:
    """The other keys of a diagnostic only place and explain it."""
    finding = _finding(entry)
    return finding._replace(stops_loading=is_about_files(finding.severity, finding.code), unknown=())


def is_about_files(severity: str, code: str) -> bool:
    """Whether a finding is an error in the files that a loader reads."""
    return severity == Severity.ERROR and code in _ABOUT_FILES


def _cost(_: str, entry: Any) -> Amounts:
    def amount(value: Any) -> int | str | None:
        return value if isinstance(value, str) else typed(value, int)

    members = Members(entry)
    return Amounts(
        members.take("parameters", amount, None),
        members.take("parameter_bytes", amount, None),
        members.take("multiply_adds", amount, None),
        members.unknown(),
    )


def _release(name: Any) -> str | None:
    if not re.fullmatch(r"\d{1,4}\.\d{1,4}", release := text(name)):
        raise LoadError("expected a release such as 2.8")
    return release

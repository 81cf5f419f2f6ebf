"""What checking one file gave, as data that can pass between processes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from shapelint.diagnostics import Diagnostic, Severity, pluralize
from shapelint.graph import SourceLine

_MAX_GAPS = 3


class Excerpt(NamedTuple):
    """A line of the user's code, as it was found on this machine."""

    path: str
    line: int
    text: str


class FileResult(NamedTuple):
    path: str
    diagnostics: tuple[Diagnostic, ...] = ()
    excerpts: Mapping[SourceLine, Excerpt] = {}
    failure: str | None = None
    """Why the file could not be checked, in a sentence that names it."""
    skipped: bool = False
    """The file is not a graph, and the user asked to skip such files."""
    traceback: tuple[str, ...] = ()
    """If the failure is an exception in the user's code, the lines that Python would print."""
    contracts: Mapping[str, Mapping[str, Any]] = {}
    """As plain data, for the formats that show them."""
    unchecked: tuple[str, ...] = ()
    """What the analysis could not look into."""
    cost: Mapping[str, Any] | None = None
    """The cost of the model's main signature as plain data, for the formats that show it."""

    @property
    def has_errors(self) -> bool:
        return any(diagnostic.severity is Severity.ERROR for diagnostic in self.diagnostics)

    def excerpt(self, diagnostic: Diagnostic) -> Excerpt | None:
        return self.excerpts.get(diagnostic.source) if diagnostic.source else None

    def locate(self, diagnostic: Diagnostic) -> str:
        """``path``, or in a text graph ``path:line:column``."""
        return ":".join(map(str, (self.path, *(diagnostic.position or ()))))


def caveat(results: Sequence[FileResult]) -> str:
    """One line on what was not checked, or nothing."""
    place = " in {}" if len(results) > 1 else ""
    gaps = [gap + place.format(result.path) for result in results for gap in result.unchecked]
    hidden = f"; and {len(gaps) - _MAX_GAPS} more" if len(gaps) > _MAX_GAPS else ""
    return f"not checked: {'; '.join(gaps[:_MAX_GAPS])}{hidden}" if gaps else ""


def summary(results: Sequence[FileResult]) -> str:
    severities = [diagnostic.severity for result in results for diagnostic in result.diagnostics]
    found = [pluralize(severities.count(each), each.value) for each in Severity if each in severities]
    failed, skipped = sum(result.failure is not None for result in results), sum(result.skipped for result in results)
    checked = len(results) - failed - skipped
    parts = [f"{', '.join(found) or 'no problems'} in {pluralize(checked, 'graph')}"] * bool(checked)
    parts += [f"{pluralize(failed, 'file')} could not be checked"] * bool(failed)
    parts += [f"{pluralize(skipped, 'file')} skipped"] * bool(skipped)
    return "; ".join(parts) or "no graph was checked"

"""Changes to what is wrong with a MetaGraph: its errors and warnings, and what could not be looked into."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from shapelint.compatibility.changes import Change, Impact, NotCompared, Outcome
from shapelint.compatibility.inventory import DAMAGED, INDEX, WHOLE, KeptFinding, MetaGraph
from shapelint.compatibility.ledger import compares, unrecorded
from shapelint.compatibility.matching import Matching, without_names
from shapelint.diagnostics import Code


class Faults:
    """The findings of a new version, less those that the old one had."""

    def __init__(self, old: MetaGraph, new: MetaGraph) -> None:
        self._old, self._new = old, new
        has_files = old.files is not None and new.files is not None
        sides = ([each for each in side.findings or () if not (has_files and each.is_in_files)] for side in (old, new))
        findings = Matching(*sides)
        findings.pair_by(lambda each: (each.severity, each.code, each.node, without_names(each.message)))
        findings.pair_by(lambda each: (each.severity, each.code, without_names(each.message)))
        self._reworded = findings.pair_by(lambda each: (each.severity, each.code))
        self._added, self._gone = findings.after, findings.before
        self._vouches_for_old = all(each.conditions is not None for each in (old.contracts or {}).values())
        """Whether the old side has contracts. Without them, its release may simply have missed an error."""
        self._at_loading = {each.message for each in new.findings or () if each.stops_loading}

    @property
    def messages(self) -> set[str]:
        """The messages of all findings and errors in both versions."""
        sides = (self._old, self._new)
        errors = {message for side in sides for messages in side.errors.values() for message in messages}
        return errors | {each.message for side in sides for each in side.findings or ()}

    @compares(MetaGraph, "errors")
    def new_errors(self, signature: str) -> list[str]:
        """The new errors that fail every request. A changed message alone does not make an error new."""
        if not self._vouches_for_old:
            return []
        errors = [each for each in self._new.errors.get(signature, []) if each not in self._at_loading]
        if not self._old.errors.get(signature):
            return errors
        added = {each.message for each in self._added} if self._old.findings is not None else set()
        return [each for each in errors if each in added]

    @compares(MetaGraph, "findings")
    @compares(KeptFinding, "severity", "code", "message", "node", "stops_loading", "is_in_files")
    def outcomes(self, example: Mapping[str, list[int]] | None) -> Iterator[Outcome]:
        """The changed findings, except those that `new_errors` reports for a signature. ``example`` is any request."""
        old, new = self._old, self._new
        if old.findings is None or new.findings is None:
            yield unrecorded("the errors and warnings", old.findings, new.findings)
        said = {message for key in old.contracts or () for message in self.new_errors(key)}
        for finding in self._added:
            if finding.stops_loading and self._would_have_shown(finding):
                yield Change(Impact.BREAKING, f"the model no longer loads: {finding.message}", example=example)
            elif finding.stops_loading:
                yield Change(Impact.WARNING, f"the model does not load, and may not have before: {finding.message}")
            elif old.findings is not None and finding.message not in said:
                yield Change(Impact.WARNING, f"there is a new {_spell(finding)}")
            elif finding.code == Code.MISSING_FILE:
                yield Change(Impact.WARNING, f"{finding.message}; that may have been so before")
        for before, after in self._reworded:
            if after.message not in said:
                yield Change(Impact.WARNING, f"there is a changed {_spell(after)}; it was: {before.message}")
        if new.findings is not None:
            yield from (Change(Impact.COMPATIBLE, f"there is no longer the {_spell(each)}") for each in self._gone)

    def _would_have_shown(self, finding: KeptFinding) -> bool:
        """Whether the old side would have recorded this loading fault, if the old model had had it."""
        old = self._old
        if not self._vouches_for_old:
            return False
        if old.findings is None:  # an error then shows only among the unproved nodes of each contract
            unproved = [each for contract in (old.contracts or {}).values() for each in contract.unproved]
            has_fault = any(each.node in (None, finding.node) for each in unproved) or any(old.errors.values())
            return not has_fault
        if finding.code == Code.CHECKPOINT_MISMATCH:
            return (old.files or {}).get(INDEX, WHOLE) in (WHOLE, DAMAGED)
        return True


def _spell(finding: KeptFinding) -> str:
    place = f" at '{finding.node}'" if finding.node else ""
    return f"{finding.severity} [{finding.code}]{place}: {finding.message}"


@compares(MetaGraph, "opaque")
def compare_opaque_parts(old: MetaGraph, new: MetaGraph) -> Iterator[NotCompared]:
    """Nothing can be said of a part that either side could not look into."""
    if old.opaque is None and new.opaque is None:
        yield unrecorded("the parts that are opaque", None, None)
    before, after = old.opaque or [], new.opaque or []
    for part in dict.fromkeys([*before, *after]):
        side = "new" if part not in before else "old" if part not in after else None
        yield NotCompared(part, f"that is opaque in {f'the {side} version' if side else 'both versions'}")

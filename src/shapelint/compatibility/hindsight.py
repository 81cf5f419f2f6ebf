"""Telling a change to a model from a change in what shapelint knows of it.

A later release proves more and assumes less, so its contract for the same model may be stricter. If different releases
wrote the two sides, a stricter contract is breaking only if the change of release cannot explain it.
"""

from __future__ import annotations

from typing import NamedTuple

from shapelint.compatibility.interface import Interface
from shapelint.compatibility.inventory import Amounts
from shapelint.compatibility.ledger import compares
from shapelint.compatibility.matching import without_names_or_numbers
from shapelint.compatibility.requests import Demand
from shapelint.diagnostics import Code
from shapelint.types import UNKNOWN, Condition
from shapelint.types.limits import OPEN_RANGE, Range

MAY_NOT_HAVE_KNOWN = "another release wrote the old contract, and may not have known that"
_KERNEL_CHECKS = (
    Code.INVALID_ARGUMENT,
    Code.INVALID_ATTR,
    Code.INDEX_OUT_OF_RANGE,
    Code.NO_KERNEL,
    Code.NOT_COMPILABLE,
)


def costs_differ(before: Amounts | None, after: Amounts | None) -> bool:
    """Whether an amount that both sides state differs. A 0 is ignored, since a release may have missed the nodes."""
    pairs = (
        [(before.parameters, after.parameters), (before.multiply_adds, after.multiply_adds)] if before and after else []
    )
    return any(had and has and had != has for had, has in pairs)


class Hindsight(NamedTuple):
    old: Interface
    new: Interface
    is_same_release: bool
    shows_an_edit: bool
    """Whether something else tells that the model was edited, such as its number of parameters."""

    @compares(Interface, "precautions")
    def may_explain(self, demand: Demand) -> bool:
        """Whether the old model may have had this requirement too, without the old release stating it."""
        if self.is_same_release or demand.kind == "number":
            return False
        if self._tightens_a_condition(demand):
            return False
        is_precaution = self.new.precautions is None or demand.condition in self.new.precautions
        return (demand.kind == "condition" and is_precaution) or self._may_know_more()

    def may_explain_error(self, code: str | None) -> bool:
        """Whether the old model may have had this error too.

        Only a kernel's own checks count, since every release checks that types agree.
        """
        return not self.is_same_release and not self.shows_an_edit and code in _KERNEL_CHECKS

    def _may_know_more(self) -> bool:
        """Whether the new release may just know more: the model shows no edit, or a node is newly proved."""
        return not self.shows_an_edit or self._proves_more()

    def may_explain_range(self, had: Range, has: Range, end: int, dtype: str | None) -> bool:
        """Whether the old model may have had this end of a range too.

        Every release states the range of an integer input that indexes a table.
        """
        if self.is_same_release:
            return False
        if had[end] is not UNKNOWN:
            return self._proves_more() and not (isinstance(had[end], int) and isinstance(has[end], int))
        low, high = has
        is_rows = isinstance(high, int) and low in (0, -high - 1) and high < 2**30
        return not (had == OPEN_RANGE and is_rows and dtype in ("int32", "int64")) or self._may_know_more()

    def _tightens_a_condition(self, demand: Demand) -> bool:
        """Whether the old contract has a condition that differs in no more than a number."""
        claim = demand.claim
        if not isinstance(claim, Condition):
            return False
        alike = [each for each in self.old.conditions or () if isinstance(each, Condition)]
        return _form(claim) in map(_form, alike)

    def _proves_more(self) -> bool:
        """Whether a node is newly proved, in which case its requirements may appear as new conditions."""
        return not {each.node for each in self.old.unproved} <= {each.node for each in self.new.unproved}


def _form(condition: Condition) -> tuple[object, ...]:
    return condition.symbols, without_names_or_numbers(str(condition))

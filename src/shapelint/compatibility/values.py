"""Changes to what the elements of an input or a feature may be."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from shapelint.compatibility.changes import Change, Impact
from shapelint.compatibility.hindsight import MAY_NOT_HAVE_KNOWN, Hindsight
from shapelint.compatibility.interface import KeptValues
from shapelint.compatibility.ledger import compares
from shapelint.compatibility.requests import Requests, Translation
from shapelint.diagnostics import pluralize
from shapelint.types import UNKNOWN, Truth, dtypes, ge
from shapelint.types.limits import OPEN_RANGE, Key, Limit, Range, integer_limits, spell_key
from shapelint.types.region import Point


class Holder(NamedTuple):
    """What has the elements: an input, or one of its features."""

    input: str
    dtype: str | None
    feature: str | None = None
    column: int | None = None

    @property
    def subject(self) -> str:
        feature = "" if self.feature is None else f"feature '{self.feature}' of "
        column = "" if self.column is None else f"column {self.column} of "
        return f"{column}{feature}input '{self.input}'"

    def holding(self, value: object) -> str:
        holder = f"'{self.input}'" if self.feature is None else f"in a record of '{self.input}', '{self.feature}'"
        return f"{holder} holds {value}" + ("" if self.column is None else f" in column {self.column}")


class ValueComparison(NamedTuple):
    old: Requests
    translation: Translation
    hindsight: Hindsight

    @compares(KeptValues, "range", "ranges", "vocabulary")
    def changes(self, holder: Holder, before: KeptValues, after: KeptValues) -> Iterator[Change]:
        before = _with_range_of_keys(before) if after.range != OPEN_RANGE or after.ranges else before
        widths = {len(each.ranges) for each in (before, after) if each.ranges}
        if not widths:
            yield from self._of_range(holder, before.range, after.range)
        elif len(widths) == 1:  # different widths are reported as a change of shape
            for column in range(widths.pop()):
                had, has = (each.ranges[column] if each.ranges else each.range for each in (before, after))
                yield from self._of_range(holder._replace(column=column), had, has)
        yield from self._of_vocabulary(holder, before, after)

    def _of_range(self, holder: Holder, before: Range, after: Range) -> Iterator[Change]:
        """Compare two ranges. The lower ends are negated, so that both ends are compared as upper limits."""
        region, limits = self.old.region, _limits(holder.dtype)
        for end, sign, word in ((0, -1, "least"), (1, 1, "greatest")):
            stated = after[end]
            translated = stated if isinstance(stated, float) else self.translation.dim(stated)
            had, has = (limits[end] if each is UNKNOWN else each for each in (before[end], translated))
            if had is None or has is None or had == has:
                continue
            message = f"the {word} value of {holder.subject} was {_spell(before[end])}, and is now {_spell(stated)}"
            claim = _at_least(sign * has, sign * had)
            if region.proves(claim):
                if not region.proves(_at_least(sign * had, sign * has)):
                    yield Change(Impact.COMPATIBLE, message)
            elif self._is_hindsight(holder, before, after, end):
                yield Change(Impact.WARNING, f"{message}; {MAY_NOT_HAVE_KNOWN}")
            elif (sizes := region.refute(claim)) is not None:
                value = _beyond(self._at(has, sizes), sign) if before[end] is UNKNOWN else self._at(had, sizes)
                yield self._breaking(holder, message, value, sizes)
            else:
                yield Change(Impact.WARNING, f"{message}; the two could not be compared")

    def _is_hindsight(self, holder: Holder, before: Range, after: Range, end: int) -> bool:
        whole_input = holder.feature is None and holder.column is None
        return self.hindsight.may_explain_range(before, after, end, holder.dtype if whole_input else None)

    def _at(self, limit: Limit, sizes: Point) -> Limit:
        return limit if isinstance(limit, float) else self.old.value(limit, sizes)

    def _of_vocabulary(self, holder: Holder, before: KeptValues, after: KeptValues) -> Iterator[Change]:
        had, has = before.vocabulary, after.vocabulary
        if had == has:
            return
        if has is None:
            yield Change(Impact.COMPATIBLE, f"{holder.subject} need no longer be in a vocabulary")
        elif had is None:
            message = f"{holder.subject} must now be in a vocabulary of {pluralize(len(has), 'key')}"
            if (stranger := _stranger(has, before.range, holder.dtype)) is None:
                return
            if self.hindsight.is_same_release:
                yield self._breaking(holder, message, spell_key(stranger))
            else:
                yield Change(Impact.WARNING, f"{message}; {MAY_NOT_HAVE_KNOWN}")
        elif lost := had - has:
            message = f"the vocabulary of {holder.subject} has lost {pluralize(len(lost), 'key')}"
            yield self._breaking(holder, message, spell_key(min(lost)))
        else:
            gained = pluralize(len(has - had), "key")
            yield Change(Impact.COMPATIBLE, f"the vocabulary of {holder.subject} has gained {gained}")

    def _breaking(self, holder: Holder, message: str, value: object, sizes: Point | None = None) -> Change:
        example = self.old.example(sizes, [holder.input])
        return Change(Impact.BREAKING, message, example=example, content=holder.holding(value))


def _with_range_of_keys(values: KeptValues) -> KeptValues:
    """A vocabulary of numbers sets a range too."""
    numbers = [key for key in values.vocabulary or () if isinstance(key, int)]
    return values._replace(range=(min(numbers), max(numbers))) if numbers and values.range == OPEN_RANGE else values


def _at_least(a: Limit, b: Limit) -> Truth:
    """A formula is a whole number, so a float beside it is rounded."""
    if isinstance(a, int | float) and isinstance(b, int | float):
        return a >= b
    if a == math.inf or b == math.inf:
        return a == math.inf
    return ge(math.floor(a) if isinstance(a, float) else a, math.ceil(b) if isinstance(b, float) else b)


def _beyond(limit: Limit, sign: int) -> Limit:
    """A value past ``limit``, by a step that a float does not round away."""
    return limit + sign * max(1.0, abs(limit)) if isinstance(limit, float) else limit + sign


def _limits(dtype_name: str | None) -> tuple[Limit, Limit]:
    """The limits of a dtype, which an open end of a range stands for."""
    dtype = dtypes.named(dtype_name or "")
    return integer_limits(dtype) if dtype and dtype.is_integer else (-math.inf, math.inf)


def _stranger(vocabulary: frozenset[Key], ends: Range, dtype: str | None) -> Key | None:
    """A value within ``ends`` that is not in the vocabulary; ``None`` if there is none."""
    tries = range(len(vocabulary) + 1)
    candidates: Iterator[Key] = (f"unknown {step}".encode() for step in tries)
    if dtype != "string":
        low, high = ends
        start = low if isinstance(low, int) else high - len(vocabulary) if isinstance(high, int) else 0
        candidates = (start + step for step in tries if not isinstance(high, int) or start + step <= high)
    return next((each for each in candidates if each not in vocabulary), None)


def _spell(end: Limit) -> str:
    return "open" if end is UNKNOWN else str(end)

"""What the converter and the interpreter made of each op, as recorded by ``tools/record_lite.py``.

The first line of ``lite_ops.tsv`` is TensorFlow's version. Each other line is an op and its tab-separated fields:

    tried T=float32|int64 rank=1|2     the values that the probes had
    ran T=float32 rank=1|2             those of the probes that converted and ran
    unfolded                           the op is left even if its inputs are constants
    select Abs T=int64                 a `FateRule`: its fate, the ops that were lacking or ``-``, and its conditions

A fate ends in ``?`` if other probes with the very same facets fared better.
"""

from __future__ import annotations

import enum
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, TypeAlias

from shapelint.registry import catalogue

FILE = "lite_ops.tsv"

Choices: TypeAlias = Mapping[str, frozenset[str]]
"""A set of values for each facet that it lists."""


class Fate(enum.Enum):
    SELECT = "select"
    """It converts only with Select TF ops."""
    CUSTOM = "custom"
    """It is neither a built-in op nor a Select TF op."""
    FAILS = "fails"
    """The converter fails on it, with Select TF ops too."""
    STOPS = "stops"
    """It converts, but the interpreter refuses it or gives another shape."""
    RUNS = "runs"

    @property
    def is_refusal(self) -> bool:
        return self not in (Fate.STOPS, Fate.RUNS)


class FateRule(NamedTuple):
    """The fate of the nodes whose facets meet all the conditions."""

    fate: Fate
    is_consistent: bool
    lacking: tuple[str, ...]
    conditions: Choices

    def applies_to(self, facets: Mapping[str, str]) -> bool:
        return all(facets.get(name) in values for name, values in self.conditions.items())


class OpRecord(NamedTuple):
    tried: Choices
    ran: Choices
    rules: tuple[FateRule, ...]
    folds: bool = True


def outside(choices: Choices, facets: Mapping[str, str]) -> dict[str, str]:
    """Those of ``facets`` whose values are not among the ``choices``."""
    return {name: value for name, value in facets.items() if value not in choices.get(name, ())}


def version() -> str:
    return _lines()[0]


def folds(op: str) -> bool:
    record = lookup(op)
    return record is None or record.folds


@cache
def lookup(op: str) -> OpRecord | None:
    line = _lines()[1].get(op)
    if line is None:
        return None
    fields = [field.split(" ") for field in line.split("\t")]
    tried, ran, *others = fields
    rules = [
        FateRule(Fate(fate.rstrip("?")), not fate.endswith("?"), _names(rest[0]), _choices(rest[1:]))
        for fate, *rest in others
        if rest
    ]
    return OpRecord(_choices(tried[1:]), _choices(ran[1:]), tuple(rules), ["unfolded"] not in others)


def format_line(op: str, record: OpRecord) -> str:
    fields = [[op], ["tried", *_spelt(record.tried)], ["ran", *_spelt(record.ran)]]
    if not record.folds:
        fields.append(["unfolded"])
    for rule in record.rules:
        fate = rule.fate.value + ("" if rule.is_consistent else "?")
        fields.append([fate, ",".join(rule.lacking) or "-", *_spelt(rule.conditions)])
    return "\t".join(map(" ".join, fields))


@cache
def _lines() -> tuple[str, dict[str, str]]:
    release, *lines = catalogue.read_lines(FILE)
    return release, dict(line.split("\t", 1) for line in lines)


def _names(word: str) -> tuple[str, ...]:
    return () if word == "-" else tuple(word.split(","))


def _choices(words: list[str]) -> Choices:
    return {name: frozenset(values.split("|")) for name, _, values in (word.partition("=") for word in words)}


def _spelt(choices: Choices) -> list[str]:
    return [f"{name}={'|'.join(sorted(values))}" for name, values in sorted(choices.items())]

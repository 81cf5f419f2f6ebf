"""What each release of TensorFlow accepts, as recorded by ``tools/record_releases.py``.

``releases.tsv`` lists the releases. ``history.tsv`` has a line for each op that they do not all treat alike: its name,
then *features*, each with the releases that have it, as in ``explicit_paddings 2.4-``.

============  ======================================  ==========================
Feature       The releases that...                    If it is not listed
============  ======================================  ==========================
``*``         have the op                             all
``T``         declare the attr                        those that have the op
``T=int8``    allow it that value                     as ``T=*``
``T=*``       allow it any value                      those that declare it
``T?``        let a node leave it out                 all agree with the newest
============  ======================================  ==========================

``former_ops.tsv`` has, after their releases, the old signatures that accept some node that the catalogue refuses.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, TypeAlias

from shapelint.errors import UsageError
from shapelint.registry import catalogue
from shapelint.registry.op_def import OpDef
from shapelint.types import DType


class Release(NamedTuple):
    position: int
    """Counted from the oldest, so that releases compare by age."""
    name: str
    graph_def_version: int
    ignores_unknown_attrs: bool
    new_dtypes: str
    """The names of the dtypes that it added, between spaces."""

    def __str__(self) -> str:
        return f"TensorFlow {self.name}"


Releases: TypeAlias = frozenset[Release]


@cache
def known() -> tuple[Release, ...]:
    """Every recorded release, oldest first."""
    rows = enumerate(line.split("\t") for line in catalogue.read_lines("releases.tsv"))
    return tuple(Release(at, name, int(version), attrs == "ignores", new) for at, (name, version, attrs, new) in rows)


def named(version: object) -> Release:
    """The release that ``2.8`` or ``2.8.4`` stands for."""
    match = re.fullmatch(r"(\d+\.\d+)(\.\d\S*)?", version) if isinstance(version, str) else None
    for release in known():
        if match and release.name == match[1]:
            return release
    names = ", ".join(repr(release.name) for release in known())
    raise UsageError(f"{version!r} is not one of the known TensorFlow releases: {names}")


@cache
def with_dtype(dtype: DType) -> Releases:
    first = next((release.position for release in known() if dtype.name in release.new_dtypes.split()), 0)
    return frozenset(known()[first:])


@cache
def with_module_version(version: int) -> Releases:
    """The releases whose XlaCallModule runs a module of this version, from ``tools/record_module_versions.py``."""
    rows = (line.split("\t") for line in catalogue.read_lines("module_versions.tsv"))
    return frozenset(named(release) for release, least, greatest in rows if int(least) <= version <= int(greatest))


@cache
def with_module_op(op: str) -> Releases:
    """The releases that read a versioned op of StableHLO, from ``tools/record_module_ops.py``."""
    rows = (line.split("\t") for line in catalogue.read_lines("module_ops.tsv"))
    return next((_parse_spans(spans) for name, spans in rows if name == op), frozenset())


@cache
def _parse_spans(text: str) -> Releases:
    """The releases in ``1.15-1.15,2.1-``."""
    spans = [span.split("-") for span in text.split(",") if span]
    bounds = [(named(first).position, named(last).position + 1 if last else None) for first, last in spans]
    return frozenset(release for start, stop in bounds for release in known()[start:stop])


class History:
    """Which releases accept each feature of one op."""

    def __init__(self, features: dict[str, Releases]) -> None:
        self._features = features
        self.with_op = features.get("*", frozenset(known()))

    def with_attr(self, name: str, is_declared_now: bool = True) -> Releases:
        return self._features.get(name, self.with_op if is_declared_now else frozenset())

    def with_value(self, name: str, value: object) -> Releases:
        """The releases that allow the attr this value, given that the newest does unless it is on record."""
        return self._features.get(f"{name}={value}", self._features.get(f"{name}=*", self.with_attr(name)))

    def with_omitted(self) -> Iterator[tuple[str, Releases]]:
        """Each attr that only some releases need, and the releases that do not."""
        return ((feature[:-1], able) for feature, able in self._features.items() if feature.endswith("?"))


@cache
def _history_lines() -> dict[str, str]:
    return dict(line.partition("\t")[::2] for line in catalogue.read_lines("history.tsv"))


def history(op: str) -> History | None:
    """``None`` for an op that no release has."""
    return _parse_history(op) if op in _history_lines() or op in catalogue.lines() else None


@cache
def _parse_history(op: str) -> History:
    fields = [field.rpartition(" ") for field in _history_lines().get(op, "").split("\t") if field]
    return History({feature: _parse_spans(spans) for feature, _, spans in fields})


@cache
def _former_lines() -> dict[str, list[tuple[str, str]]]:
    by_op: dict[str, list[tuple[str, str]]] = {}
    for spans, _, line in (row.partition("\t") for row in catalogue.read_lines("former_ops.tsv")):
        by_op.setdefault(line.partition("\t")[0], []).append((spans, line))
    return by_op


def former_signature(op: str, release: Release | None = None) -> OpDef | None:
    """How ``release``, or the last that had it, declared ``op``, if that accepts a node that the catalogue refuses."""
    lines = [line for spans, line in _former_lines().get(op, ()) if not release or release in _parse_spans(spans)]
    return catalogue.parse_line(lines[-1]) if lines else None

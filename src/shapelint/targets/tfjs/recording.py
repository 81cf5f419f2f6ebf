"""What TF.js was seen to do, as ``tfjs.tsv`` keeps it.

The first line is the version. Each other line is an op that TF.js has, alone or followed by one of these:

    agrees     the features of the nodes on which it agreed with TensorFlow
    doubt      features that a node had together when it did not
    departure  a departure's name, and how many of its nodes agreed, threw, and gave another result
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from attrs import Factory, define

from shapelint.registry import catalogue
from shapelint.targets.tfjs.features import Features

FILE = "tfjs.tsv"
_FEWEST_TRIALS = 8
"""A departure is reported only if it had at least this many trials."""


class TrialTally(NamedTuple):
    agreed: int
    threw: int
    differed: int

    @property
    def always_throws(self) -> bool:
        return self.threw == sum(self) >= _FEWEST_TRIALS

    @property
    def seldom_agrees(self) -> bool:
        """Whether at most half the trials agreed. A wrong kernel still agrees at times, as when a size is 1."""
        return sum(self) >= _FEWEST_TRIALS and self.agreed <= self.threw + self.differed


@define
class OpFacts:
    agrees: frozenset[str] = frozenset()
    doubts: list[frozenset[str]] = Factory(list)
    departures: dict[str, TrialTally] = Factory(dict)

    def clears(self, departure: str) -> bool:
        """Whether nodes of that kind were tried, and all agreed."""
        tally = self.departures.get(departure)
        return tally is not None and tally.threw == tally.differed == 0

    def unseen(self, features: Features) -> list[str]:
        """A node's features that no agreeing node had."""
        return sorted(features.certain - self.agrees)

    def doubt_about(self, features: Features) -> frozenset[str] | None:
        return next((doubt for doubt in self.doubts if doubt <= features.possible), None)


class Recording(NamedTuple):
    version: str
    ops: Mapping[str, OpFacts]

    def lines(self) -> Iterator[str]:
        yield self.version
        for op, facts in sorted(self.ops.items()):
            rows = [("agrees", *sorted(facts.agrees))] if facts.agrees else []
            rows += sorted(("doubt", *sorted(doubt)) for doubt in facts.doubts)
            rows += [("departure", name, *map(str, tally)) for name, tally in sorted(facts.departures.items())]
            yield from ("\t".join((op, *row)) for row in rows or [()])


@cache
def recording() -> Recording:
    version, *lines = catalogue.read_lines(FILE)
    ops: dict[str, OpFacts] = {}
    for op, *row in (line.split("\t") for line in lines):
        facts = ops.setdefault(op, OpFacts())
        match row:
            case ["agrees", *features]:
                facts.agrees = frozenset(features)
            case ["doubt", *features]:
                facts.doubts.append(frozenset(features))
            case ["departure", name, *counts]:
                facts.departures[name] = TrialTally(*map(int, counts))
    return Recording(version, ops)

"""The versioned ops of VHLO, as recorded by ``tools/record_vhlo.py``.

The table has a line for each: its name, the first version of StableHLO that has it, and its attributes.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

TABLE = Path(__file__).with_name("ops.tsv")


class Version(NamedTuple):
    major: int
    minor: int
    patch: int

    @classmethod
    def parse(cls, text: str) -> Version:
        return cls(*map(int, text.split(".")))

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}"


class VersionedOp(NamedTuple):
    since: Version
    attributes: tuple[str, ...]
    """In the order in which they are stored as properties, where they have no names."""


@cache
def versioned_ops() -> Mapping[str, VersionedOp]:
    """By full name, such as ``vhlo.gather_v2``."""
    rows = (line.split("\t") for line in TABLE.read_text("utf-8").splitlines())
    return {name: VersionedOp(Version.parse(since), tuple(attributes)) for name, since, *attributes in rows}

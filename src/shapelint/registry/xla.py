"""The inputs that XLA wants to know when it compiles an op, as recorded by ``tools/record_xla.py``.

``xla_constants.tsv`` has a line for each op that has any: its name, then tab-separated fields such as ``depth value``.
"""

from __future__ import annotations

import enum
from functools import cache

from shapelint.registry import catalogue


class Need(enum.Enum):
    PREFERRED = "preferred"
    """XLA compiles the input in if it can, and was not seen to insist."""
    BOUND = "bound"
    """It must be a constant, or come from a size whose greatest value XLA knows."""
    VALUE = "value"
    """It must be a constant."""


@cache
def _needs() -> dict[str, dict[str, Need]]:
    rows = (line.split("\t") for line in catalogue.read_lines("xla_constants.tsv"))
    return {op: {name: Need(need) for name, need in map(str.split, fields)} for op, *fields in rows}


def constant_inputs(op: str) -> dict[str, Need]:
    return _needs().get(op, {})

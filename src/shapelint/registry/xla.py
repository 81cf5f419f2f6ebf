"""What XLA's kernels ask of a node, as recorded by ``tools/record_xla.py`` and ``tools/record_xla_attrs.py``.

Each file has a line for each op: its name, then tab-separated fields. ``xla_constants.tsv`` has the inputs that XLA
wants to know when it compiles, as in ``depth value``, and ``xla_attrs.tsv`` the choices of attrs, as in
``padding=SAME taken``.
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


class Support(enum.Enum):
    TAKEN = "taken"
    REFUSED = "refused"
    UNSURE = "unsure"
    """It depends on the dtypes or the shapes."""


@cache
def _table(file: str) -> dict[str, dict[str, str]]:
    rows = (line.split("\t") for line in catalogue.read_lines(file))
    return {op: dict(map(str.split, fields)) for op, *fields in rows}


def constant_inputs(op: str) -> dict[str, Need]:
    return {name: Need(need) for name, need in _table("xla_constants.tsv").get(op, {}).items()}


def support(op: str, attr: str, value: object) -> Support | None:
    """``None`` if the choice has not been tried."""
    recorded = _table("xla_attrs.tsv").get(op, {}).get(f"{attr}={value}")
    return Support(recorded) if recorded else None

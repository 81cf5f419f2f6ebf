"""What must hold for a node to succeed."""

from __future__ import annotations

import enum
from typing import NamedTuple

from shapelint.diagnostics import Runtime
from shapelint.types import Truth

SLOT_MAY_BE_USED_UP = "a slot may be written twice, or read again after a read has cleared it"
RECORDS_MAY_NOT_FIT = "a record may lack a feature, or hold it in another type or size"
"""The messages of two goals that no node can meet alone. A contract does, with a view of the whole graph."""


class Strength(enum.Enum):
    NECESSARY = enum.auto()
    """The node fails without it. It is a requirement, and a condition of the contract."""
    SOFT = enum.auto()
    """Only some kernels insist on it, and the others give nothing of use. The contract insists."""
    SUFFICIENT = enum.auto()
    """Without it, the node fails on some data, or gives what cannot be stated. Only the contract insists."""
    GOAL = enum.auto()
    """It may ask for more than the node does. It must follow from the rest, or the node is unproved."""


class Constraint(NamedTuple):
    condition: Truth
    """A `Condition` that can be stated. Only in a proof may it also be `MAYBE` or ``False``."""
    strength: Strength = Strength.NECESSARY
    message: str = ""
    """What is wrong if it does not hold, as a template for ``args``."""
    args: tuple[object, ...] = ()
    accepted_by: Runtime | None = None
    """The first runtime that does not insist."""

    @property
    def is_soft(self) -> bool:
        return self.strength is Strength.SOFT

"""What must hold for a node to succeed."""

from __future__ import annotations

import enum
from typing import NamedTuple

from shapelint.diagnostics import Restriction
from shapelint.types import MAYBE, Dim, Truth


class Strength(enum.Enum):
    NECESSARY = enum.auto()
    """The node fails without it. It is a requirement, and a condition of the contract."""
    SOFT = enum.auto()
    """Only some kernels insist on it, and the others give nothing of use. The contract insists."""
    SUFFICIENT = enum.auto()
    """Without it, the node fails on some data, or gives what cannot be stated. Only the contract insists."""
    GOAL = enum.auto()
    """It may ask for more than the node does. It must follow from the rest, or the node is unproved."""


class Concern(enum.Enum):
    """What a constraint is about. Whatever treats some constraints apart goes by this, and never by a message."""

    SIZES = enum.auto()
    VALUES = enum.auto()
    """The range or the order of an input's elements."""
    OVERFLOW = enum.auto()
    """Arithmetic that may wrap around or round."""
    DATA = enum.auto()
    """What the data means, which no size or range tells: that a matrix is invertible, or a string an image."""
    UNKNOWN_SHAPE = enum.auto()
    UNKNOWN_CONTENT = enum.auto()
    ATTR = enum.auto()
    """An attr's value or a dtype that the op's proof does not cover."""
    NOT_MODELLED = enum.auto()
    """The op has no proof."""
    OPAQUE = enum.auto()
    """What runs is not in the graph, or was not followed."""
    TERMINATION = enum.auto()
    SLOT_REUSE = enum.auto()
    """That no slot of an array is used up twice, which only a view of the whole graph can show."""
    RECORD_FORMAT = enum.auto()
    """That records have the features that are parsed, which a contract can ask of an input."""


class Ceiling(NamedTuple):
    """That ``formula`` is at most ``most``, without which the formulas of a node's elements are not what it computes.

    It is no `Condition`, since the limit of an int64 is too large to stand in one.
    """

    formula: Dim
    most: int


class Constraint(NamedTuple):
    condition: Truth
    """A `Condition` that can be stated. Only in a proof may it also be `MAYBE` or ``False``."""
    strength: Strength = Strength.NECESSARY
    message: str = ""
    """What is wrong if it does not hold, as a template for ``args``."""
    args: tuple[object, ...] = ()
    restriction: Restriction | None = None
    """Set if only some targets insist."""
    concern: Concern = Concern.SIZES
    ceiling: Ceiling | None = None
    """In the place of a condition."""

    @property
    def is_soft(self) -> bool:
        return self.strength is Strength.SOFT


MAY_NOT_END = Constraint(MAYBE, Strength.GOAL, "the loop cannot be shown to end", concern=Concern.TERMINATION)

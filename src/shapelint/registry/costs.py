"""What running an op costs: its multiply-adds, and whether its output needs memory of its own."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from shapelint.registry.companions import CompanionTable
from shapelint.types import Dim, Shape, TensorType

CostFunction: TypeAlias = Callable[[Any, Sequence[TensorType]], Dim | Shape]
"""From a node's context and outputs to its multiply-adds. A `Shape` lists the loops around one multiply-add, and so
stands for their product, which may be longer than a dim can be."""


class Storage(enum.Enum):
    """Where an op keeps its first output, if not in memory that it allocates."""

    CONSTANT = enum.auto()
    """In the model, for as long as that is loaded."""
    ALIAS = enum.auto()
    """Where its first input is. So are its other outputs."""
    IN_PLACE = enum.auto()
    """Over an input of the same size that nothing else will read, if there is one."""
    UPDATE = enum.auto()
    """In the container that is its first input, which it grows or shrinks."""


COST_FUNCTIONS: CompanionTable[CostFunction] = CompanionTable("shapelint.ops.costs")
STORAGE: CompanionTable[Storage] = CompanionTable("shapelint.ops.costs")
cost_fn = COST_FUNCTIONS.register

"""What running an op costs: its multiply-adds, and whether its output needs memory of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from shapelint.registry.companions import CompanionTable
from shapelint.registry.traits import Storage
from shapelint.types import Dim, Shape, TensorType

CostFunction: TypeAlias = Callable[[Any, Sequence[TensorType]], Dim | Shape]
"""From a node's context and outputs to its multiply-adds. A `Shape` lists the loops around one multiply-add, and so
stands for their product, which may be longer than a dim can be."""


COST_FUNCTIONS: CompanionTable[CostFunction] = CompanionTable("shapelint.ops.costs")
STORAGE: CompanionTable[Storage] = CompanionTable("shapelint.ops.costs")
__all__ = ["COST_FUNCTIONS", "STORAGE", "Storage", "cost_fn"]
cost_fn = COST_FUNCTIONS.register

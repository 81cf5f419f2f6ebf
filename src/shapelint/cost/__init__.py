"""What a run costs: parameters, multiply-adds and memory, as formulas in the input sizes."""

from shapelint.cost.estimate import Cost
from shapelint.cost.formula import Formula
from shapelint.cost.workload import Workload

__all__ = ["Cost", "Formula", "Workload"]

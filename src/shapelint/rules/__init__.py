"""What a shape function sees. The ops are written against this, and the refiner implements it."""

from shapelint.rules.binding import BoundOp
from shapelint.rules.context import Constraint, InferenceContext, Key, RuleFailure
from shapelint.rules.effects import Body, Effects, Iteration, LoopSolution, Reach, State

__all__ = [
    "Body", "BoundOp", "Constraint", "Effects", "InferenceContext", "Iteration", "Key", "LoopSolution", "Reach",
    "RuleFailure", "State",
]  # fmt: skip

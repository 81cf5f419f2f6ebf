"""What a shape function sees. The ops are written against this, and the refiner implements it."""

from shapelint.rules.binding import BoundOp
from shapelint.rules.constraint import Constraint, Strength
from shapelint.rules.context import InferenceContext, Key, RuleFailure
from shapelint.rules.effects import Body, Effects, Guard, Iteration, LoopSolution, Reach, State

__all__ = [
    "Body",
    "BoundOp",
    "Constraint",
    "Effects",
    "Guard",
    "InferenceContext",
    "Iteration",
    "Key",
    "LoopSolution",
    "Reach",
    "RuleFailure",
    "State",
    "Strength",
]  # fmt: skip

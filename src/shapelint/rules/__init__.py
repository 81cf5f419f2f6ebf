"""What a rule sees. The ops are written against this, and the refiner implements it."""

from shapelint.rules.binding import BoundOp
from shapelint.rules.checker import RuleFailure
from shapelint.rules.constraint import Ceiling, Concern, Constraint, Strength
from shapelint.rules.context import InferenceContext, Key
from shapelint.rules.effects import Callee, Effects
from shapelint.rules.inputs import Input, Inputs
from shapelint.rules.reach import Guard, Reach

__all__ = [
    "BoundOp",
    "Callee",
    "Ceiling",
    "Concern",
    "Constraint",
    "Effects",
    "Guard",
    "InferenceContext",
    "Input",
    "Inputs",
    "Key",
    "Reach",
    "RuleFailure",
    "Strength",
]  # fmt: skip

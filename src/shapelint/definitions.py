"""What it takes to define a custom op as fully as a built-in one: see `Registry.defines`."""

from shapelint.ops.floats.pointwise import pointwise
from shapelint.registry import ALL, Proof, Results, Unprovable, any_value, checked, derived, named
from shapelint.registry.float_rule import FloatRule
from shapelint.registry.traits import Access, Calls, Makes, Operator, Role, Storage, Trait
from shapelint.rules import Input, Inputs
from shapelint.rules.float_node import FloatNode
from shapelint.types import Attained, ValueRange, range_of
from shapelint.types.float_ranges import FloatRange

__all__ = [
    "ALL",
    "Access",
    "Attained",
    "Calls",
    "FloatNode",
    "FloatRange",
    "FloatRule",
    "Input",
    "Inputs",
    "Makes",
    "Operator",
    "Proof",
    "Results",
    "Role",
    "Storage",
    "Trait",
    "Unprovable",
    "ValueRange",
    "any_value",
    "checked",
    "derived",
    "named",
    "pointwise",
    "range_of",
]  # fmt: skip

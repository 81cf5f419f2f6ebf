"""What it takes to define a custom op as fully as a built-in one: see `Registry.defines`."""

from shapelint.registry import ALL, Proof, Results, Unprovable, any_value, checked, derived, named
from shapelint.registry.traits import Access, Calls, Makes, Operator, Role, Storage, Trait
from shapelint.rules import Input, Inputs
from shapelint.types import Attained, ValueRange, range_of

__all__ = [
    "ALL", "Access", "Attained", "Calls", "Input", "Inputs", "Makes", "Operator", "Proof", "Results", "Role",
    "Storage", "Trait", "Unprovable", "ValueRange", "any_value", "checked", "derived", "named", "range_of",
]  # fmt: skip

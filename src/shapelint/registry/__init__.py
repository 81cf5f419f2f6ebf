"""What ops there are: their signatures, and the shape functions registered for them."""

from shapelint.registry.builder import OpBuilder
from shapelint.registry.op_def import REQUIRED, ArgDef, AttrDef, OpDef
from shapelint.registry.registry import Registry
from shapelint.registry.rules import Output, Outputs, Rule, opaque, shape_fn
from shapelint.registry.traits import Role, Traits

__all__ = [
    "REQUIRED", "ArgDef", "AttrDef", "OpBuilder", "OpDef", "Output", "Outputs", "Registry", "Role", "Rule", "Traits",
    "opaque", "shape_fn",
]  # fmt: skip

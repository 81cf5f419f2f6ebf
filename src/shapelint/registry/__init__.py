"""What ops there are: their signatures, and their definitions."""

from shapelint.registry.builder import OpBuilder
from shapelint.registry.built_in import define, defines, opaque, shape_fn
from shapelint.registry.definition import Definition, Output, Outputs, Ranges, Results
from shapelint.registry.op_def import REQUIRED, ArgDef, AttrDef, OpDef
from shapelint.registry.parameters import checked, derived, named
from shapelint.registry.proof import ALL, Proof, Unprovable, any_value
from shapelint.registry.registry import Registry
from shapelint.registry.traits import Calls, Operator, Role, Storage, Trait, Traits

__all__ = [
    "ALL", "REQUIRED", "ArgDef", "AttrDef", "Calls", "Definition", "OpBuilder", "OpDef", "Operator", "Output",
    "Outputs", "Proof", "Ranges", "Registry", "Results", "Role", "Storage", "Trait", "Traits", "Unprovable",
    "any_value", "checked", "define", "defines", "derived", "named", "opaque", "shape_fn",
]  # fmt: skip

"""What ops there are: their signatures, and their definitions."""

from shapelint.registry.builder import OpBuilder
from shapelint.registry.built_in import define, defines
from shapelint.registry.definition import Definition, Output, Outputs, Ranges, Results
from shapelint.registry.op_def import REQUIRED, ArgDef, AttrDef, OpDef
from shapelint.registry.parameters import checked, derived, named
from shapelint.registry.proof import ALL, INT64, Proof, Unprovable, any_value
from shapelint.registry.registry import Registry
from shapelint.registry.traits import (
    Access,
    Calls,
    ClampsIndices,
    FailsOnIntegers,
    FillsTable,
    Makes,
    Operator,
    ReadsTableFile,
    Role,
    SlotAccess,
    Storage,
    Trait,
    Traits,
)

__all__ = [
    "ALL", "INT64", "REQUIRED", "Access", "ArgDef", "AttrDef", "Calls", "ClampsIndices", "Definition",
    "FailsOnIntegers", "FillsTable", "Makes",
    "OpBuilder", "OpDef", "Operator", "Output", "Outputs", "Proof", "Ranges", "ReadsTableFile", "Registry", "Results",
    "Role", "SlotAccess", "Storage", "Trait", "Traits", "Unprovable", "any_value", "checked", "define", "defines",
    "derived", "named",
]  # fmt: skip

"""The names that the package exports."""

from shapelint.api.analyze import analyze
from shapelint.api.body import Body
from shapelint.api.kept_contracts import load_contracts
from shapelint.api.shape_refiner import ShapeRefiner
from shapelint.api.versions import diff
from shapelint.compatibility import Change, Diff, NotCompared
from shapelint.contracts import Contract, ContractInput, Feature, Unproved, Violation
from shapelint.cost import Cost
from shapelint.diagnostics import Code, Diagnostic, Severity
from shapelint.diagnostics.places import Operand, Place, Side
from shapelint.errors import DeclarationError, LoadError, NotAGraphError, ShapelintError, Undetermined, UsageError
from shapelint.fit import Fit
from shapelint.graph import Edge, Position, SourceLine
from shapelint.registry import OpDef, Registry
from shapelint.report import Report
from shapelint.report.interface import Signature
from shapelint.report.requirements import Requirement
from shapelint.rules import InferenceContext
from shapelint.types import DType
from shapelint.types.conditions import Condition, any_of, divides, eq, ge, le
from shapelint.types.dims import UNKNOWN, Dim, Expr, ceil_div, maximum, minimum
from shapelint.types.parsing import parse_dim
from shapelint.types.shape import UNKNOWN_SHAPE, Shape
from shapelint.types.tensor import Handle, TensorType
from shapelint.version import __version__

__all__ = [
    "UNKNOWN",
    "UNKNOWN_SHAPE",
    "Body",
    "Change",
    "Code",
    "Condition",
    "Contract",
    "ContractInput",
    "Cost",
    "DType",
    "DeclarationError",
    "Diagnostic",
    "Diff",
    "Dim",
    "Edge",
    "Expr",
    "Feature",
    "Fit",
    "Handle",
    "InferenceContext",
    "LoadError",
    "NotAGraphError",
    "NotCompared",
    "OpDef",
    "Operand",
    "Place",
    "Position",
    "Registry",
    "Report",
    "Requirement",
    "Severity",
    "Shape",
    "ShapeRefiner",
    "ShapelintError",
    "Side",
    "Signature",
    "SourceLine",
    "TensorType",
    "Undetermined",
    "Unproved",
    "UsageError",
    "Violation",
    "__version__",
    "analyze",
    "any_of",
    "ceil_div",
    "diff",
    "divides",
    "eq",
    "ge",
    "le",
    "load_contracts",
    "maximum",
    "minimum",
    "parse_dim",
]  # fmt: skip

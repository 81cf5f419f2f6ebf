"""Static shape inference and type checking for TensorFlow graphs, without TensorFlow.

The names in ``__all__``, and `shapelint.testing`, are the public interface. All else is internal.
"""

import shapelint.ops  # noqa: F401  (registers the built-in shape functions)
from shapelint.api import analyze
from shapelint.diagnostics import Code, Diagnostic, Severity
from shapelint.errors import DeclarationError, LoadError, NotAGraphError, ShapelintError, UsageError
from shapelint.refiner import InferenceContext
from shapelint.registry import Registry
from shapelint.report import Report
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, DType, Handle, Shape, TensorType
from shapelint.version import __version__

__all__ = [
    "UNKNOWN", "UNKNOWN_SHAPE", "Code", "DType", "DeclarationError", "Diagnostic", "Dim", "Handle", "InferenceContext",
    "LoadError", "NotAGraphError", "Registry", "Report", "Severity", "Shape", "ShapelintError", "TensorType",
    "UsageError", "__version__", "analyze",
]  # fmt: skip

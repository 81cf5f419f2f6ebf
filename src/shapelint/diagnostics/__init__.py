"""Findings as data."""

from shapelint.diagnostics.codes import Code, Severity
from shapelint.diagnostics.diagnostic import Diagnostic
from shapelint.diagnostics.fault import Fault, counted, refusal

__all__ = ["Code", "Diagnostic", "Fault", "Severity", "counted", "refusal"]

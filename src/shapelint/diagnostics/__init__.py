"""Findings as data."""

from shapelint.diagnostics.codes import Code, Severity
from shapelint.diagnostics.diagnostic import Diagnostic, Operand, Place, Side
from shapelint.diagnostics.fault import Fault, Runtime, counted, refusal

__all__ = ["Code", "Diagnostic", "Fault", "Operand", "Place", "Runtime", "Severity", "Side", "counted", "refusal"]

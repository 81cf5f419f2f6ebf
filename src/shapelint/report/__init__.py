"""From findings and types to what the user is told."""

from shapelint.report.interface import Signature
from shapelint.report.report import Report

__all__ = ["Report", "Signature"]

"""From findings and types to what the user is told."""

from shapelint.report.interface import Signature
from shapelint.report.report import Report
from shapelint.report.requirements import Requirement

__all__ = ["Report", "Requirement", "Signature"]

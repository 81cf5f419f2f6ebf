"""From findings and types to what the user is told."""

from shapelint.report.report import Report

__all__ = ["Report"]

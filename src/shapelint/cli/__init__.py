"""The ``shapelint`` command."""

from shapelint.cli.process import main

__all__ = ["main"]

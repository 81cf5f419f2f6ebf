"""What is wrong, before anything is said of where."""

from __future__ import annotations

from typing import NamedTuple

from shapelint.diagnostics.codes import Code, Severity
from shapelint.types import Dim


class Fault(NamedTuple):
    """A problem that names no node, so that nodes with the same op, attrs and input types can share it."""

    code: Code
    message: str
    severity: Severity = Severity.ERROR
    at_load: bool = False
    """TensorFlow refuses the graph for this, so it stands even where the node never runs."""
    sides: tuple[Dim, ...] = ()
    """The sizes that disagree, to be traced to where each came from."""
    subject: str = ""
    """The op, attr, input or function that the message is about, for suggesting the one that was meant."""
    hint: str = ""


def refusal(code: Code, message: str, subject: str = "") -> Fault:
    """An error for which TensorFlow refuses to load the graph."""
    return Fault(code, message, at_load=True, subject=subject)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"

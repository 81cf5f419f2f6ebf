"""What is wrong, before anything is said of where."""

from __future__ import annotations

import enum
from typing import NamedTuple

from shapelint.diagnostics.codes import Code, Severity
from shapelint.types import Dim


class Runtime(enum.IntEnum):
    """Whose kernels run a node. Each accepts what those before it do, as far as shape functions are concerned."""

    CPU = 0
    GPU = 1
    XLA = 2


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
    accepted_by: Runtime | None = None
    """The first runtime that lets this pass. There, it is only a warning."""


def refusal(code: Code, message: str, subject: str = "") -> Fault:
    """An error for which TensorFlow refuses to load the graph."""
    return Fault(code, message, at_load=True, subject=subject)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"

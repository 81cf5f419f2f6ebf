"""A finding, from the rule or check that makes it to the renderer that shows it."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from attrs import evolve, field, frozen

from shapelint.diagnostics.codes import Code, Severity
from shapelint.diagnostics.plain import plain_place
from shapelint.graph import Position, SourceLine
from shapelint.types import Dim

if TYPE_CHECKING:
    from shapelint.diagnostics.places import Operand, Place, Side


class Restriction(enum.Enum):
    """A check that the CPU's kernels make, and that some other target's do not."""

    INDEX_BOUNDS = enum.auto()
    SORTED_SEGMENTS = enum.auto()
    BROADCAST_RANK = enum.auto()
    POOLED_AXES = enum.auto()
    EQUAL_STRIDES = enum.auto()
    SCALAR_PREDICATE = enum.auto()


class Stage(enum.Enum):
    """When TensorFlow meets a fault."""

    RUN = enum.auto()
    IMPORT = enum.auto()
    """It refuses the graph, so the fault stands even where the node never runs."""
    IMPORT_IF_VISIBLE = enum.auto()
    """No kernel minds. The importer refuses the graph if its own, weaker inference shows the fault."""


@frozen(kw_only=True)
class Diagnostic:
    """One fault, however many calls or iterations reach it.

    As a rule makes it, it names no node, so that like nodes can share it. The report fills in where it is.
    """

    code: Code
    severity: Severity
    message: str
    node: str | None = None
    """The node's name inside ``function``; for a signature's fault, the signature's key."""
    function: str | None = None
    op: str | None = None
    position: Position | None = None
    """Where the node stands in a text graph."""
    source: SourceLine | None = None
    """The line of the user's code that made the node."""
    inputs: tuple[Operand, ...] = ()
    sides: tuple[Side, ...] = ()
    call_path: tuple[Place, ...] = ()
    """The calls that lead to ``function``, outermost first."""
    originals: tuple[Place, ...] = ()
    """The nodes that were fused or inlined into this one."""
    hints: tuple[str, ...] = ()

    # What the checks and the report go by. It is not part of the public interface.
    stage: Stage = field(default=Stage.RUN, eq=False, repr=False)
    sizes: tuple[Dim, ...] = field(default=(), eq=False, repr=False)
    """The sizes that disagree, which the report traces to give ``sides``."""
    subject: str = field(default="", eq=False, repr=False)
    """The op, attr, input or function that the message is about, for suggesting the one that was meant."""
    restriction: Restriction | None = field(default=None, eq=False, repr=False)
    """Set if only some targets refuse this. On one that lifts the restriction, it is only a warning."""
    renderer: Callable[[Diagnostic], str] | None = field(default=None, eq=False, repr=False)
    """Set by the report, which knows the file that the diagnostic is about."""

    def __str__(self) -> str:
        """As ``check`` prints it."""
        return self.renderer(self) if self.renderer else f"{self.severity}[{self.code}]: {self.message}"

    def with_severity(self, severity: Severity) -> Diagnostic:
        return evolve(self, severity=severity)

    def with_message(self, message: str) -> Diagnostic:
        return evolve(self, message=message)

    def with_hint(self, hint: str) -> Diagnostic:
        """This diagnostic with one more hint, unless that is empty."""
        return evolve(self, hints=(*self.hints, hint)) if hint else self

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code.value,
            "severity": self.severity.value,
            "message": self.message,
            **plain_place(self.node, self.function, self.op, self.position, self.source),
            "inputs": [operand.to_dict() for operand in self.inputs],
            "sides": [side.to_dict() for side in self.sides],
            "call_path": [place.to_dict() for place in self.call_path],
            "originals": [place.to_dict() for place in self.originals],
            "hints": list(self.hints),
        }


def run_error(code: Code, message: str, *, hint: str = "", **details: Any) -> Diagnostic:
    """An error that stops a run when it reaches the node. ``details`` are further fields of the diagnostic."""
    return Diagnostic(code=code, severity=Severity.ERROR, message=message, hints=(hint,) if hint else (), **details)


def import_error(code: Code, message: str, *, hint: str = "", subject: str = "") -> Diagnostic:
    """An error for which TensorFlow refuses to load the graph."""
    return run_error(code, message, hint=hint, subject=subject, stage=Stage.IMPORT)


def warning(code: Code, message: str, *, hint: str = "", **details: Any) -> Diagnostic:
    return run_error(code, message, hint=hint, **details).with_severity(Severity.WARNING)


def note(code: Code, message: str, *, hint: str = "", **details: Any) -> Diagnostic:
    return run_error(code, message, hint=hint, **details).with_severity(Severity.NOTE)

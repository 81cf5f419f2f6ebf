"""The parts of a diagnostic in words, which all formats for people share."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from shapelint.diagnostics import Code, Diagnostic
from shapelint.render.page import aligned

if TYPE_CHECKING:
    from shapelint.diagnostics.places import Operand, Place, Side

_ABOUT_INPUTS = (
    Code.INPUT_COUNT, Code.DTYPE_MISMATCH, Code.RANK_MISMATCH, Code.SHAPE_MISMATCH, Code.INVALID_ARGUMENT,
    Code.HANDLE_MISMATCH, Code.VARIABLE_RESHAPED, Code.FIXED_SIZE, Code.INTERNAL_ERROR,
)  # fmt: skip
_MAX_ROWS = 8


def describe(place: Place | Diagnostic, within: str | None = None) -> str:
    """A node with its op, and its function unless that is ``within``."""
    is_evident = place.op is None or (not isinstance(place, Diagnostic) and place.node == place.op)
    parts = []
    if place.node is not None:
        parts.append(f"'{place.node}'")
    if not is_evident:
        parts.append(f"({place.op})")
    if place.function != within:
        owner = f"function '{place.function}'" if place.function else "the main graph"
        parts.append(f"in {owner}" if parts else owner)
    return " ".join(parts)


def locate(place: Place, within: str | None = None) -> str:
    """`describe`, with the line of code or of the text graph that has the node."""
    if place.source:
        return f"{describe(place, within)} at {place.source}"
    return describe(place, within) + (f" on line {place.position.line}" if place.position else "")


def subject(diagnostic: Diagnostic) -> str:
    """What a diagnostic is about; empty for the graph as a whole."""
    if diagnostic.node is None:
        return describe(diagnostic)
    return f"{'signature' if diagnostic.op is None else 'node'} {describe(diagnostic)}"


def telling_inputs(diagnostic: Diagnostic, limit: int) -> list[Operand]:
    """At most ``limit`` inputs in their order, with those that disagree among them."""
    blamed = {side.input for side in diagnostic.sides}
    ranked = sorted(enumerate(diagnostic.inputs), key=lambda entry: entry[1].name not in blamed)
    return [operand for _, operand in sorted(ranked[:limit], key=lambda entry: entry[0])]


def details(diagnostic: Diagnostic) -> Iterator[tuple[str, list[str]]]:
    """Labels with their lines, from the evidence to the remedy."""
    here = diagnostic.function
    if diagnostic.inputs and diagnostic.code in _ABOUT_INPUTS:
        shown = telling_inputs(diagnostic, _MAX_ROWS)
        rows = aligned((each.name, str(each.type), f"from '{each.tensor}'") for each in shown)
        yield "inputs", rows + _more(len(diagnostic.inputs) - len(shown))
    if diagnostic.sides:
        sources = groupby(diagnostic.sides, lambda side: (side.input, side.origin))
        yield "origins", [f"{_sizes(list(sides))} from {locate(origin, here)}" for (_, origin), sides in sources]
    if diagnostic.originals:
        groups = [list(group) for _, group in groupby(diagnostic.originals, lambda each: (each.function, each.source))]
        rows = ["".join(f"'{each.node}', " for each in group[:-1]) + locate(group[-1], here) for group in groups]
        yield "made from", _shortened(rows)
    if diagnostic.call_path:
        yield "called by", _shortened([locate(call) for call in reversed(diagnostic.call_path)])
    for hint in diagnostic.hints:
        yield "help", [hint]


def sentences(diagnostic: Diagnostic) -> list[str]:
    """The whole diagnostic as lines, for a format that has no layout."""
    about = subject(diagnostic)
    lines = [f"{about}: {diagnostic.message}" if about else diagnostic.message]
    if diagnostic.source:
        lines.append(f"source: {diagnostic.source}")
    return lines + [f"{label}: {row}" for label, rows in details(diagnostic) for row in rows]


def _sizes(sides: list[Side]) -> str:
    """The subject and verb of a sentence about sizes in one input."""
    first = sides[0]
    if len(sides) > 1:
        return f"{', '.join(str(side.size) for side in sides)} (in {first.input}) come"
    if first.part == "rank":
        return f"rank {first.size} (of {first.input}) comes"
    return f"{first.size} ({first.part} of {first.input}) comes"


def _shortened(rows: list[str]) -> list[str]:
    return rows[:_MAX_ROWS] + _more(len(rows) - _MAX_ROWS)


def _more(count: int) -> list[str]:
    return [f"and {count} more"] if count > 0 else []

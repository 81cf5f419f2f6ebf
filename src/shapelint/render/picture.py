"""A drawing of the few nodes that lead to a fault.

Each input has a row, which reads from left to right: the node that a disagreeing size comes from, the node that gives
the input, and an edge with the input's type into the faulty node.
"""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.diagnostics import Diagnostic
from shapelint.diagnostics.places import Operand, Side
from shapelint.graph import split_tensor_name
from shapelint.render import wording
from shapelint.render.markup import Markup, tag

_MAX_ROWS = 6
_WIDTH, _HEIGHT, _PITCH = 184, 44, 58
_SIZE_GAP, _TYPE_GAP = 96, 236
"""The room for an edge that is labelled with a size, and with a type."""
_CHARACTER = 7.3
"""The width of one character in the picture's monospaced font."""


def picture(diagnostic: Diagnostic) -> Markup:
    rows = [(each, _distant_side(each, diagnostic)) for each in wording.telling_inputs(diagnostic, _MAX_ROWS)]
    blamed = {side.input for side in diagnostic.sides}
    left = _WIDTH + _SIZE_GAP if any(side for _, side in rows) else 0
    right = left + _WIDTH + _TYPE_GAP if rows else 0
    height = _HEIGHT + _PITCH * max(len(rows) - 1, 0)
    shapes = [*_box(right, 0, diagnostic.node or "", diagnostic.op or "", "fault", height)]
    for index, (operand, side) in enumerate(rows):
        top, mood = index * _PITCH, "blamed" if operand.name in blamed else "plain"
        if side:
            shapes += _box(0, top, side.origin.node, side.origin.op or "argument", "plain")
            shapes += _edge(_WIDTH, left, top, str(side.size), side.part, "blamed distant")
        kind = operand.op or ("missing" if operand.tensor == "?" else "argument")
        shapes += _box(left, top, operand.tensor.removesuffix(":0"), kind, "plain")
        shapes += _edge(left + _WIDTH, right, top, str(operand.type), operand.name, mood)
    width = right + _WIDTH + 2
    label = f"the inputs of {diagnostic.node}"
    return tag("svg", *shapes, viewBox=f"-1 -1 {width} {height + 2}", width=width, role="img", aria_label=label)


def _distant_side(operand: Operand, diagnostic: Diagnostic) -> Side | None:
    """A size in this input that comes from further up than the node that gives it."""
    producer = (split_tensor_name(operand.tensor)[0], diagnostic.function)
    sides = (side for side in diagnostic.sides if side.input == operand.name)
    return next((side for side in sides if (side.origin.node, side.origin.function) != producer), None)


def _box(x: int, y: int, name: str, op: str, mood: str, height: int = _HEIGHT) -> Iterator[Markup]:
    middle = y + height // 2
    yield tag("rect", x=x, y=y, width=_WIDTH, height=height, rx=6, class_=mood)
    yield _label(name, x, x + _WIDTH, middle - 3, "name")
    yield _label(op, x, x + _WIDTH, middle + 13, "faint")


def _edge(start: int, end: int, top: int, above: str, below: str, mood: str) -> Iterator[Markup]:
    y = top + _HEIGHT // 2
    yield tag("path", d=f"M{start} {y}H{end - 8}", class_=f"edge {mood}")
    yield tag("path", d=f"M{end} {y}l-9 -4v8z", class_=f"head {mood}")
    yield _label(above, start, end, y - 7, mood)
    yield _label(below, start, end, y + 15, "faint")


def _label(text: str, start: int, end: int, y: int, mood: str) -> Markup:
    """Centred text. What does not fit loses its middle, and shows in full under the pointer."""
    room = int((end - start - 12) / _CHARACTER)
    shown = text if len(text) <= room else f"{text[: room // 3]}\N{HORIZONTAL ELLIPSIS}{text[room // 3 + 1 - room :]}"
    return tag("text", shown, tag("title", text), x=(start + end) // 2, y=y, class_=mood)

"""A cost for a terminal, and the rows that the HTML page shows too. It takes the plain form of ``docs/cost.md``."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from shapelint.diagnostics import pluralize
from shapelint.diagnostics.units import in_bytes, in_round_numbers, spell_sizes
from shapelint.render.page import Page

PlainCost = Mapping[str, Any]

_BAR_CELLS = 24
_LINE_WIDTH = 100
_LONGEST_FORMULA = 400
_LONGEST_NAME = 56
_HIDDEN_SHOWN = 3


class Share(NamedTuple):
    name: str
    amount: str
    fraction: float


def render(cost: PlainCost) -> Page:
    page = Page()
    page.line((f"cost of '{cost['signature']}'", "bold"))
    entries = list(summary(cost))
    width = max(len(label) for label, _ in entries) + 2
    for label, rows in entries:
        lines = [
            line
            for row in rows
            for line in textwrap.wrap(row, _LINE_WIDTH, subsequent_indent="  ", break_long_words=False)
        ]
        for index, line in enumerate(lines):
            page.line((f"  {'' if index else label:{width}}", "bold"), line)
    for title, shares in tables(cost):
        page.line()
        page.line((title, "bold"))
        names = [_shortened(share.name) for share in shares]
        for name, share in zip(names, shares):
            numbers = f"  {name:{max(map(len, names))}}  {share.amount:>7}  {share.fraction:4.0%}  "
            page.line(numbers, (_bar(share.fraction / shares[0].fraction), "cyan"))
    return page


def summary(cost: PlainCost) -> Iterator[tuple[str, list[str]]]:
    """Labels, each with its rows."""
    unknown = cost["unknown"]
    parameters, size = (
        unknown[key]["known"] if key in unknown else cost[key] for key in ("parameters", "parameter_bytes")
    )
    least = "at least " if "parameters" in unknown else ""
    yield "parameters", [f"{least}{parameters:,} ({in_bytes(size)})", *_hidden(cost, "parameters")]

    count = cost["example"]["multiply_adds"]
    yield "multiply-adds", _amount(cost, "multiply_adds", f"{count:,} ({in_round_numbers(count)})")

    peak, place = in_bytes(cost["example"]["peak_bytes"]), cost["example"]["peak_at"]
    rows = _amount(cost, "peak_bytes", f"about {peak}")
    rows.append("an estimate: the weights, and the tensors alive at once if nodes run in the file's order")
    yield "peak memory", [*rows, f"reached at '{place['node']}'"] if place else rows

    if limit := cost["limit"]:
        yield f"in {in_bytes(limit['max_memory'])}", [_verdict(cost)]


def _amount(cost: PlainCost, key: str, number: str) -> list[str]:
    is_partial = key in cost["unknown"]
    formula = cost["unknown"][key]["known"] if is_partial else cost[key]
    rows = [number]
    if isinstance(formula, str):
        rows = [f"{number} at {spell_sizes(cost['example']['sizes'])}", _formula(cost, key, formula)]
    if is_partial:
        rows[0] = f"unknown; the known part is {rows[0]}"
    return [*rows, *_hidden(cost, key)]


def _formula(cost: PlainCost, key: str, formula: str) -> str:
    """The peak is at different nodes for different sizes, so its whole formula is a long maximum."""
    if key == "peak_bytes" and len(formula) > _LINE_WIDTH and formula != cost["example"]["peak_formula"]:
        formula = f"{cost['example']['peak_formula']}, near these sizes"
    return f"= {formula}" if len(formula) <= _LONGEST_FORMULA else "= a long formula, which --format json prints"


def _hidden(cost: PlainCost, key: str) -> Iterator[str]:
    nodes = cost["unknown"][key]["nodes"] if key in cost["unknown"] else []
    for node in nodes[:_HIDDEN_SHOWN]:
        yield f"without '{node['node']}' ({node['op']}): {node['reason']}"
    if len(nodes) > _HIDDEN_SHOWN:
        yield f"and without {pluralize(len(nodes) - _HIDDEN_SHOWN, 'more node')}"


def _verdict(cost: PlainCost) -> str:
    limit, sizes = cost["limit"], cost["example"]["sizes"]
    caveat = ", going by the known part" if "peak_bytes" in cost["unknown"] else ""
    if limit["exceeded"]:
        return "no request fits" if sizes else "it does not fit"
    if limit["largest_batch"] is None:
        return ("the smallest request fits" if sizes else "it fits") + caveat
    others = {name: size for name, size in sizes.items() if name != limit["batch"]}
    given = f" at {spell_sizes(others)}" if others else ""
    if not limit["largest_batch"]:
        return f"no {limit['batch']} fits{given}"
    return f"the largest {limit['batch']} that fits is {limit['largest_batch']:,}{given}{caveat}"


def tables(cost: PlainCost) -> Iterator[tuple[str, list[Share]]]:
    """Titles, each with its rows, the heaviest first."""
    total, sizes = cost["example"]["multiply_adds"], cost["example"]["sizes"]
    given = f", at {spell_sizes(sizes)}" if sizes else ""
    for key, noun in (("op", "op"), ("scope", "name scope"), ("node", "node")):
        rows = [row for row in cost["heaviest"][f"{key}s"] if row["example"] > 0]
        if total > 0 and any(row[key] for row in rows):
            shares = [
                Share(row[key] or "(none)", in_round_numbers(row["example"]), row["example"] / total) for row in rows
            ]
            yield f"multiply-adds by {noun}{given}", shares


def _shortened(name: str) -> str:
    """A long name loses its start, since the end is the more specific part."""
    return name if len(name) <= _LONGEST_NAME else f"...{name[3 - _LONGEST_NAME :]}"


def _bar(fraction: float) -> str:
    """In ASCII, which every terminal and log can show."""
    return "#" * max(round(fraction * _BAR_CELLS), 1)

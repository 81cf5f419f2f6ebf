"""One page with every finding, which needs no script and loads nothing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from shapelint.diagnostics import Diagnostic
from shapelint.render import contracts, cost, wording
from shapelint.render.markup import Markup, tag
from shapelint.render.page import aligned
from shapelint.render.picture import picture
from shapelint.render.result import FileResult, caveat, summary

_METADATA = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)


def render(results: Sequence[FileResult]) -> str:
    shown = [result for result in results if result.diagnostics or result.failure or result.cost or result.contracts]
    head = tag("head", _METADATA, tag("title", f"shapelint: {summary(results)}"), tag("style", Markup(_style())))
    body = tag("body", tag("h1", "shapelint"), *_verdict(results), *(tag("section", *_file(each)) for each in shown))
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n"


def render_fragment(result: FileResult) -> str:
    findings = _file(result) if result.diagnostics or result.contracts else ()
    return _fragment(*findings, *_verdict([result]))


def _verdict(results: Sequence[FileResult]) -> list[Markup]:
    return [tag("p", line) for line in (summary(results), caveat(results)) if line]


def render_cost_fragment(plain: cost.PlainCost) -> str:
    return _fragment(_cost(plain))


def _fragment(*content: Markup) -> str:
    """A fragment for a notebook, with its style scoped so that it does not affect the rest of the page."""
    rules = re.sub(r":root|\bbody\b", "&", _style())
    style = tag("style", Markup(f".shapelint {{ {rules} & {{ margin: 0; }} }}"))
    return str(tag("div", style, *content, class_="shapelint"))


def _style() -> str:
    return Path(__file__).with_name("html.css").read_text("utf-8")


def _file(result: FileResult) -> Iterator[Markup]:
    yield tag("h2", result.path)
    if result.failure is not None:
        yield tag("article", tag("h3", tag("span", "not checked"), " ", result.failure), class_="error")
    for diagnostic in result.diagnostics:
        yield tag("article", *_finding(diagnostic, result), class_=diagnostic.severity)
    for title, contract in contracts.distinct(result.contracts).items():
        yield _contract(title, contract)
    if result.cost:
        yield _cost(result.cost)


def _contract(title: str, contract: contracts.Plain) -> Markup:
    lines = aligned(contracts.rows(contract)) + ([] if contract["unproved"] else [contracts.PROVED])
    heading = tag("h3", tag("span", "contract"), f" of {title}")
    return tag("article", heading, tag("pre", *(tag("div", line) for line in lines)), class_="note")


def _cost(plain: cost.PlainCost) -> Markup:
    parts = [tag("h3", tag("span", "cost"), f" of '{plain['signature']}'"), _definitions(cost.summary(plain))]
    for title, shares in cost.tables(plain):
        rows = []
        for name, amount, fraction in shares:
            bar = tag("div", class_="bar", style=f"width: {fraction / shares[0].fraction:.1%}")
            rows.append(tag("tr", *(tag("td", cell) for cell in (name, amount, f"{fraction:.0%}", bar))))
        parts.append(tag("table", tag("caption", title), *rows))
    return tag("article", *parts, class_="note")


def _finding(diagnostic: Diagnostic, result: FileResult) -> Iterator[Markup]:
    yield tag("h3", tag("span", f"{diagnostic.severity}[{diagnostic.code}]"), " ", diagnostic.message)
    line = f"line {diagnostic.position.line}" if diagnostic.position else ""
    yield tag("p", ", ".join(filter(None, [wording.subject(diagnostic), line, str(diagnostic.source or "")])))
    if excerpt := result.excerpt(diagnostic):
        yield tag("pre", tag("span", str(excerpt.line)), excerpt.text)
    if diagnostic.op is not None:
        yield tag("figure", picture(diagnostic))
    yield _definitions(wording.details(diagnostic))


def _definitions(labelled: Iterable[tuple[str, Sequence[str]]]) -> Markup:
    entries = [[tag("dt", label), tag("dd", *(tag("div", row) for row in rows))] for label, rows in labelled]
    return tag("dl", *(element for entry in entries for element in entry))

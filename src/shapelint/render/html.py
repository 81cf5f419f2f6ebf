"""One page with every finding, which needs no script and loads nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from shapelint.diagnostics import Diagnostic
from shapelint.render import wording
from shapelint.render.markup import Markup, tag
from shapelint.render.picture import picture
from shapelint.render.result import FileResult, summary

_METADATA = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)


def render(results: Sequence[FileResult]) -> str:
    head = tag("head", _METADATA, tag("title", f"shapelint: {summary(results)}"), tag("style", Markup(_style())))
    sections = [tag("section", *_file(result)) for result in results if result.diagnostics or result.failure]
    body = tag("body", tag("h1", "shapelint"), tag("p", summary(results)), *sections)
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n"


def render_fragment(result: FileResult) -> str:
    """For a notebook, whose own page the style must not reach."""
    rules = re.sub(r":root|\bbody\b", "&", _style())
    style = tag("style", Markup(f".shapelint {{ {rules} & {{ margin: 0; }} }}"))
    findings = _file(result) if result.diagnostics else ()
    return str(tag("div", style, *findings, tag("p", summary([result])), class_="shapelint"))


def _style() -> str:
    return Path(__file__).with_name("html.css").read_text("utf-8")


def _file(result: FileResult) -> Iterator[Markup]:
    yield tag("h2", result.path)
    if result.failure is not None:
        yield tag("article", tag("h3", tag("span", "not checked"), " ", result.failure), class_="error")
    for diagnostic in result.diagnostics:
        yield tag("article", *_finding(diagnostic, result), class_=diagnostic.severity)


def _finding(diagnostic: Diagnostic, result: FileResult) -> Iterator[Markup]:
    yield tag("h3", tag("span", f"{diagnostic.severity}[{diagnostic.code}]"), " ", diagnostic.message)
    line = f"line {diagnostic.position.line}" if diagnostic.position else ""
    yield tag("p", ", ".join(filter(None, [wording.subject(diagnostic), line, str(diagnostic.source or "")])))
    if excerpt := result.excerpt(diagnostic):
        yield tag("pre", tag("span", str(excerpt.line)), excerpt.text)
    if diagnostic.op is not None:
        yield tag("figure", picture(diagnostic))
    entries = [
        [tag("dt", label), tag("dd", *(tag("div", row) for row in rows))] for label, rows in wording.details(diagnostic)
    ]
    yield tag("dl", *(element for entry in entries for element in entry))

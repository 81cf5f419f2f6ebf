"""Diagnostics in full, for a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from shapelint.diagnostics import Diagnostic, Severity
from shapelint.render import wording
from shapelint.render.page import Page, printable
from shapelint.render.result import Excerpt, FileResult, caveat, summary

COLOURS = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold cyan"}
_FRAME = "bold blue"


def render(results: Sequence[FileResult]) -> Page:
    page = Page()
    for result in results:
        add_diagnostics(page, result)
    if len(results) != 1 or results[0].failure is None:
        page.line(summary(results))
    if closing := caveat(results):
        page.line(closing)
    return page


def add_diagnostics(page: Page, result: FileResult) -> None:
    for diagnostic in result.diagnostics:
        _add_diagnostic(page, diagnostic, result)
        page.line()


def _add_diagnostic(page: Page, diagnostic: Diagnostic, result: FileResult) -> None:
    colour, excerpt = COLOURS[diagnostic.severity], result.excerpt(diagnostic)
    margin = " " * len(str(excerpt.line) if excerpt else " ")
    page.line((f"{diagnostic.severity}[{diagnostic.code}]", colour), (f": {diagnostic.message}", "bold"))
    about = wording.subject(diagnostic)
    page.line((f"{margin}--> ", _FRAME), result.locate(diagnostic), f": {about}" if about else "")
    if diagnostic.source:
        page.line((f"{margin}--> ", _FRAME), f"{excerpt.path}:{excerpt.line}" if excerpt else str(diagnostic.source))
    if excerpt:
        _add_excerpt(page, excerpt, margin, colour)
    details = list(wording.details(diagnostic))
    width = max([len(label) for label, _ in details], default=0) + 2
    for label, (first, *rest) in details:
        page.line((f"{margin} = ", _FRAME), (f"{label}:".ljust(width), "bold"), first)
        for row in rest:
            page.line(f"{margin}   {'':{width}}{row}")


def _add_excerpt(page: Page, excerpt: Excerpt, margin: str, colour: str) -> None:
    """Stack traces have no columns, so the whole line is underlined."""
    code = printable(excerpt.text)
    page.line((f"{margin} |", _FRAME))
    page.line((f"{excerpt.line} | ", _FRAME), code)
    page.line((f"{margin} | ", _FRAME), ("^" * len(code), colour))

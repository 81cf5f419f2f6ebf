"""A line for each diagnostic, which editors and grep can take apart."""

from __future__ import annotations

from collections.abc import Sequence

from shapelint.render import wording
from shapelint.render.page import Page
from shapelint.render.result import FileResult
from shapelint.render.text import COLOURS


def render(results: Sequence[FileResult]) -> Page:
    page = Page()
    for result in results:
        for each in result.diagnostics:
            about = wording.subject(each) + (f" at {each.source}" if each.source else "")
            label = (f"{each.severity}[{each.code}]", COLOURS[each.severity])
            page.line(f"{result.locate(each)}: ", label, f" {about}: " if about else " ", each.message)
    return page

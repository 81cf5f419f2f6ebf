"""What ``explain`` prints."""

from __future__ import annotations

from itertools import groupby

from shapelint.render import wording
from shapelint.render.page import Page
from shapelint.report.explain import Explanation, Link
from shapelint.types import UNKNOWN

_MAX_LINKS_SHOWN = 10
"""The limit applies separately to the computations and to the roots that they start from."""


def render(explanation: Explanation) -> Page:
    page, tensor = Page(), explanation.type
    page.line((explanation.tensor, "bold"), f" is {tensor}, from {wording.locate(explanation.place)}")
    if tensor.dead:
        page.line("it is never computed, since it lies on a branch that is never taken")
    for links, alike in groupby(explanation.sizes, lambda entry: entry[2]):
        page.line()
        page.line((", ".join(f"{slot} is {'unknown' if size is UNKNOWN else size}" for slot, size, _ in alike), "bold"))
        roots = sorted((link for link in links if link.is_root), key=lambda link: link.is_constant)
        for group in ([link for link in links if not link.is_root], roots):
            for link in group[:_MAX_LINKS_SHOWN]:
                _add_link(page, link, explanation.place.function)
            if len(group) > _MAX_LINKS_SHOWN:
                page.line(f"  and {len(group) - _MAX_LINKS_SHOWN} more")
    return page


def _add_link(page: Page, link: Link, function: str | None) -> None:
    page.line(f"  {link.before} {wording.locate(link.place, function)}{link.after}")
    if link.remedy:
        page.line("  ", ("help:", "bold cyan"), f" {link.remedy}")

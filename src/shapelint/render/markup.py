"""HTML and SVG built so that text cannot become markup."""

from __future__ import annotations

from html import escape

from shapelint.render.page import printable


class Markup(str):
    """A string that is markup already. Any other string is text, and is escaped."""


def tag(name: str, /, *children: str, **attributes: object) -> Markup:
    """An element. In an attribute's name ``_`` stands for ``-``, and is dropped at the end (``class_``)."""
    spelt = "".join(f' {key.rstrip("_").replace("_", "-")}="{_safe(str(value))}"' for key, value in attributes.items())
    content = "".join(child if isinstance(child, Markup) else _safe(child) for child in children)
    return Markup(f"<{name}{spelt}>{content}</{name}>")


def _safe(text: str) -> str:
    return escape(printable(text)).encode("ascii", "xmlcharrefreplace").decode()

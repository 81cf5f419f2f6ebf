"""Output formats. Whatever comes from a graph stays text in each of them.

A format is a module here with a function ``render(results) -> Page | str``, imported only when it is asked for.
"""

from collections.abc import Sequence
from importlib import import_module

from shapelint.render.page import Page
from shapelint.render.result import Excerpt, FileResult

FORMATS = ("text", "concise", "json", "sarif", "github", "html")


def render(format: str, results: Sequence[FileResult]) -> Page | str:
    output: Page | str = import_module(f"{__name__}.{format}").render(results)
    return output


__all__ = ["FORMATS", "Excerpt", "FileResult", "Page", "render"]

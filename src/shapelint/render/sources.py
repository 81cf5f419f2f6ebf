"""Reading the lines of code that a graph's debug info names.

A graph is untrusted, and what we print may end up in a public log. So the only lines shown are code in ordinary source
files that really lie under a root that the user chose, and in the cells of the notebook that we are running in.
"""

from __future__ import annotations

import linecache
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from shapelint.diagnostics import Diagnostic
from shapelint.graph import SourceLine
from shapelint.render.result import Excerpt, FileResult

_SUFFIXES = (".py", ".pyw", ".pyx", ".cc", ".cpp")
_MAX_BYTES = 4 << 20
_MAX_LINE = 200
_MAX_DEPTH = 64
_SECRET = r"secret|credential|passw(or)?d|(api|private|access)_?key|(access|auth|api)_?token"
_PRIVATE_PART = rf"(?i)^\.|{_SECRET}|settings|(^|_)(keys?|tokens?)(\.|$)"
_PRIVATE_LINE = rf"""(?i){_SECRET}|^[^(]*["']|^#|://[^/]*@|["'](?=[^"']*\d)[A-Z0-9+=_-]{{32}}"""
"""Where a secret could be: beside a telling word, in a string outside any call, in a comment, a URL or a long key."""


def with_excerpts(name: str, diagnostics: tuple[Diagnostic, ...], source_root: Path | None = None) -> FileResult:
    return FileResult(name, diagnostics, find_excerpts(diagnostics, source_root))


def find_excerpts(diagnostics: Iterable[Diagnostic], source_root: Path | None) -> dict[SourceLine, Excerpt]:
    """The lines that may be shown, of those that ``diagnostics`` mention."""
    wanted: dict[str, set[SourceLine]] = {}
    for each in diagnostics:
        for source in (each.source, *(side.origin.source for side in each.sides), *(c.source for c in each.call_path)):
            if source:
                wanted.setdefault(source.file, set()).add(source)
    excerpts = {}
    for file, sources in wanted.items():
        path, lines = _read(file, source_root)
        for source in sources:
            text = lines[source.line - 1].decode(errors="replace").strip() if source.line <= len(lines) else ""
            if text and len(text) <= _MAX_LINE and not re.search(_PRIVATE_LINE, text):
                excerpts[source] = Excerpt(path, source.line, text.expandtabs())
    return excerpts


def _read(file: str, source_root: Path | None) -> tuple[str, list[bytes]]:
    match linecache.cache.get(file):
        case (_, None, list(lines), _):  # no time of modification: the interpreter put it there, and it is no file
            return file, [line.encode(errors="replace") for line in lines]
    for root, parts in _candidates(file, source_root):
        try:
            real_root = root.resolve()
            path = real_root.joinpath(*parts).resolve()
            if _is_source(path.relative_to(real_root)) and path.is_file() and path.stat().st_size <= _MAX_BYTES:
                shown = path.relative_to(here) if path.is_relative_to(here := Path.cwd().resolve()) else path
                return shown.as_posix(), path.read_bytes().splitlines()
        except (OSError, RuntimeError, ValueError):  # unreadable, a loop of links, or outside the root
            continue
    return file, []


def _candidates(file: str, source_root: Path | None) -> Iterator[tuple[Path, list[str]]]:
    """Roots with a path under each. The graph may have been built elsewhere, so any tail can lie in ``source_root``."""
    parts = [part for part in re.split(r"[/\\]", file) if part not in ("", ".")][-_MAX_DEPTH:]
    if source_root is not None:
        tails = (parts[start:] for start in range(len(parts)))
        yield from ((source_root, tail) for tail in tails if not any(part == ".." or ":" in part for part in tail))
    here = Path.cwd()
    path = Path(os.path.normpath(here / file))
    if path.is_relative_to(here):
        yield here, list(path.relative_to(here).parts)


def _is_source(relative: Path) -> bool:
    return relative.suffix in _SUFFIXES and not any(re.search(_PRIVATE_PART, part) for part in relative.parts)

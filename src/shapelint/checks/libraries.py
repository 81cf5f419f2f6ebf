"""The names of packages of custom ops that match none that is known, and so do nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from shapelint.checks.options import library_named
from shapelint.diagnostics import format_list
from shapelint.diagnostics.spelling import Spelling
from shapelint.registry.providers import packages


def known_libraries() -> list[str]:
    return [library_named(name) for name in packages()]


def library_warnings(libraries: Iterable[str]) -> Iterator[str]:
    """Such a name is not refused, since the runtime may well have a package that is unknown here."""
    known = known_libraries()
    for name in sorted(set(libraries).difference(known)):
        meant = _nearest(name, known)
        advice = f"did you mean '{meant}'?" if meant else f"the known ones are {format_list(known, len(known))}"
        yield f"the library {name!r} is not known, so naming it has no effect; {advice}"


def _nearest(name: str, known: Iterable[str]) -> str | None:
    by_own_part = {_own_part(each): each for each in known}
    own_part = _own_part(name)
    if own_part in by_own_part:
        return by_own_part[own_part]
    nearest = Spelling(by_own_part).nearest(own_part)
    return by_own_part[nearest] if nearest else None


def _own_part(name: str) -> str:
    """The name without "tensorflow", however that is spelt. With it, all such packages would look alike."""
    first, dash, rest = name.partition("-")
    is_prefix = first in ("tensorflow", "tf") or Spelling(["tensorflow"]).nearest(first) is not None
    return rest if dash and is_prefix else name.removeprefix("tensorflow")

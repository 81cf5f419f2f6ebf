"""What the user says about where a model is going, and which part of it matters."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from shapelint.errors import UsageError
from shapelint.registry.releases import Release

_AMOUNT = r"(?i)(\d{1,19})(?:\.(\d{1,9}))? ?(?:([kmgt])(i?))?b?"


class Options(NamedTuple):
    release: Release | None = None
    device: str | None = None
    """``CPU``, or ``GPU`` for a machine that has both."""
    outputs: tuple[str, ...] = ()
    """The tensors or nodes that were asked for, by the graph's own names."""
    signature: str | None = None
    """The one signature to check; all of them by default."""
    checkpoint: Path | None = None
    """A checkpoint to use instead of the one beside the model."""
    runtime: str | None = None
    """The one that the user named, if any. Checks ask the context's target instead."""
    libraries: frozenset[str] = frozenset()
    """The packages of custom ops that the runtime has."""
    max_memory: int | None = None
    """The bytes that one run may take."""


def library_named(library: object) -> str:
    """A package's name as pip compares it."""
    if isinstance(library, str) and library:
        return re.sub(r"[-_.]+", "-", library.lower())
    raise UsageError(f"{library!r} is not the name of a package")


def bytes_named(amount: object) -> int:
    """A number of bytes, or text such as ``8GB``, which is decimal, or ``1.5GiB``, which is binary."""
    count = amount if type(amount) is int else 0
    if isinstance(amount, str) and (match := re.fullmatch(_AMOUNT, amount.strip())):
        whole, fraction, prefix, is_binary = match.groups("")
        unit = (1024 if is_binary else 1000) ** ("kmgt".index(prefix.lower()) + 1) if prefix else 1
        count = int(whole + fraction) * unit // 10 ** len(fraction)
    if count <= 0:
        raise UsageError(f"{amount!r} is not an amount of memory, such as 8GB or 512MiB")
    return count

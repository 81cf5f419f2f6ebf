"""What the user says about where a model is going, and which part of it matters."""

from __future__ import annotations

from pathlib import Path

from attrs import frozen

from shapelint.errors import UsageError
from shapelint.registry.releases import Release

RUNTIMES = ("serving", "xla")


@frozen
class Options:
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
    """One of `RUNTIMES`, if the model is not simply run by TensorFlow's own kernels."""
    libraries: frozenset[str] = frozenset()
    """The packages of custom ops that the runtime has."""


def runtime_named(runtime: object) -> str:
    if isinstance(runtime, str) and runtime.lower() in RUNTIMES:
        return runtime.lower()
    raise UsageError(f"{runtime!r} is not one of the known runtimes: {', '.join(RUNTIMES)}")


def library_named(library: object) -> str:
    """A package's name as pip compares it."""
    if isinstance(library, str) and library:
        return library.lower().replace("_", "-")
    raise UsageError(f"{library!r} is not the name of a package")

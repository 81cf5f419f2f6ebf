"""What the user says about where a model is going, and which part of it matters."""

from __future__ import annotations

from pathlib import Path

from attrs import frozen

from shapelint.registry.releases import Release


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

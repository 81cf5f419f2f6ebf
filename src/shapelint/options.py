"""What the user says about where a model is going, and which part of it matters."""

from __future__ import annotations

from pathlib import Path

from attrs import frozen


@frozen
class Options:
    tf_version: str | None = None
    """A release that the catalogue knows, such as ``2.8``."""
    device: str | None = None
    """``CPU``, or ``GPU`` for a machine that has both."""
    signature: str | None = None
    """The one signature to check; all of them by default."""
    checkpoint: Path | None = None
    """A checkpoint to use instead of the one beside the model."""
    source_root: Path | None = None
    """Where to look for the source files that the model's debug info names."""

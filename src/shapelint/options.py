"""What the user says about where a model is going, and which part of it matters."""

from __future__ import annotations

from pathlib import Path

from attrs import frozen


@frozen
class Options:
    tf_version: str | None = None
    device: str | None = None
    signature: str | None = None
    """The one signature to check; all of them by default."""
    checkpoint: Path | None = None

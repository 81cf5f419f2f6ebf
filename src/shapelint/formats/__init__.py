"""From files, bytes and messages to models."""

from shapelint.formats.loader import Source, load

__all__ = ["Source", "load"]

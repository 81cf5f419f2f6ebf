"""From files, bytes and messages to models."""

from shapelint.formats.loader import Source, load
from shapelint.formats.paths import find_graphs, owner_of

__all__ = ["Source", "find_graphs", "load", "owner_of"]

"""Whether a new version of a model still serves the clients of an old one, going by the contracts of both."""

from shapelint.compatibility.changes import Change, Diff, Impact
from shapelint.compatibility.compare import compare
from shapelint.compatibility.kept import KEPT_ENDING, Version, is_kept, keep, read_kept, read_version

__all__ = [
    "KEPT_ENDING",
    "Change",
    "Diff",
    "Impact",
    "Version",
    "compare",
    "is_kept",
    "keep",
    "read_kept",
    "read_version",
]

"""Whether a new version of a model still serves the clients and the loaders of an old one.

Each version is an `Inventory` of what those rely on. Every part of it is compared, or is reported as not compared.
"""

from shapelint.compatibility.changes import Change, Diff, Impact, NotCompared
from shapelint.compatibility.compare import Selection, compare
from shapelint.compatibility.inventory import Inventory, read_inventory
from shapelint.compatibility.kept import KEPT_ENDING, is_kept, keep, read_kept

__all__ = [
    "KEPT_ENDING",
    "Change",
    "Diff",
    "Impact",
    "Inventory",
    "NotCompared",
    "Selection",
    "compare",
    "is_kept",
    "keep",
    "read_inventory",
    "read_kept",
]

"""Finding a plugin that is not installed, in the working directory or beside the configuration file.

Such a folder does not go on ``sys.path``. There, its ``*.dist-info`` folders would count as installed packages, and
their entry points would run although no one named them.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from typing import NamedTuple


class _FolderFinder(NamedTuple):
    """Finds the modules of one folder, so that a plugin can import its neighbours."""

    folder: str

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self.folder]) if path is None else None


def make_importable(plugins: Iterable[str], folders: Sequence[str]) -> None:
    """For each plugin that is not yet importable, allow imports from the first of ``folders`` that has it."""
    finders = list(map(_FolderFinder, folders))
    # An earlier command in this process may have opened others.
    sys.meta_path[:] = [each for each in sys.meta_path if not isinstance(each, _FolderFinder) or each in finders]
    for plugin in plugins:
        package = plugin.partition(":")[0].strip().partition(".")[0]
        if not package or package in sys.modules or find_spec(package):
            continue
        if finder := next((each for each in finders if each.find_spec(package, None)), None):
            sys.meta_path.append(finder)  # last, so that nothing there can stand in for an installed module

"""Where a model was read from, and whether its files are still those that were there then.

A SavedModel's variables are too large to take along, so they are copied from their folder when it is written.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from shapelint.errors import LoadError, UsageError
from shapelint.formats.content import LARGE
from shapelint.formats.files import (
    Status,
    file_digest,
    have_same_content,
    hops,
    is_present,
    place_of,
    real,
    status,
    walk,
)
from shapelint.formats.loader import naming
from shapelint.formats.paths import SAVED_MODEL_FILES, graph_file, is_stored_with

WEIGHTS = ("variables", "assets")
"""What a SavedModel's graph loads from its folder."""
KERAS_METADATA = "keras_metadata.pb"
_TIED_TO_GRAPH = (*WEIGHTS, "debug", KERAS_METADATA)

_Stamp: TypeAlias = bytes | Status | Path | int | None
"""A file's digest or its status, where a link to anything else leads, or the number of the error in finding out."""


class Provenance:
    def __init__(self, source: Path) -> None:
        """Make it before ``source`` is read, so that a change during the reading shows too."""
        with naming(source):
            self._source = source.absolute()
            self.graph = place_of(graph_file(source))
            """The graph's file, whatever becomes of the working directory or of a link to its folder."""
            self.folder = self.graph.parent if self.graph.name in SAVED_MODEL_FILES else None
            self._stored_graph = real(self.graph)
        self._graph_stamp = self._stamp(self.graph)
        self._stamps = self._take_stamps()

    def require_steady_reading(self) -> None:
        """Refuse a graph that has changed since this was made, since the reader may have seen two of them."""
        with naming(self._source):
            if place_of(graph_file(self._source)) != self.graph or self._stamp(self.graph) != self._graph_stamp:
                raise LoadError("it changed while it was being read")

    def require_same_files(self) -> None:
        """Refuse to go on if the graph would get other variables or assets than it was read with."""
        if self.folder and not self.folder.is_dir():
            raise UsageError(f"{self.folder} is gone, and with it the files that were beside the graph")
        now = self._take_stamps()
        if changed := sorted(path for path in {*now, *self._stamps} if now.get(path) != self._stamps.get(path)):
            raise UsageError(f"{changed[0]} has changed since the model was read; read the model again")

    def has_weights_of(self, other: Path) -> bool:
        """Whether the folder ``other`` has the same variables and assets."""
        if not self.folder:
            return False
        names = {path.relative_to(each) for each in (self.folder, other) for path in files_of(each, WEIGHTS)}
        return all(have_same_content(self.folder / name, other / name) for name in names)

    def places(self) -> Iterator[Path]:
        """The model's own files and folders, and each link on the way to them."""
        paths = [self.graph, *self._stamps]
        if self.folder:
            paths += [self.folder / name for name in _TIED_TO_GRAPH if is_present(self.folder / name)]
        elif (debug_file := self.graph.with_suffix(".debug")).exists():
            paths.append(debug_file)
        return (place for path in paths for place in hops(path))

    def _take_stamps(self) -> dict[Path, _Stamp]:
        stamps: dict[Path, _Stamp] = {}
        if self.folder:
            for name in _TIED_TO_GRAPH:
                try:
                    stamps.update({path: self._stamp(path) for path in files_of(self.folder, [name])})
                except OSError as error:  # which matters only once the model is written
                    stamps[self.folder / name] = error.errno
        return stamps

    def _stamp(self, path: Path) -> _Stamp:
        """A small file goes by its content, since clocks are coarse. An index has a checksum of every variable."""
        try:
            if not path.is_file():
                return real(path)
            is_own = is_stored_with(self.graph, path) or is_stored_with(self._stored_graph, path)
            return file_digest(path) if is_own and path.stat().st_size < LARGE else status(path)
        except OSError as error:
            return error.errno


def files_of(folder: Path, names: Iterable[str]) -> Iterator[Path]:
    """The files and the links that are, or are under, some of a folder's entries. Those may be links to folders."""
    for part in (folder / name for name in names):
        if part.is_dir():
            yield from (path for path in walk(part) if path.is_symlink() or not path.is_dir())
        elif is_present(part):
            yield part

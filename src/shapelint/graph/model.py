"""A graph together with what its file says about using it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from attrs import define

from shapelint.graph.graph import Graph
from shapelint.proto import Message

Format = Literal["graph_def", "meta_graph", "saved_model", "tfjs"]


class FileProblem(NamedTuple):
    """A side file, such as a weight shard, that the reader had to do without, or a file that a runtime would refuse."""

    kind: Literal["missing", "damaged", "misnamed"]
    name: str
    message: str


@define(eq=False)
class Model:
    """One GraphDef or MetaGraphDef. A SavedModel holds one or more."""

    graph: Graph
    format: Format
    meta: Message
    """A ``MetaGraphView`` message, for tags, signatures, saver, collections and assets. Blank for a bare graph."""
    path: Path | None = None
    """The file that it was read from, if any."""
    file_problems: tuple[FileProblem, ...] = ()
    weight_names: frozenset[str] | None = None
    """What the manifest of a TF.js model lists, if it has one."""
    sibling_tags: Sequence[tuple[str, ...]] = ()
    """The tags of the other MetaGraphs in the same SavedModel."""
    untraced: Sequence[str] = ()
    """The functions of a live module that are not in the graph, since they do not say what they take."""

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(self.meta.meta_info_def.tags)

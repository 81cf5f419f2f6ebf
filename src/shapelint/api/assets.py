"""Reading a SavedModel's vocabulary assets for the walk, which needs their number of lines."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shapelint.formats.paths import inside, is_lfs_pointer, is_stored_with
from shapelint.graph import Model, split_tensor_name
from shapelint.graph.signatures import read_assets
from shapelint.refiner import Pin, Port, Program
from shapelint.registry import Access, ReadsTableFile
from shapelint.types import TensorType
from shapelint.types.handles import FileHandle

_MAX_BYTES = 1 << 28


def asset_pins(model: Model, program: Program) -> tuple[Pin, ...]:
    """Each tensor that holds an asset's path gets a handle, whose length is the file's number of lines."""
    if model.path is None or not (assets := read_assets(model)) or not _reads_vocabularies(model, program):
        return ()
    pins = []
    for asset in assets:
        path = inside(model.path.parent, f"assets/{asset.filename}")
        if lines := _line_count(model.path, path):
            file = TensorType(handle=FileHandle("file", length=lines, path=str(path)))
            pins += [Pin(*port, file) for port in _holders(program, split_tensor_name(asset.tensor))]
    return tuple(pins)


def _reads_vocabularies(model: Model, program: Program) -> bool:
    """TensorFlow 2 fills its tables in functions, which are not resolved until the walk calls them."""
    bodies = (model.graph.nodes, *(function.nodes for function in model.graph.functions))
    ops = {node.op for body in bodies for node in body}
    definitions = (program.registry.definition(op) for op in ops if op in program.registry)
    return any(definition and definition.traits.get(ReadsTableFile) for definition in definitions)


def _line_count(graph: Path, path: Path | None) -> int | None:
    with suppress(OSError):
        if path and path.is_file() and is_stored_with(graph, path) and not is_lfs_pointer(path):
            with path.open("rb") as file:
                return sum(1 for _ in file) if path.stat().st_size <= _MAX_BYTES else None
    return None


def _holders(program: Program, fed: Port) -> Iterator[Port]:
    """The tensors that hold an asset's path.

    TensorFlow 1 uses the fed tensor itself, and TensorFlow 2 stores it in a variable and reads it back.
    """
    nodes = program.main.nodes
    if fed[0] in nodes and fed[1] == 0:
        yield fed
    assignments = (node for node in nodes.values() if Access.ASSIGN in node.traits and fed in node.sources)
    variables = {node.sources[0] for node in assignments}
    reads = (node for node in nodes.values() if Access.READ in node.traits and len(node.sources) == 1)
    yield from ((node.name, 0) for node in reads if not variables.isdisjoint(node.sources))

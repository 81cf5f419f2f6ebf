"""What some nodes need in order to run."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from shapelint.graph import split_tensor_name
from shapelint.graph.signatures import default_initializers, init_ops, read_assets
from shapelint.refiner import ResolvedGraph
from shapelint.rewriting.edition import Edition

_T = TypeVar("_T", bound=Hashable)


def closure(starts: Iterable[_T], neighbours: Callable[[_T], Iterable[_T]]) -> set[_T]:
    found: set[_T] = set()
    pending = list(starts)
    while pending:
        if (item := pending.pop()) not in found:
            found.add(item)
            pending += neighbours(item)
    return found


def producers(graph: ResolvedGraph, name: str) -> list[str]:
    """The nodes that a node reads or waits for."""
    node = graph.nodes.get(name)
    return [*(source for source, _ in node.sources), *node.controls] if node else []


def ancestors(graph: ResolvedGraph, names: Iterable[str]) -> set[str]:
    """Some nodes, and all that they read or wait for."""
    return closure(names, lambda name: producers(graph, name)) & graph.nodes.keys()


def serving_roots(edition: Edition) -> set[str]:
    """The top-level nodes that clients and loaders feed or run, apart from saving and restoring."""
    model = edition.model
    tensors = [entry.tensor for each in edition.signatures.values() for entry in (*each.inputs, *each.outputs)]
    tensors += [info.name for each in model.meta.signature_def.values() for info in each.outputs.values()]
    tensors += [*init_ops(model), *default_initializers(model), *(asset.tensor for asset in read_assets(model))]
    return {split_tensor_name(tensor)[0] for tensor in tensors if tensor}


def saver_roots(edition: Edition) -> set[str]:
    saver = edition.model.meta.saver_def
    tensors = saver.filename_tensor_name, saver.save_tensor_name, saver.restore_op_name
    return {split_tensor_name(tensor)[0] for tensor in tensors if tensor}

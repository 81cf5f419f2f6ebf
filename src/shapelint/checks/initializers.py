"""Resources that a saved model reads, and that nothing fills when it is loaded."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.locating import group_duplicates
from shapelint.diagnostics import (
    Code,
    run_error,
)
from shapelint.graph.signatures import loading_nodes, read_signatures
from shapelint.refiner import ResolvedNode

_VARIABLE = run_error(
    Code.CHECKPOINT_MISMATCH,
    "a signature reads the variable, but loading the model neither restores nor initializes it",
    hint="add it to the saver's variables, or run its initializer in the model's main op",
)
_TABLE = run_error(
    Code.UNINITIALIZED_TABLE,
    "a signature searches the table, but loading the model does not fill it",
    hint="export the model with main_op=tf.compat.v1.tables_initializer()",
)
_ITERATOR = run_error(
    Code.HANDLE_MISMATCH,
    "the iterator is read, but no node gives it a dataset",
    hint="keep its MakeIterator node when freezing the graph, or put a placeholder in the place of its elements",
)
_IF_NOT_LOADED = {"VarHandleOp": _VARIABLE, "VariableV2": _VARIABLE, "HashTable": _TABLE, "HashTableV2": _TABLE}
_READS = frozenset([
    "Gather", "GatherV2", "IteratorGetNext", "IteratorGetNextSync", "IteratorToStringHandle", "LookupTableFind",
    "LookupTableFindV2", "ReadVariableOp", "ResourceGather",
])  # fmt: skip


def check_loaded_resources(context: CheckContext) -> Iterator[Finding]:
    """A server runs the restore op and the init op, then signatures. One of those may fill what another reads."""
    inference, model = context.inference, context.model
    if model.format != "saved_model":
        return iter(())
    signatures = read_signatures(model).values()
    served = inference.needed_by(entry.port[0] for each in signatures for entry in each.outputs)
    running = served | inference.needed_by(loading_nodes(model).values())
    return group_duplicates(
        Finding(diagnostic, node.definition)
        for node in _only_read(context, [node for name, node in inference.graph.nodes.items() if name in running])
        if node.name in served and (diagnostic := _IF_NOT_LOADED.get(node.op.name))
        if diagnostic is not _VARIABLE or model.meta.saver_def.restore_op_name  # or Python makes a saver of its own
    )


def check_iterators(context: CheckContext) -> Iterator[Finding]:
    """A graph in memory may yet be given the node that is missing. A saved one is complete."""
    inference = context.inference
    names = {op.name for op in inference.program.bound_ops}
    if context.model.path is None or names.isdisjoint(["Iterator", "IteratorV2"]):
        return
    nodes = list(inference.graph.nodes.values())
    unfilled = {node.name for node in _only_read(context, nodes) if node.op.name.startswith("Iterator")}
    for node in nodes:
        if node.op.name.startswith("IteratorGetNext") and node.sources and node.sources[0][0] in unfilled:
            is_fed = any(name == node.name for name, _ in inference.fed)
            if not is_fed and (context.needed is None or node.name in context.needed):
                yield Finding(_ITERATOR, node.definition)


def _only_read(context: CheckContext, nodes: list[ResolvedNode]) -> list[ResolvedNode]:
    """The sources among ``nodes`` that the rest only read, also under any name that they share."""
    graph = context.inference.graph
    touched = {_identity(graph.nodes[name]) for name, _ in context.inference.fed}
    for node in nodes:
        for name, _ in node.sources if node.op.name not in _READS else ():
            if (source := graph.nodes.get(name)) and not _is_snapshot(node, source):
                touched.add(_identity(source))
    return [node for node in nodes if not node.sources and _identity(node) not in touched]


def _identity(node: ResolvedNode) -> str:
    shared_name = node.definition.attrs.get("shared_name") if node.op.attrs.get("shared_name") else None
    return str(shared_name.value if shared_name else node.name)


def _is_snapshot(node: ResolvedNode, source: ResolvedNode) -> bool:
    """Whether ``node`` takes something from a resource that cannot be used to fill it."""
    return (node.op.name, source.op.name) == ("Identity", "VariableV2")

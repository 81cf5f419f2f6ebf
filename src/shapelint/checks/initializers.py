"""Resources that a saved model reads, and that nothing fills when it is loaded."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import evolve

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.loading import in_sessions_only
from shapelint.checks.locating import group_duplicates
from shapelint.checks.resource_uses import never_filled
from shapelint.diagnostics import (
    Code,
    Diagnostic,
    run_error,
)
from shapelint.graph.signatures import default_initializers, loading_nodes, read_signatures
from shapelint.refiner import Frame, ResolvedNode
from shapelint.registry import Makes, Trait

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
_UNTRACKED_HINT = "make it an attribute of the object that is saved; export a Keras 3 model with model.export()"
_IF_NOT_LOADED: dict[Makes | None, Diagnostic] = {Makes.VARIABLE: _VARIABLE, Makes.TABLE: _TABLE}


def check_loaded_resources(context: CheckContext) -> Iterator[Finding]:
    """A server runs the restore op and the init op, then signatures. One of those may fill what another reads."""
    inference, model = context.inference, context.model
    if model.format != "saved_model":
        return
    signatures = read_signatures(model).values()
    served = inference.needed_by(entry.port[0] for each in signatures for entry in each.outputs)
    loading = inference.needed_by(loading_nodes(model).values())
    resources = [
        node
        for name, node in inference.graph.nodes.items()
        if name in served and node.traits.get(Makes) in _IF_NOT_LOADED
    ]
    if _gets_a_default_saver(context):
        resources = [node for node in resources if Makes.VARIABLE not in node.traits]
    # Loading fills nearly all of them, so the far larger functions of the signatures seldom need a look.
    unfilled = list(never_filled(inference, resources, loading))
    read = [node for node, is_read in never_filled(inference, [node for node, _ in unfilled], served) if is_read]
    if not read:
        return
    loading_in_python = inference.needed_by([*loading_nodes(model).values(), *default_initializers(model)])
    unfilled_in_python = {node for node, _ in never_filled(inference, read, loading_in_python)}
    if not _is_for_a_server(context):
        read = [node for node in read if node in unfilled_in_python]
    yield from group_duplicates(
        Finding(_unloaded(node, context, in_python=node in unfilled_in_python), node.definition) for node in read
    )


def _is_for_a_server(context: CheckContext) -> bool:
    """A MetaGraph with other tags, such as tf.Transform's, is loaded by Python alone."""
    return not context.target.loader.is_python or "serve" in context.model.tags


def _gets_a_default_saver(context: CheckContext) -> bool:
    """Python makes a saver for a TensorFlow 1 model that has none. The C++ loader then restores nothing."""
    meta = context.model.meta
    return context.target.loader.is_python and not (meta.saver_def.restore_op_name or meta.object_graph_def)


def _unloaded(resource: ResolvedNode, context: CheckContext, in_python: bool) -> Diagnostic:
    """``in_python``: not even the initializers that ``tf.saved_model.load`` runs by default fill it."""
    diagnostic = _IF_NOT_LOADED[resource.traits.get(Makes)]
    if not in_python:
        return in_sessions_only(diagnostic, context)
    if not context.model.meta.object_graph_def:
        return diagnostic
    return in_sessions_only(evolve(diagnostic, hints=(_UNTRACKED_HINT,)), context)


def check_iterators(context: CheckContext) -> Iterator[Finding]:
    """A graph in memory may yet be given the node that is missing. A saved one is complete."""
    inference = context.inference
    if context.model.path is None or not inference.program.has(Makes.ITERATOR):
        return
    nodes = list(inference.graph.nodes.values())
    iterators = [node for node in nodes if Makes.ITERATOR in node.traits]
    unfilled = {node.name for node, _ in never_filled(inference, iterators, inference.graph.nodes)}
    for node in nodes:
        if Trait.NEXT_ELEMENT in node.traits and Frame(inference.main).value(node.sources[0]).port[0] in unfilled:
            is_fed = any(name == node.name for name, _ in inference.fed)
            if not is_fed and (context.needed is None or node.name in context.needed):
                yield Finding(_ITERATOR, node.definition)

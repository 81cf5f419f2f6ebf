"""Python functions that a saved graph calls, and that stayed behind in the process that built it."""

from __future__ import annotations

from collections.abc import Iterator, Set

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.locating import group_duplicates, nodes_in_use
from shapelint.diagnostics import Code, run_error, warning
from shapelint.graph.signatures import loading_nodes, read_signatures
from shapelint.registry import Trait

_MESSAGE = "the node calls a Python function, which existed only in the process that built the graph"
_REACHED = run_error(
    Code.PYTHON_CALLBACK,
    _MESSAGE,
    hint="rewrite the tf.py_function or tf.numpy_function with TensorFlow's ops, or move it out of the model",
)
_UNREACHED = warning(
    Code.PYTHON_CALLBACK, _MESSAGE, hint="inference does not reach it, but training cannot go on from this file alone"
)


def check_callbacks(context: CheckContext) -> Iterator[Finding]:
    """A graph in memory may still be in the process that has the Python function. A saved one is not."""
    is_saved = context.model.path is not None or context.model.format == "saved_model"
    if not is_saved or not context.inference.program.has(Trait.CALLBACK):
        return
    reached = {node for _, node in nodes_in_use(context, _used_in_inference(context))}
    callbacks = [(name, node) for name, node in nodes_in_use(context, context.needed) if Trait.CALLBACK in node.traits]
    yield from (Finding(_REACHED, node.definition, name) for name, node in callbacks if node in reached)
    yield from group_duplicates(
        Finding(_UNREACHED, node.definition, name) for name, node in callbacks if node not in reached
    )


def _used_in_inference(context: CheckContext) -> Set[str]:
    """The top-level nodes that the outputs need. Without any, all but those that only serve an input pipeline."""
    inference = context.inference
    if context.needed is not None:
        return context.needed
    if signatures := read_signatures(context.model).values():
        outputs = [entry.port[0] for signature in signatures for entry in signature.outputs]
        fed = {entry.port for signature in signatures for entry in signature.inputs}
        return inference.needed_by([*outputs, *loading_nodes(context.model).values()], fed)
    nodes = inference.graph.nodes  # inference feeds a tensor further on, in place of the pipeline
    pipeline = inference.needed_by(name for name, node in nodes.items() if Trait.DATA_SUPPLY in node.traits)
    return nodes.keys() - pipeline

"""The nodes of a plain graph that save, restore or initialize variables, and are not part of the model."""

from __future__ import annotations

import re

from shapelint.checks import CheckContext
from shapelint.graph import split_tensor_name
from shapelint.refiner import ResolvedNode
from shapelint.registry import Access, Makes, Trait
from shapelint.types import dtypes

_GRADIENT_SCOPE = re.compile(r"(^|/)(gradients|gradient_tape)(_\d+)?/")
"""The name scopes of a backward pass. Only their names distinguish gradient nodes from the others."""
_PASSING_ON = (Access.ASSIGN, Access.IMPORT, Trait.COPY, Trait.GROUP)


def savers(context: CheckContext) -> set[str]:
    """The nodes that write or read a checkpoint, and those that only pass on what these give."""
    saver = context.model.meta.saver_def
    found = {split_tensor_name(name)[0] for name in (saver.save_tensor_name, saver.restore_op_name) if name}
    for node in context.inference.graph.in_order():
        passes_on = not node.traits.isdisjoint(_PASSING_ON) and not found.isdisjoint(_producers(node))
        if passes_on or Trait.CHECKPOINTING in node.traits:
            found.add(node.name)
    return found


def initializers(context: CheckContext) -> set[str]:
    """The assignments whose value does not depend on any input."""
    nodes, dependent = context.inference.graph.nodes, _depending_on_inputs(context)
    return {name for name, node in nodes.items() if Access.ASSIGN in node.traits and name not in dependent}


def housekeeping(context: CheckContext) -> set[str]:
    """The savers, and the nodes that initialize, read or test a variable without depending on any input."""
    variables = {name for name, node in context.inference.graph.nodes.items() if Makes.VARIABLE in node.traits}
    found, dependent = savers(context), _depending_on_inputs(context)
    tests: set[str] = set()
    for node in context.inference.graph.in_order():
        producers = _producers(node)
        if node.name in dependent:
            continue
        if Access.TEST in node.traits or not tests.isdisjoint(producers):
            tests.add(node.name)
        elif _assigns_or_reads_whole(node) or (Trait.COPY in node.traits and not variables.isdisjoint(producers)):
            found.add(node.name)
    return found | tests


def training_leftovers(context: CheckContext) -> set[str]:
    """In a graph that applies gradients, the nodes whose results are by-products if nothing uses them.

    Those are the gradients that no update takes, and the sizes and the variables that were read along the way.
    """
    nodes = context.inference.graph.nodes
    gradients = {name for name in nodes if _GRADIENT_SCOPE.search(name)}
    updating = set(gradients)
    for node in context.inference.graph.in_order() if gradients else ():
        if not updating.isdisjoint(_producers(node)):
            updating.add(node.name)
    updates = {name for name in updating - gradients if _changes_a_variable(nodes[name])}
    if not updates:
        return set()
    reads = {name for name, node in nodes.items() if Trait.MEASURE in node.traits or _assigns_or_reads_whole(node)}
    return gradients | updates | reads


def _changes_a_variable(node: ResolvedNode) -> bool:
    """Whether a node's first input is a variable, rather than its value, and the node does more than read it."""
    wanted = node.op.inputs.dtypes[:1] if node.op.inputs else ()
    takes_variable = any(dtype and (dtype.is_ref or dtype is dtypes.RESOURCE) for dtype in wanted)
    return takes_variable and node.traits.isdisjoint([Access.READ, Trait.COPY])


def _assigns_or_reads_whole(node: ResolvedNode) -> bool:
    """Whether a node assigns a variable or reads all of it. Lookups and reads of a next element do not count."""
    reads_whole = Access.READ in node.traits and len(node.sources) == 1 and Trait.NEXT_ELEMENT not in node.traits
    return reads_whole or Access.ASSIGN in node.traits


def _depending_on_inputs(context: CheckContext) -> set[str]:
    found = {feed.node for feed in context.inference.feeds}
    for node in context.inference.graph.in_order():
        if Trait.INPUT in node.op.traits or not found.isdisjoint(_producers(node)):
            found.add(node.name)
    return found


def _producers(node: ResolvedNode) -> list[str]:
    return [*(name for name, _ in node.sources), *node.controls]

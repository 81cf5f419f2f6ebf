"""The nodes of a plain graph that look after its variables, and are no part of what it computes."""

from __future__ import annotations

from shapelint.checks import CheckContext
from shapelint.graph import split_tensor_name
from shapelint.refiner import ResolvedNode
from shapelint.registry import Trait

_CHECKPOINTING = frozenset([
    "MergeV2Checkpoints", "Restore", "RestoreSlice", "RestoreV2", "Save", "SaveSlices", "SaveV2",
])  # fmt: skip
_ASSIGNMENTS = frozenset(["Assign", "AssignVariableOp"])
_PASSING_ON = _ASSIGNMENTS | {"Identity", "LookupTableImportV2", "NoOp"}
_ABOUT_RESOURCES = _ASSIGNMENTS | {"IteratorToStringHandle", "ReadVariableOp"}
_INITIALIZATION_TESTS = frozenset(["IsVariableInitialized", "VarIsInitializedOp"])
_VARIABLES = frozenset(["Variable", "VariableV2", "VarHandleOp"])


def savers(context: CheckContext) -> set[str]:
    """The nodes that write or read a checkpoint, and those that only pass on what these give."""
    saver = context.model.meta.saver_def
    found = {split_tensor_name(name)[0] for name in (saver.save_tensor_name, saver.restore_op_name) if name}
    for node in context.inference.graph.in_order():
        if node.op.name in _CHECKPOINTING or (node.op.name in _PASSING_ON and not found.isdisjoint(_producers(node))):
            found.add(node.name)
    return found


def initializers(context: CheckContext) -> set[str]:
    """The nodes that give a variable a value which no input has a part in."""
    nodes, dependent = context.inference.graph.nodes, _depending_on_inputs(context)
    return {name for name, node in nodes.items() if node.op.name in _ASSIGNMENTS and name not in dependent}


def housekeeping(context: CheckContext) -> set[str]:
    """The savers, and what initializes, reads or tests a variable without a part from any input."""
    variables = {name for name, node in context.inference.graph.nodes.items() if node.op.name in _VARIABLES}
    found, dependent = savers(context), _depending_on_inputs(context)
    tests: set[str] = set()
    for node in context.inference.graph.in_order():
        producers = _producers(node)
        if node.name in dependent:
            continue
        if node.op.name in _INITIALIZATION_TESTS or not tests.isdisjoint(producers):
            tests.add(node.name)
        elif node.op.name in _ABOUT_RESOURCES or (node.op.name == "Identity" and not variables.isdisjoint(producers)):
            found.add(node.name)
    return found | tests


def _depending_on_inputs(context: CheckContext) -> set[str]:
    found = {feed.node for feed in context.inference.feeds}
    for node in context.inference.graph.in_order():
        if Trait.INPUT in node.op.traits or not found.isdisjoint(_producers(node)):
            found.add(node.name)
    return found


def _producers(node: ResolvedNode) -> list[str]:
    return [*(name for name, _ in node.sources), *node.controls]

"""How a graph assigns its nodes to XLA or to a device."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import CheckContext
from shapelint.diagnostics import Code, Diagnostic
from shapelint.graph import Function, decode_attrs
from shapelint.graph.devices import Placement, parse_device
from shapelint.refiner import NodeInstance, Reach
from shapelint.registry import Trait
from shapelint.rules import BoundOp

_MUST_COMPILE = "_XlaMustCompile"
_LAUNCHES = ("XlaLaunch", "XlaLaunchV2")
_LIST_INDEXING = ("TensorListGather", "TensorListGetItem", "TensorListSetItem")
_COMPILING_OPS = frozenset(["TPUPartitionedCall", "XlaLaunch", "XlaLaunchV2", "_TPUReplicate", "_XlaCompile"])
_COMPILING_ATTRS = ("_XlaMustCompile", "_XlaCompile", "_tpu_replicate", "_xla_compile_id", "_xla_compile_device_type")


def is_compiled(op: BoundOp) -> bool:
    """Whether XLA compiles a node, with all that it calls."""
    return op.name in _COMPILING_OPS or any(name in op.stated and op.stated[name].value for name in _COMPILING_ATTRS)


def asks_for_compilation(function: Function) -> bool:
    return any(attr.value for name, attr in decode_attrs(function.encoded_attrs).items() if name in _COMPILING_ATTRS)


def must_compile(instance: NodeInstance) -> bool:
    """Whether a call fails if XLA cannot compile its callee. Optional compilation falls back to TensorFlow."""
    op, calls = instance.node.op, instance.result.calls
    if not calls:
        return False
    if op.name in _LAUNCHES:
        return True
    if Trait.INLINED not in op.traits:
        return False
    if _MUST_COMPILE in op.stated:
        return bool(op.stated[_MUST_COMPILE].value)
    function = calls[0].callee.graph.function
    return function is not None and _function_must_compile(function)


def launches(context: CheckContext) -> Iterator[NodeInstance]:
    """The outermost of the calls that must be compiled.

    One in a function that no node calls does not count: TensorFlow saves gradients that may never be asked for.
    """
    for instance in filter(must_compile, context.inference.instances):
        caller = instance.caller
        while caller and not must_compile(caller):
            caller = caller.caller
        is_called = instance.reach is not Reach.NEVER and instance.outermost.specialization is context.inference.main
        if caller is None and is_called and context.needs(instance):
            yield instance


def _function_must_compile(function: Function) -> bool:
    entries = [entry for entry in function.encoded_attrs if _MUST_COMPILE.encode() in entry]
    attr = decode_attrs(entries).get(_MUST_COMPILE)
    return bool(attr and attr.value)


def pinned_device(instance: NodeInstance) -> str:
    """The type of the device that a node is pinned to, or else the nearest of the calls around it that is pinned."""
    own = (parse_device(instance.node.definition.device) or Placement()).type
    return own or (pinned_device(instance.caller) if instance.caller else "")


def is_under_xla(instance: NodeInstance) -> bool:
    """Whether the graph assigns a node to XLA, directly or through an enclosing function."""
    if pinned_device(instance).startswith(("XLA_", "TPU")):
        return True
    outer: NodeInstance | None = instance
    while outer:
        function = outer.specialization.graph.function
        if is_compiled(outer.node.op) or (function and asks_for_compilation(function)):
            return True
        outer = outer.caller
    return False


def is_overlooked_by_xla(diagnostic: Diagnostic, instance: NodeInstance) -> bool:
    """XLA drops assertions and clamps a list's index, so those faults do not stop what it compiles."""
    is_indexing = instance.node.op.name in _LIST_INDEXING and diagnostic.code is Code.INVALID_ARGUMENT
    return is_indexing or diagnostic.code is Code.FAILED_ASSERTION

"""Which kernels run a node: the CPU's, a GPU's, or those that XLA compiles."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import Code, Diagnostic, Runtime, Severity, Stage
from shapelint.graph import Function, decode_attrs
from shapelint.graph.devices import Placement, parse_device
from shapelint.refiner import NodeInstance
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
    """Whether a call fails if XLA cannot compile its callee. Where XLA is merely allowed, it takes what it can."""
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


def _function_must_compile(function: Function) -> bool:
    entries = [entry for entry in function.encoded_attrs if _MUST_COMPILE.encode() in entry]
    attr = decode_attrs(entries).get(_MUST_COMPILE)
    return bool(attr and attr.value)


def runtime_of(instance: NodeInstance, context: CheckContext) -> Runtime:
    """The CPU's, unless the graph or the user says otherwise."""
    if context.options.runtime == "xla":
        return Runtime.XLA
    pinned = ""
    outer: NodeInstance | None = instance
    while outer:
        function = outer.specialization.graph.function
        pinned = pinned or (parse_device(outer.node.definition.device) or Placement()).type
        if pinned.startswith(("XLA_", "TPU")) or is_compiled(outer.node.op):
            return Runtime.XLA
        if function and asks_for_compilation(function):
            return Runtime.XLA
        outer = outer.caller
    devices = {pinned, context.options.device}
    return Runtime.GPU if "GPU" in devices and "CPU" not in devices else Runtime.CPU


def as_compiled(context: CheckContext, findings: Iterable[Finding]) -> Iterator[Finding]:
    """XLA drops assertions and clamps a list's index, so those faults do not stop what it compiles."""
    for found in findings:
        diagnostic, instance = found.diagnostic, found.instance
        if instance and _is_overlooked(diagnostic, instance) and runtime_of(instance, context) is Runtime.XLA:
            yield found._replace(diagnostic=diagnostic.with_severity(Severity.WARNING))
        else:
            yield found


def _is_overlooked(diagnostic: Diagnostic, instance: NodeInstance) -> bool:
    is_indexing = instance.node.op.name in _LIST_INDEXING and diagnostic.code is Code.INVALID_ARGUMENT
    return diagnostic.stage is Stage.RUN and (is_indexing or diagnostic.code is Code.FAILED_ASSERTION)

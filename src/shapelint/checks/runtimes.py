"""Which kernels run a node: the CPU's, a GPU's, or those that XLA compiles."""

from __future__ import annotations

from shapelint.checks.finding import CheckContext
from shapelint.diagnostics import (
    Runtime,
)
from shapelint.graph import Function, decode_attrs
from shapelint.graph.devices import Placement, parse_device
from shapelint.refiner import NodeInstance
from shapelint.rules import BoundOp

_COMPILING_OPS = frozenset(["TPUPartitionedCall", "XlaLaunch", "XlaLaunchV2", "_TPUReplicate", "_XlaCompile"])
_COMPILING_ATTRS = ("_XlaMustCompile", "_XlaCompile", "_tpu_replicate", "_xla_compile_id", "_xla_compile_device_type")


def is_compiled(op: BoundOp) -> bool:
    """Whether XLA compiles a node, with all that it calls."""
    return op.name in _COMPILING_OPS or any(name in op.stated and op.stated[name].value for name in _COMPILING_ATTRS)


def asks_for_compilation(function: Function) -> bool:
    return any(attr.value for name, attr in decode_attrs(function.encoded_attrs).items() if name in _COMPILING_ATTRS)


def runtime_of(instance: NodeInstance, context: CheckContext) -> Runtime:
    """The CPU's, unless the graph or the user says otherwise."""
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

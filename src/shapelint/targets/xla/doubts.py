"""The nodes that XLA is not sure to compile. A check reports only what is certain, and a proof needs the opposite."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import Finding
from shapelint.diagnostics import Code, Severity, warning
from shapelint.registry import Trait, catalogue
from shapelint.targets.xla.binding_times import wanted_constants
from shapelint.targets.xla.compiled import LOOPS, Cluster, CompiledNode
from shapelint.types import UNKNOWN, Expr, ListHandle, Shape, SymbolKind, TensorType, dtypes


def doubtful_nodes(cluster: Cluster) -> Iterator[Finding]:
    for node in cluster.nodes:
        if reason := _doubt(node):
            yield Finding.at(node.instance, warning(Code.NOT_COMPILABLE, reason))


def _doubt(node: CompiledNode) -> str:
    op, result = node.instance.node.op, node.instance.result
    if op.name not in catalogue.lines():
        return f"it is not known whether XLA has a kernel for {op.name}"
    if op.role:
        return "XLA must first rebuild the loop or the conditional that the node is part of, which may fail"
    if result.calls and not node.body_results and Trait.LOOP not in op.traits:
        return "what XLA makes of the node's function is not known"
    if not all(map(_has_fixed_shape, result.outputs)):
        return "XLA needs a fixed shape for each output, or pads it, and its limits on that are known only in part"
    if op.name in LOOPS and not _keeps_its_shapes(node):
        return "XLA needs a loop to keep its shapes, and this one may not"
    for port, _ in wanted_constants(op):
        if not (node.inputs[port].may_be_folded or _has_fixed_value(result.inputs[port])):
            assert op.inputs is not None
            return f"XLA must know input '{op.inputs.name(port)}' when it compiles, and it may not"
    if node.is_conditional and _may_fail(node):
        return "XLA compiles the node even if it does not run, and its inputs may not fit then"
    return ""


def _may_fail(node: CompiledNode) -> bool:
    """Whether it asks anything of the sizes of the inputs. A contract asks that only of the runs that reach it."""
    result = node.instance.result
    symbols = [getattr(constraint.condition, "symbols", ()) for constraint in result.constraints]
    if any(names and all(name.kind is SymbolKind.INPUT for name in names) for names in symbols):
        return True
    return any(diagnostic.severity is Severity.ERROR for diagnostic in result.diagnostics)


def _keeps_its_shapes(loop: CompiledNode) -> bool:
    if not loop.body_results:
        return False
    return [each.shape for each in loop.instance.result.inputs] == [each.shape for each in loop.body_results[0]]


def _has_fixed_shape(tensor: TensorType) -> bool:
    """Whether the sizes of the inputs decide it, for which XLA compiles anew."""
    if tensor.dtype is dtypes.VARIANT:
        held = tensor.handle
        return isinstance(held, ListHandle) and _is_fixed(Shape(held.length))
    return _is_fixed(tensor.shape)


def _is_fixed(shape: Shape) -> bool:
    is_known = shape.rank is not None and UNKNOWN not in shape
    return is_known and all(name.kind is SymbolKind.INPUT for name in shape.symbols)


def _has_fixed_value(tensor: TensorType) -> bool:
    if tensor.value is None:
        return tensor.shape.size == 0
    return all(not isinstance(element, Expr) or _is_fixed(Shape(element)) for element in tensor.value)

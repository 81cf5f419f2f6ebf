"""The nodes that XLA is not sure to compile. A check reports only what is certain, and a proof needs the opposite."""

from __future__ import annotations

import re
from collections.abc import Iterator, Set

from shapelint.checks import Finding
from shapelint.diagnostics import Code, Severity, warning
from shapelint.registry import Trait, catalogue
from shapelint.targets.xla.binding_times import LIST_READS, wanted_constants
from shapelint.targets.xla.compiled import LOOPS, Cluster, CompiledNode
from shapelint.targets.xla.support import untried_attr
from shapelint.targets.xla.views import SIZED_BY_VALUES
from shapelint.types import SCALAR, UNKNOWN, Condition, Dim, ListHandle, Shape, Symbol, SymbolKind, TensorType, dtypes

_SCATTERING = "Scatter|Segment|Bincount"


def doubtful_nodes(cluster: Cluster) -> Iterator[Finding]:
    compiled_in: set[Symbol] = set()
    for node in cluster.nodes:
        compiled_in |= _sizes_from_constants(node)
        if reason := _doubt(node, compiled_in):
            yield Finding.at(node.instance, warning(Code.NOT_COMPILABLE, reason))


def _sizes_from_constants(node: CompiledNode) -> frozenset[Symbol]:
    """The sizes that a node works out from values that XLA knows, as a Range does. The walk has no formula for them."""
    op, result = node.instance.node.op, node.instance.result
    if op.name in SIZED_BY_VALUES or not any(wanted_constants(op)) or _open_constant(node):
        return frozenset()
    given = frozenset[Symbol]().union(*[tensor.shape.symbols for tensor in result.inputs])
    return frozenset[Symbol]().union(*[tensor.shape.symbols for tensor in result.outputs]) - given


def _doubt(node: CompiledNode, compiled_in: Set[Symbol]) -> str:
    op, result = node.instance.node.op, node.instance.result
    if op.name not in catalogue.lines():
        return f"it is not known whether XLA has a kernel for {op.name}"
    if (choice := untried_attr(op)) and not _compares_like_shapes(node):
        return f"it is not known whether XLA's kernel for {op.name} takes {choice}"
    if op.role:
        return "XLA must first rebuild the loop or the conditional that the node is part of, which may fail"
    if result.calls and not node.body_results and op.traits.isdisjoint([Trait.LOOP, Trait.MODULE_CALL]):
        return "what XLA makes of the node's function is not known"
    if not all(_has_fixed_shape(output, compiled_in) for output in result.outputs):
        return "XLA needs a fixed shape for each output, or pads it, and its limits on that are known only in part"
    if op.name.startswith("NonMaxSuppression"):
        return "XLA fails if more boxes are asked for than there are"
    if re.search(_SCATTERING, op.name) and any(output.shape.size == 0 for output in result.outputs):
        return "XLA cannot scatter into an empty tensor"
    if op.name in LOOPS and not _keeps_its_shapes(node):
        return "XLA needs a loop to keep its shapes, and this one may not"
    if op.name in LIST_READS and not (isinstance(held := result.inputs[0].handle, ListHandle) and held.has_element):
        return "XLA cannot read a list that nothing has been put in, and this may be one"
    if name := _open_constant(node):
        return f"XLA must know input '{name}' when it compiles, and it may not"
    if node.is_conditional and _may_fail(node):
        return "XLA compiles the node even if it does not run, and its inputs may not fit then"
    return ""


def _compares_like_shapes(node: CompiledNode) -> bool:
    """Whether a comparison's only flag is irrelevant: it applies to shapes that do not broadcast, and these do."""
    shapes = {tensor.shape for tensor in node.instance.result.inputs} - {SCALAR}
    return "incompatible_shape_error" in node.instance.node.op.attrs and len(shapes) <= 1


def _may_fail(node: CompiledNode) -> bool:
    """Whether a node has an error or a condition on input sizes. A contract imposes that only on runs that reach it."""
    result = node.instance.result
    symbols = [each.condition.symbols for each in result.constraints if isinstance(each.condition, Condition)]
    if any(names and all(name.kind is SymbolKind.INPUT for name in names) for names in symbols):
        return True
    return any(diagnostic.severity is Severity.ERROR for diagnostic in result.diagnostics)


def _keeps_its_shapes(loop: CompiledNode) -> bool:
    if not loop.body_results:
        return False
    return [each.shape for each in loop.instance.result.inputs] == [each.shape for each in loop.body_results[0]]


def _open_constant(node: CompiledNode) -> str | None:
    """The name of an input that XLA wants as a constant, and may not get."""
    op, inputs = node.instance.node.op, node.instance.result.inputs
    for port, _ in wanted_constants(op):
        if op.inputs and not (node.inputs[port].is_evaluable or inputs[port].shape.size == 0):
            return op.inputs.name(port)
    return None


def _has_fixed_shape(tensor: TensorType, compiled_in: Set[Symbol]) -> bool:
    if tensor.dtype is dtypes.VARIANT:
        return isinstance(tensor.handle, ListHandle) and _is_fixed(tensor.handle.length, compiled_in)
    return tensor.shape.rank is not None and all(_is_fixed(size, compiled_in) for size in tensor.shape)


def _is_fixed(size: Dim, compiled_in: Set[Symbol]) -> bool:
    """Whether the arguments' sizes and values determine ``size``. XLA compiles again when they change."""
    given = (SymbolKind.INPUT, SymbolKind.VALUE)
    return size is not UNKNOWN and all(name.kind in given or name in compiled_in for name in Shape(size).symbols)

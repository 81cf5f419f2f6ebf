"""The sizes that XLA keeps as values of the run. It pads such an axis to a bound."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

from shapelint.refiner import NodeResult, ResolvedNode
from shapelint.rules import BoundOp
from shapelint.targets.xla.binding_times import BindingTime, Cause, data_sizes_in, wanted_constants
from shapelint.targets.xla.compiled import Cluster, size_differs
from shapelint.targets.xla.views import DYNAMICALLY_SIZED
from shapelint.types import UNKNOWN, Dim, Shape, Symbol, SymbolKind, TensorType, is_data_dependent, symbol


class PaddedSizes:
    """It names the padded sizes that the walk has no name for, so that what is computed from them can be told."""

    def __init__(self) -> None:
        self.sizes: dict[Symbol, Cause] = {}

    def of_branches(self, conditional: ResolvedNode, types: Sequence[TensorType]) -> TensorType:
        """What covers one result of all branches. A size is padded if they differ on it, or if one of them pads it."""
        merged = reduce(TensorType.relax, types)
        if merged.shape.rank is None:
            return merged
        dims = list(merged.shape)
        for axis, (first, *others) in enumerate(zip(*[tensor.shape for tensor in types])):
            if any(size_differs(first, other) for other in others):
                dims[axis] = self._named(Cause(conditional))
            elif dims[axis] is UNKNOWN and (sizes := data_sizes_in([first, *others])):
                dims[axis] = self._named(Cause(conditional, sizes))
        return merged._replace(shape=Shape.of(dims))

    def of_slice(self, node: ResolvedNode, result: NodeResult, times: Sequence[BindingTime]) -> NodeResult:
        """An axis is padded if it was so before a strided slice, or if only a run gives the ends of the slice."""
        shape = result.outputs[0].shape
        if shape.rank is None or UNKNOWN not in shape or shape.size == 0:
            return result
        dims = list(shape)
        open_axis, cause = _open_end(node, result.inputs, times)
        for position, axis in enumerate(_kept_axes(node.op, result.inputs[0].shape)):
            if position >= len(dims) or dims[position] is not UNKNOWN:
                continue
            if node.op.name == "StridedSlice" and (sizes := data_sizes_in([result.inputs[0].shape[axis]])):
                dims[position] = self._named(Cause(node, sizes))
            elif axis == open_axis and cause:
                dims[position] = self._named(cause._replace(node=node))
        return result._replace(outputs=(result.outputs[0]._replace(shape=Shape.of(dims)),))

    def _named(self, cause: Cause) -> Dim:
        size = Symbol(f"_padded{len(self.sizes) + 1}", SymbolKind.DATA)
        self.sizes[size] = cause
        return symbol(size)


def sizes_left_to_the_run(cluster: Cluster) -> dict[Symbol, ResolvedNode]:
    """The sizes that only a run gives, with the nodes that make them.

    An argument of the cluster that some node wants as a constant is one everywhere, as are the sizes that it decides.
    """
    compiled_in = {
        argument
        for node in cluster.nodes
        for port, _ in wanted_constants(node.instance.node.op)
        for argument in node.inputs[port].arguments
    }
    sizes: dict[Symbol, ResolvedNode] = {}
    for node in cluster.nodes:
        if (port := DYNAMICALLY_SIZED.get(node.instance.node.op.name)) is not None:
            data, result = node.inputs[port], node.instance.result
            varies = data.cause and not data.cause.sizes
            is_from_arguments = data.arguments and data.arguments.isdisjoint(compiled_in)
            if varies or is_from_arguments:
                made = {name for output in result.outputs for name in output.shape.symbols}
                made -= result.inputs[0].shape.symbols
                sizes.update(dict.fromkeys(filter(is_data_dependent, made), node.instance.node))
    for size, cause in cluster.padded_sizes.items():
        if not cause.sizes or not cause.sizes.isdisjoint(sizes):
            sizes[size] = cause.node
    return sizes


def _kept_axes(op: BoundOp, shape: Shape) -> Iterator[int]:
    """The input's axis for each of the output's. A slice that renumbers its axes in other ways is passed over."""
    if not (op.attrs.get("ellipsis_mask") or op.attrs.get("new_axis_mask")):
        yield from (axis for axis in range(shape.rank or 0) if not op.attrs.get("shrink_axis_mask", 0) >> axis & 1)


def _open_end(
    node: ResolvedNode, inputs: Sequence[TensorType], times: Sequence[BindingTime]
) -> tuple[int | None, Cause | None]:
    """The axis on which a slice ends where only a run can say, if that is certain of just one, and why."""
    op = node.op
    for port, mask in ((2, "end_mask"), (1, "begin_mask")) if op.name == "StridedSlice" else ((2, ""),):
        elements = inputs[port].value or ((UNKNOWN,) if inputs[port].shape.size == 1 else ())
        axes = [axis for axis, element in enumerate(elements) if not isinstance(element, int)]
        if len(axes) == 1 and not op.attrs.get(mask, 0) >> axes[0] & 1:
            sizes = data_sizes_in(elements)
            if cause := times[port].cause or (Cause(node, sizes) if sizes else None):
                return axes[0], cause
    return None, None

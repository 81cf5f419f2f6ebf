"""The sizes that are dynamic under XLA, which pads such an axis to an upper bound."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

from shapelint.refiner import NodeResult, ResolvedNode
from shapelint.rules import BoundOp
from shapelint.targets.nodes import is_well_formed
from shapelint.targets.xla.binding_times import BindingTime, RunTimeCause, data_sizes_in, wanted_constants
from shapelint.targets.xla.compiled import Cluster, is_never_empty, size_differs
from shapelint.targets.xla.views import DYNAMICALLY_SIZED
from shapelint.types import (
    UNKNOWN,
    Dim,
    Shape,
    Symbol,
    SymbolKind,
    TensorType,
    is_data_dependent,
    maximum,
    substitute,
    symbol,
)


class PaddedSizes:
    """Names the padded sizes that the walk left unknown, so that values computed from them can be tracked."""

    def __init__(self) -> None:
        self.sizes: dict[Symbol, RunTimeCause] = {}
        self._bounds: dict[Symbol, Dim] = {}

    def of_branches(self, conditional: ResolvedNode, types: Sequence[TensorType]) -> TensorType:
        """What covers one result of all branches. A size is padded if they differ on it, or if one of them pads it."""
        merged = reduce(TensorType.relax, types)
        if merged.shape.rank is None:
            return merged
        dims = list(merged.shape)
        for axis, (first, *others) in enumerate(zip(*[tensor.shape for tensor in types])):
            bound = reduce(maximum, map(self._bound, [first, *others]))
            if any(size_differs(first, other) for other in others):
                dims[axis] = self._named(RunTimeCause(conditional), bound)
            elif dims[axis] is UNKNOWN and (sizes := data_sizes_in([first, *others])):
                dims[axis] = self._named(RunTimeCause(conditional, sizes), bound)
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
            whole = result.inputs[0].shape[axis]
            if node.op.name == "StridedSlice" and (sizes := data_sizes_in([whole])):
                dims[position] = self._named(RunTimeCause(node, sizes), UNKNOWN)
            elif axis == open_axis and cause:
                dims[position] = self._named(cause._replace(node=node), self._bound(whole))
        return result._replace(outputs=(result.outputs[0]._replace(shape=Shape.of(dims)),))

    def note_bounds(self, node: ResolvedNode, result: NodeResult) -> None:
        """An op that counts some of an input's elements makes room for them all."""
        if (port := DYNAMICALLY_SIZED.get(node.op.name)) is None or not is_well_formed(node, result):
            return
        counted = result.inputs[port].shape
        if node.op.name != "UniqueV2" or counted.rank == 1:
            self._bounds.update(dict.fromkeys(_sizes_made(result), self._bound(counted.size)))

    def without_emptied_axes(self, result: NodeResult) -> NodeResult:
        """XLA works on the whole padded buffer. An axis of which that leaves nothing has the fixed size 0.

        So an axis that is cut from a padded one is sure to stay padded only if some of the buffer is sure to be left.
        """
        given = [size for tensor in result.inputs if tensor.shape.rank for size in tensor.shape]
        if not (padded := data_sizes_in(given)):
            return result

        def checked(size: Dim) -> Dim:
            names = data_sizes_in([size])
            is_derived = names and names <= padded and size not in given
            return UNKNOWN if is_derived and not is_never_empty(self._bound(size)) else size

        outputs = [
            output._replace(shape=Shape.of(map(checked, output.shape))) if output.shape.rank else output
            for output in result.outputs
        ]
        return result._replace(outputs=tuple(outputs))

    def _bound(self, size: Dim) -> Dim:
        """The length of the buffer for an axis of this size."""
        return substitute(size, {name: self._bounds.get(name, UNKNOWN) for name in data_sizes_in([size])})

    def _named(self, cause: RunTimeCause, bound: Dim) -> Dim:
        size = Symbol(f"_padded{len(self.sizes) + 1}", SymbolKind.DATA)
        self.sizes[size] = cause
        self._bounds[size] = bound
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
                sizes.update(dict.fromkeys(_sizes_made(result), node.instance.node))
    for size, cause in cluster.padded_sizes.items():
        if not cause.sizes or not cause.sizes.isdisjoint(sizes):
            sizes[size] = cause.node
    return sizes


def _sizes_made(result: NodeResult) -> Iterator[Symbol]:
    made = {name for output in result.outputs for name in output.shape.symbols}
    return filter(is_data_dependent, made - result.inputs[0].shape.symbols)


def _kept_axes(op: BoundOp, shape: Shape) -> Iterator[int]:
    """The input's axis for each of the output's. A slice that renumbers its axes in other ways is passed over."""
    if not (op.attrs.get("ellipsis_mask") or op.attrs.get("new_axis_mask")):
        yield from (axis for axis in range(shape.rank or 0) if not op.attrs.get("shrink_axis_mask", 0) >> axis & 1)


def _open_end(
    node: ResolvedNode, inputs: Sequence[TensorType], times: Sequence[BindingTime]
) -> tuple[int | None, RunTimeCause | None]:
    """The axis on which a slice ends where only a run can say, if that is certain of just one, and why."""
    op = node.op
    for port, mask in ((2, "end_mask"), (1, "begin_mask")) if op.name == "StridedSlice" else ((2, ""),):
        elements = inputs[port].value or ((UNKNOWN,) if inputs[port].shape.size == 1 else ())
        axes = [axis for axis, element in enumerate(elements) if not isinstance(element, int)]
        if len(axes) == 1 and not op.attrs.get(mask, 0) >> axes[0] & 1:
            sizes = data_sizes_in(elements)
            if cause := times[port].cause or (RunTimeCause(node, sizes) if sizes else None):
                return axes[0], cause
    return None, None

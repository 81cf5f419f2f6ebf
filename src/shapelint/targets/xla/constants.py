"""Inputs that must be known when XLA compiles, and that only a run can give."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import Finding
from shapelint.diagnostics import Code, run_error
from shapelint.refiner import ResolvedNode
from shapelint.registry.xla import Need
from shapelint.targets.xla.binding_times import LIST_WRITES, data_sizes_in, wanted_constants
from shapelint.targets.xla.compiled import LOOPS, Cluster, CompiledNode
from shapelint.targets.xla.padding import sizes_left_to_the_run
from shapelint.types import Dim, Symbol


def check_constant_inputs(cluster: Cluster) -> Iterator[Finding]:
    dynamic_sizes = sizes_left_to_the_run(cluster)
    for node in cluster.nodes:
        op = node.instance.node.op
        for port, need in wanted_constants(op):
            if reason := _why_not_constant(node, port, need, dynamic_sizes):
                assert op.inputs is not None
                message = f"XLA must know input '{op.inputs.name(port)}' when it compiles, but {reason}"
                hint = "use a fixed size, such as the greatest possible one, and mask what is left over"
                yield node.finding(run_error(Code.NOT_COMPILABLE, message, hint=hint))


def check_padded_axes(cluster: Cluster) -> Iterator[Finding]:
    """XLA cannot split an axis of dynamic size, or slice it with a stride."""
    dynamic_sizes = sizes_left_to_the_run(cluster)
    for node in cluster.nodes:
        for action, size, hint in (*_strided_axes(node), *_split_axes(node)):
            if found := sorted(data_sizes_in([size]) & dynamic_sizes.keys()):
                maker = dynamic_sizes[found[0]].name
                message = f"XLA cannot {action}, since '{maker}' decides its size when it runs"
                yield node.finding(run_error(Code.NOT_COMPILABLE, message, hint=hint))


def _strided_axes(node: CompiledNode) -> Iterator[tuple[str, Dim, str]]:
    """The axes that a slice steps or reverses, with their sizes. One that renumbers its axes is passed over."""
    op, inputs = node.instance.node.op, node.instance.result.inputs
    if op.name != "StridedSlice" or op.attrs["ellipsis_mask"] or op.attrs["new_axis_mask"]:
        return
    shape, strides = inputs[0].shape, inputs[3].value or ()
    for axis, stride in enumerate(strides[: shape.rank or 0]):
        is_dropped = op.attrs["shrink_axis_mask"] >> axis & 1
        if isinstance(stride, int) and stride != 1 and not is_dropped:
            yield f"slice axis {axis} with a stride", shape[axis], "slice first, or use tf.gather"


def _split_axes(node: CompiledNode) -> Iterator[tuple[str, Dim, str]]:
    op, inputs = node.instance.node.op, node.instance.result.inputs
    if op.name not in ("Split", "SplitV") or op.attrs["num_split"] == 1:
        return
    value, axes = (inputs[1], inputs[0].value) if op.name == "Split" else (inputs[0], inputs[2].value)
    if axes and isinstance(axis := axes[0], int) and (rank := value.shape.rank) and -rank <= axis < rank:
        yield f"split axis {axis}", value.shape[axis], "split first, or take slices"


def _why_not_constant(node: CompiledNode, port: int, need: Need, dynamic: dict[Symbol, ResolvedNode]) -> str:
    tensor, cause = node.instance.result.inputs[port], node.inputs[port].cause
    if need is Need.PREFERRED or tensor.shape.size == 0:
        return ""
    if cause and cause.node.op.name in LOOPS:
        return f"it depends on a variable of the loop '{cause.node.name}'"
    if cause and cause.node.op.name in LIST_WRITES:
        return f"it is read from a list that '{cause.node.name}' writes to"
    if cause and not cause.sizes:
        return f"it depends on what '{cause.node.name}' draws at random"
    if cause and (found := sorted(cause.sizes & dynamic.keys())) and (need is Need.VALUE or not cause.may_keep_bound):
        verb = "computes with" if cause.may_keep_bound else "divides"
        return f"it depends on '{cause.node.name}', which {verb} a size that '{dynamic[found[0]].name}' decides"
    if need is Need.VALUE and (found := sorted(data_sizes_in(tensor.value or ()) & dynamic.keys())):
        return f"it depends on a size that '{dynamic[found[0]].name}' decides when it runs"
    return ""

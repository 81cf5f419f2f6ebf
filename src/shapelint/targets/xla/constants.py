"""Inputs that must be known when XLA compiles, and that only a run can give."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import Finding
from shapelint.diagnostics import Code, run_error
from shapelint.refiner import ResolvedNode
from shapelint.registry.xla import Need
from shapelint.targets.xla.binding_times import data_sizes_in, wanted_constants
from shapelint.targets.xla.compiled import LOOPS, Cluster, CompiledNode
from shapelint.targets.xla.views import DYNAMICALLY_SIZED
from shapelint.types import Dim, Symbol, is_data_dependent


def check_constant_inputs(cluster: Cluster) -> Iterator[Finding]:
    dynamic_sizes = _dynamic_sizes(cluster)
    for node in cluster.nodes:
        op = node.instance.node.op
        for port, need in wanted_constants(op):
            if reason := _why_not_constant(node, port, need, dynamic_sizes):
                assert op.inputs is not None
                message = f"XLA must know input '{op.inputs.name(port)}' when it compiles, but {reason}"
                hint = "use a fixed size, such as the greatest possible one, and mask what is left over"
                yield node.finding(run_error(Code.NOT_COMPILABLE, message, hint=hint))


def check_strides(cluster: Cluster) -> Iterator[Finding]:
    """XLA slices an axis whose size only a run gives with a stride of 1 alone."""
    dynamic_sizes = _dynamic_sizes(cluster)
    for node in cluster.nodes:
        for axis, size in _strided_axes(node):
            if found := sorted(data_sizes_in([size]) & dynamic_sizes.keys()):
                maker = dynamic_sizes[found[0]].name
                message = f"XLA cannot slice axis {axis} with a stride, since '{maker}' decides its size when it runs"
                yield node.finding(run_error(Code.NOT_COMPILABLE, message, hint="slice first, or use tf.gather"))


def _strided_axes(node: CompiledNode) -> Iterator[tuple[int, Dim]]:
    """The axes that a slice steps or reverses, with their sizes. One that renumbers its axes is passed over."""
    op, inputs = node.instance.node.op, node.instance.result.inputs
    if op.name != "StridedSlice" or op.attrs["ellipsis_mask"] or op.attrs["new_axis_mask"]:
        return
    shape, strides = inputs[0].shape, inputs[3].value or ()
    for axis, stride in enumerate(strides[: shape.rank or 0]):
        is_dropped = op.attrs["shrink_axis_mask"] >> axis & 1
        if isinstance(stride, int) and stride != 1 and not is_dropped:
            yield axis, shape[axis]


def _why_not_constant(node: CompiledNode, port: int, need: Need, dynamic: dict[Symbol, ResolvedNode]) -> str:
    tensor, cause = node.instance.result.inputs[port], node.inputs[port].cause
    if need is Need.PREFERRED or tensor.shape.size == 0:
        return ""
    if cause and cause.node.op.name in LOOPS:
        return f"it depends on a variable of the loop '{cause.node.name}'"
    if cause and not cause.sizes:
        return f"it depends on what '{cause.node.name}' draws at random"
    if cause and (found := sorted(cause.sizes & dynamic.keys())):
        return f"it depends on '{cause.node.name}', which divides a size that '{dynamic[found[0]].name}' decides"
    if need is Need.VALUE and (found := sorted(data_sizes_in(tensor.value or ()) & dynamic.keys())):
        return f"it depends on a size that '{dynamic[found[0]].name}' decides when it runs"
    return ""


def _dynamic_sizes(cluster: Cluster) -> dict[Symbol, ResolvedNode]:
    """The sizes that only a run gives, with the nodes that make them.

    An argument of the cluster that some node wants as a constant is one everywhere, as are the sizes that it decides.
    """
    compiled_in = {
        argument
        for node in cluster.nodes
        for port, _ in wanted_constants(node.instance.node.op)
        for argument in node.inputs[port].arguments
    }
    sizes = dict(cluster.branch_sizes)
    for node in cluster.nodes:
        if node.instance.node.op.name in DYNAMICALLY_SIZED:
            data, result = node.inputs[0], node.instance.result
            varies = data.cause and not data.cause.sizes
            is_from_arguments = data.arguments and data.arguments.isdisjoint(compiled_in)
            if varies or is_from_arguments:
                made = result.outputs[0].shape.symbols - result.inputs[0].shape.symbols
                sizes.update(dict.fromkeys(filter(is_data_dependent, made), node.instance.node))
    return sizes

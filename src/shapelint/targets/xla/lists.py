"""Lists, which XLA turns into buffers of a fixed size, and what else cannot pass between XLA and TensorFlow."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import Finding
from shapelint.diagnostics import Code, Diagnostic, run_error, warning
from shapelint.targets.xla.compiled import Cluster, CompiledNode
from shapelint.types import UNKNOWN, ListHandle, TensorType, dtypes, ge

_SIZE_HINT = "give the TensorArray a size, or maximum_iterations to the loop whose gradient is taken"


def check_list_sizes(cluster: Cluster) -> Iterator[Finding]:
    for node in cluster.nodes:
        if diagnostic := _unbounded(node):
            yield node.finding(diagnostic)


def _unbounded(node: CompiledNode) -> Diagnostic | None:
    op, inputs = node.instance.node.op, node.instance.result.inputs
    is_open = op.name in ("EmptyTensorList", "TensorListReserve") and inputs[1].value == (-1,)
    if is_open or (op.name == "TensorArrayV3" and op.attrs["dynamic_size"]):
        return run_error(Code.NOT_COMPILABLE, "XLA needs a fixed size for the list, but it has none", hint=_SIZE_HINT)
    if op.name == "TensorListSetItem" and op.attrs.get("resize_if_index_out_of_bounds"):
        held = inputs[0].handle
        index = inputs[1].value[0] if inputs[1].value else UNKNOWN
        if isinstance(held, ListHandle) and (held.length == 0 or ge(index, held.length) is True):
            message = f"XLA does not grow a list, so its length stays {held.length} in spite of this write"
            return warning(Code.NOT_COMPILABLE, message, hint="give the TensorArray its final size")
    return None


def check_boundaries(cluster: Cluster) -> Iterator[Finding]:
    if (launch := cluster.launch) is None:
        return
    for side, tensors in (("argument", launch.result.inputs), ("result", launch.result.outputs)):
        for port, tensor in enumerate(tensors):
            if tensor.dtype in (dtypes.STRING, dtypes.VARIANT):
                yield CompiledNode(launch, ()).finding(_crossing(f"{side} {port}", tensor))
                return


def _crossing(what: str, tensor: TensorType) -> Diagnostic:
    is_list = isinstance(tensor.handle, ListHandle)
    message = f"{what} is a {'list' if is_list else tensor.dtype}, which cannot pass between XLA and TensorFlow"
    hint = "stack the list first; if a gradient needs it, compile the gradient together with the loop"
    return run_error(Code.NOT_COMPILABLE, message, hint=hint if is_list else "")

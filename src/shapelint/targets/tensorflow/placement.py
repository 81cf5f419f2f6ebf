"""Whether each node can be placed and run where the model is going."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from shapelint.checks import CheckContext, Finding
from shapelint.checks.locating import group_duplicates, nodes_in_use
from shapelint.diagnostics import (
    Code,
    Diagnostic,
    Severity,
    run_error,
    warning,
)
from shapelint.graph import Function, decode_attrs
from shapelint.graph.devices import Placement, parse_device
from shapelint.refiner import Inference, ResolvedNode
from shapelint.registry import catalogue, kernels, releases
from shapelint.rules import BoundOp
from shapelint.targets.compilation import asks_for_compilation, is_compiled
from shapelint.types import dtypes, gt

_REWRITTEN = ("AccumulateNV2", "CopyToMesh", "DTensor", "Relayout", "XlaClusterOutput")
"""Name prefixes of the ops that need no kernel, because a pass replaces them before placement."""

_CHANNELS_FIRST = ("NCHW", "NCDHW", "NCHW_VECT_C", "CHANNELS_FIRST")
_CHANNELS_LAST_UNLESS_ONEDNN = frozenset([
    "AvgPool", "AvgPool3D", "AvgPool3DGrad", "AvgPoolGrad", "Conv2D", "Conv2DBackpropFilter", "Conv2DBackpropInput",
    "Conv3D", "Conv3DBackpropFilterV2", "Conv3DBackpropInputV2", "DepthwiseConv2dNative",
    "DepthwiseConv2dNativeBackpropFilter", "DepthwiseConv2dNativeBackpropInput", "MaxPool", "MaxPool3D",
    "MaxPool3DGrad", "MaxPoolGrad", "_FusedConv2D",
])  # fmt: skip
_CHANNELS_LAST = frozenset([
    "Conv", "DepthToSpace", "MaxPool3DGradGrad", "MaxPoolGradGrad", "MaxPoolGradGradV2", "MaxPoolGradV2", "MaxPoolV2",
    "SpaceToDepth",
])  # fmt: skip
_UNDILATED_UNLESS_ONEDNN = frozenset([
    "Conv2DBackpropFilter", "Conv2DBackpropInput", "Conv3D", "Conv3DBackpropFilterV2", "Conv3DBackpropInputV2",
])  # fmt: skip
_GROUPED_ON_CPU_SINCE = {
    "Conv2D": "2.5", "Conv2DBackpropFilter": None, "Conv2DBackpropInput": None, "Conv3D": None,
}  # fmt: skip
_ONEDNN_DTYPES = (dtypes.FLOAT32, dtypes.FLOAT16, dtypes.BFLOAT16)
_ONEDNN_BY_DEFAULT_SINCE = "2.9"
_FEW_PINS = 3
"""With more distinct device strings, judging every op under each takes longer than going through the nodes."""


def check_placement(context: CheckContext) -> Iterator[Finding]:
    if context.options.device is None:
        return iter(())
    machine = _Machine(context, context.options.device)
    if machine.runs_every_op:
        return iter(())
    judge = cache(machine.diagnostics)
    nodes = nodes_in_use(context, context.needed, machine.passes_over)
    grouped = _grouped_convolutions(context.inference) if context.options.device == "CPU" else set()
    return group_duplicates(
        Finding(diagnostic, node.definition, function)
        for function, node in nodes
        for diagnostic in judge(node.op, node.definition.device, function is not None, node in grouped)
    )


def _grouped_convolutions(inference: Inference) -> set[ResolvedNode]:
    """The grouped convolutions, among the ops for which a CPU may not support groups."""
    grouped = set()
    for specialization in (inference.main, *inference.callees):
        for name, node in specialization.graph.nodes.items():
            result = specialization.results[name]
            if node.op.name in _GROUPED_ON_CPU_SINCE and node.op.is_complete and not result.diagnostics:
                images = result.outputs[0] if node.op.name.endswith("Input") else result.inputs[0]
                kernel = result.outputs[0] if node.op.name.endswith("Filter") else result.inputs[1]
                if gt(images.shape[-1], kernel.shape[-2]) is True and node.op.attrs["data_format"].endswith("C"):
                    grouped.add(node)
    return grouped


class _Machine:
    """A machine that has a CPU, and maybe a GPU."""

    def __init__(self, context: CheckContext, device: str) -> None:
        self._device = device
        self._program = context.inference.program
        self._is_saved_model = context.model.format == "saved_model"
        self._devices = sorted({"CPU", device})
        self._release = context.options.release or releases.known()[-1]
        self._elsewhere = {
            name for name, each in context.inference.program.functions.items() if self._is_elsewhere(each)
        }
        self._passed_over = set(filter(self._needs_no_kernels, context.inference.program.bound_ops))

    def _is_elsewhere(self, function: Function) -> bool:
        """Whether XLA compiles a function, or it is one of several implementations and meant for another device."""
        attrs = {name: attr.value for name, attr in decode_attrs(function.encoded_attrs).items()}
        return asks_for_compilation(function) or attrs.get("api_preferred_device", "CPU") not in self._devices

    def _needs_no_kernels(self, op: BoundOp) -> bool:
        return is_compiled(op) or not self._elsewhere.isdisjoint(op.functions())

    @property
    def runs_every_op(self) -> bool:
        """Whether the distinct ops alone show that no node is at fault, as they do in most graphs."""
        if len(pins := self._program.devices) > _FEW_PINS:
            return False
        ops = (op for op in self._program.bound_ops if op not in self._passed_over)
        return not any(self.diagnostics(op, pin, False, op.name in _GROUPED_ON_CPU_SINCE) for op in ops for pin in pins)

    def passes_over(self, node: ResolvedNode) -> bool:
        return node.op in self._passed_over

    def diagnostics(self, op: BoundOp, device: str, is_in_function: bool, is_grouped: bool) -> list[Diagnostic]:
        """A Session obeys every pin, but TensorFlow 2 calls a SavedModel's functions with soft placement."""
        placement = parse_device(device) or Placement()
        pin = self._missing_device(device, placement) or self._misplaced(op, device, placement.type)
        if pin and is_in_function and self._is_saved_model:
            pin = pin.with_severity(Severity.WARNING)
        if placement.type.startswith(("XLA_", "TPU")):
            return [pin] if pin else []
        own = self._missing_kernel(op)
        if own is None and (self._device == "CPU" or placement.type == "CPU"):
            own = self._wrong_layout(op) or self._dilated(op) or (self._grouped(op) if is_grouped else None)
        return [diagnostic for diagnostic in (pin, own) if diagnostic]

    def _missing_device(self, device: str, placement: Placement) -> Diagnostic | None:
        hint = "clear the devices when exporting, or run with allow_soft_placement"
        if placement.type.removeprefix("XLA_") not in ("", *self._devices):
            message = f"the node is pinned to '{device}', and the target has no {placement.type}"
            return run_error(Code.UNAVAILABLE_DEVICE, message, hint=hint)
        if placement.job not in ("", "localhost"):
            message = f"the node is pinned to job '{placement.job}', which only a cluster has"
            return run_error(Code.UNAVAILABLE_DEVICE, message, hint=hint)
        if placement.process:
            message = f"the node is pinned to '{placement.process}', which only a cluster has"
            return run_error(Code.UNAVAILABLE_DEVICE, message, hint=hint)
        if placement.type == "CPU" and not placement.is_first:
            message = f"the node is pinned to '{device}', and a session has one CPU device unless it asks for more"
            return warning(Code.UNAVAILABLE_DEVICE, message, hint=hint)
        return None

    def _misplaced(self, op: BoundOp, device: str, pinned: str) -> Diagnostic | None:
        """An error for a node that is pinned to a device without a kernel for it, when the other device has one."""
        able = [each for each in self._devices if kernels.exists(op.name, op.attrs, each)]
        if pinned in self._devices and able and pinned not in able and self._is_on_record(op):
            message = f"the node is pinned to '{device}', but {_lack(op, [pinned])}"
            return run_error(Code.UNAVAILABLE_DEVICE, message, hint="unpin it, or run with allow_soft_placement")
        return None

    def _is_on_record(self, op: BoundOp) -> bool:
        """Whether the recorded kernels, which are the newest release's, decide if ``op`` has one."""
        if (
            op.name not in catalogue.lines()
            or op.diagnostics
            or "_kernel" in op.stated
            or op.name.startswith(_REWRITTEN)
        ):
            return False
        return self._release == releases.known()[-1] or any(kernels.groups(op.name, each) for each in kernels.DEVICES)

    def _missing_kernel(self, op: BoundOp) -> Diagnostic | None:
        if not self._is_on_record(op) or any(kernels.exists(op.name, op.attrs, each) for each in self._devices):
            return None
        hint = "it has a GPU kernel" if kernels.exists(op.name, op.attrs, "GPU") else ""
        return run_error(Code.NO_KERNEL, _lack(op, self._devices), hint=hint)

    def _wrong_layout(self, op: BoundOp) -> Diagnostic | None:
        layout, may_use_onednn = op.attrs.get("data_format"), op.name in _CHANNELS_LAST_UNLESS_ONEDNN
        if layout not in _CHANNELS_FIRST or not (may_use_onednn or op.name in _CHANNELS_LAST):
            return None
        message = f"the CPU kernel of {op.name} cannot run the layout {layout}"
        diagnostic = run_error(Code.NO_KERNEL, message, hint="export the model with channels last")
        return self._unless_onednn(op, diagnostic) if may_use_onednn and layout != "NCHW_VECT_C" else diagnostic

    def _dilated(self, op: BoundOp) -> Diagnostic | None:
        if op.name not in _UNDILATED_UNLESS_ONEDNN or max(op.attrs.get("dilations", ()), default=1) <= 1:
            return None
        return self._unless_onednn(
            op, run_error(Code.NO_KERNEL, f"the CPU kernel of {op.name} cannot dilate its filter")
        )

    def _grouped(self, op: BoundOp) -> Diagnostic | None:
        since = _GROUPED_ON_CPU_SINCE[op.name]
        if since and not self._release < releases.named(since):
            return None
        message = f"the CPU kernel of {op.name} cannot convolve in groups" + (f" before {since}" if since else "")
        return self._unless_onednn(op, run_error(Code.NO_KERNEL, message))

    def _unless_onednn(self, op: BoundOp, diagnostic: Diagnostic) -> Diagnostic:
        if op.attrs.get("T") not in _ONEDNN_DTYPES:
            return diagnostic
        message = diagnostic.message
        if self._release < releases.named(_ONEDNN_BY_DEFAULT_SINCE):
            return diagnostic.with_message(f"{message}, and {self._release} does not use oneDNN's by default")
        message += "; oneDNN's can, but it is on by default only for some x86 processors"
        return diagnostic.with_message(message).with_severity(Severity.WARNING)


def _lack(op: BoundOp, devices: list[str]) -> str:
    return kernels.describe_lack(op.name, op.attrs, devices, " or ".join(devices))

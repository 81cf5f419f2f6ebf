"""The StableHLO modules that JAX exports. Each says which platforms it was lowered for."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import CheckContext, Finding
from shapelint.checks.locating import group_duplicates, nodes_in_use, nodes_with
from shapelint.diagnostics import Code, Diagnostic, format_list, run_error, warning
from shapelint.registry import Trait
from shapelint.rules import BoundOp

_GPU_PLATFORMS = frozenset(["CUDA", "ROCM"])


def check_modules(context: CheckContext) -> Iterator[Finding]:
    device = context.options.device
    calls = (op for op in context.inference.program.bound_ops if Trait.MODULE_CALL in op.traits)
    diagnostics = {op: [wrong] for op in calls if device and (wrong := _wrong_platform(op, device))}
    return group_duplicates(nodes_with(diagnostics, nodes_in_use(context, context.needed)))


def _wrong_platform(op: BoundOp, device: str) -> Diagnostic | None:
    platforms = op.attrs.get("platforms", ())
    if not platforms or "platform" in op.attrs.get("disabled_checks", ()):
        return None
    fitting = {"CPU"} if device == "CPU" else _GPU_PLATFORMS
    if not fitting.isdisjoint(platforms):
        return None
    message = f"the module was lowered for {format_list(platforms)}, and not for a {device}"
    hint = f"export it with native_serialization_platforms=['{'cpu' if device == 'CPU' else 'cuda'}']"
    if "CPU" in platforms:  # a machine with a GPU has a CPU too
        return warning(Code.NO_KERNEL, f"{message}, so it runs only if it is pinned to the CPU", hint=hint)
    return run_error(Code.NO_KERNEL, message, hint=hint)


def unknown_modules(context: CheckContext) -> Iterator[Finding]:
    """A proof is for the CPU unless a device is named, and the walk follows a module's code for the CPU."""
    device = context.options.device or "CPU"
    calls = (op for op in context.inference.program.bound_ops if Trait.MODULE_CALL in op.traits)
    diagnostics = {op: [doubt] for op in calls if (doubt := _wrong_platform(op, device) or _unfollowed(op, device))}
    return nodes_with(diagnostics, nodes_in_use(context, context.needed))


def _unfollowed(op: BoundOp, device: str) -> Diagnostic | None:
    if device == "CPU" or len(op.attrs.get("platforms", ())) < 2:
        return None
    return warning(Code.NO_KERNEL, f"the module is for several platforms, and its code for a {device} is not followed")

"""The StableHLO modules that JAX exports. Each is lowered for some platforms, and may call what only JAX has."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from shapelint.checks import CheckContext, Finding
from shapelint.checks.locating import group_duplicates, nodes_in_use, nodes_with
from shapelint.diagnostics import Code, Diagnostic, format_list, run_error, warning
from shapelint.registry import Trait
from shapelint.rules import BoundOp

_GPU_PLATFORMS = frozenset(["CUDA", "ROCM"])


def check_modules(context: CheckContext) -> Iterator[Finding]:
    device = context.options.device

    def judge(op: BoundOp) -> Diagnostic | None:
        if device and (wrong := _wrong_platform(op, device)):
            return wrong
        runs_on_cpu = device == "CPU" or op.attrs.get("platforms") == ("CPU",)
        return _missing_routines(context, op) if runs_on_cpu else None

    return group_duplicates(_judged(context, judge))


def unknown_modules(context: CheckContext) -> Iterator[Finding]:
    """A proof is for the CPU unless a device is named, and the walk follows a module's code for the CPU."""
    device = context.options.device or "CPU"
    return _judged(
        context, lambda op: _wrong_platform(op, device) or _unfollowed(op, device) or _missing_routines(context, op)
    )


def _judged(context: CheckContext, judge: Callable[[BoundOp], Diagnostic | None]) -> Iterator[Finding]:
    calls = (op for op in context.inference.program.bound_ops if Trait.MODULE_CALL in op.traits)
    diagnostics = {op: [found] for op in calls if (found := judge(op))}
    return nodes_with(diagnostics, nodes_in_use(context, context.needed))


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


def _unfollowed(op: BoundOp, device: str) -> Diagnostic | None:
    if device == "CPU" or len(op.attrs.get("platforms", ())) < 2:
        return None
    return warning(Code.NO_KERNEL, f"the module is for several platforms, and its code for a {device} is not followed")


def _missing_routines(context: CheckContext, op: BoundOp) -> Diagnostic | None:
    library = context.inference.program.brought_by.get(op)
    if library is None or not library.foreign_routines:
        return None
    message = f"the module calls {format_list(sorted(library.foreign_routines))}, which JAX has and TensorFlow lacks"
    return run_error(Code.NO_KERNEL, message, hint="factor the matrix outside the JAX function, with tf.linalg")

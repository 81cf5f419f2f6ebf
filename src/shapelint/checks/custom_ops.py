"""Ops that TensorFlow does not have, reported once for each op or library rather than for each node."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.locating import group_duplicates, nodes_at_load
from shapelint.checks.options import library_named
from shapelint.diagnostics import (
    Code,
    Diagnostic,
    import_error,
    note,
    warning,
)
from shapelint.registry import releases
from shapelint.registry.providers import package, provider
from shapelint.rules import BoundOp


def check_custom_ops(context: CheckContext) -> Iterator[Finding]:
    """An op that only the model declares was loaded where it was saved, so it may well be where it is going."""
    diagnostics: dict[BoundOp, list[Diagnostic]] = {}
    for op in context.inference.program.bound_ops:
        is_foreign = op.op_def is None or (op.name in context.borrowed_ops and not releases.history(op.name))
        if is_foreign and (diagnostic := _reminder(op, context)):
            diagnostics[op] = [diagnostic]
    return group_duplicates(nodes_at_load(context, diagnostics))


def _reminder(op: BoundOp, context: CheckContext) -> Diagnostic | None:
    model, name = context.model, op.name
    library = package(name)
    is_named = library is not None and library_named(library) in context.options.libraries
    if is_named or context.target.links(name, context.options):
        message = f"the signature of op '{name}' is not known, so its nodes are not checked"
        return None if op.op_def else note(Code.UNKNOWN_OP, message, subject=name)
    hint = f"it comes with {provider(name)}" if provider(name) else ""
    if library:
        hint += f"; {_say_so(library)}"
    if op.op_def is None or all(declared.name != name for declared in model.meta.meta_info_def.stripped_op_list.op):
        return import_error(Code.UNKNOWN_OP, f"op '{name}' is not registered", subject=name, hint=hint)
    if not context.target.loader.is_tensorflows:  # the op is the runtime's own, and the reader has declared it
        return None
    if library:  # one reminder for all of its ops
        message = f"the model has ops of {provider(name)}, so it loads only after that"
        return warning(Code.UNKNOWN_OP, message, subject=library, hint=_say_so(library))
    message = f"op '{name}' is not TensorFlow's own, so the model loads only after the library that has it"
    return warning(Code.UNKNOWN_OP, message, subject=name, hint=hint)


def _say_so(library: str) -> str:
    return f"if the runtime has that, say so with --library {library_named(library)}"

"""Ops, attrs and dtypes against the release of TensorFlow that is to load the model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.locating import group_duplicates, nodes_at_load
from shapelint.checks.structure import admits
from shapelint.diagnostics import (
    Code,
    Diagnostic,
    Severity,
    import_error,
    note,
    warning,
)
from shapelint.diagnostics.spelling import Spelling
from shapelint.graph import Attr
from shapelint.registry import Trait, catalogue, releases
from shapelint.registry.releases import History, Release, Releases
from shapelint.rules.binding import PER_NODE, BoundOp
from shapelint.types import DType

_WITHOUT_EFFECT = frozenset(
    ["allowed_devices", "debug_name", "grad_a", "grad_b", "grad_x", "grad_y", "metadata", "validate_shape"]
)
"""Attrs that are labels, hints or extra checks: a release that ignores them computes the same."""

_OLDER_JAX = "export it with a release of JAX that is no newer than that TensorFlow"


class _Prerequisite(NamedTuple):
    """Something that a node asks of TensorFlow."""

    met_by: Releases
    lack: str
    """What the other releases do, as the end of a sentence about one."""
    subject: str
    severity: Severity = Severity.ERROR
    hint: str = ""


def oldest_release(context: CheckContext) -> str | None:
    """The oldest release that has all the ops, attrs and dtypes that the model uses, custom ops aside."""
    able = {each for each in releases.known() if admits(context.model.graph.versions, each.graph_def_version)}
    for op in {_features(op): op for op in context.inference.program.bound_ops}.values():
        able.intersection_update(*[need.met_by for need in _needs(op, context) if need.severity is Severity.ERROR])
    return min(able).name if able and context.target.loader.is_tensorflows else None


def _features(op: BoundOp) -> tuple[object, ...]:
    """All that decides which releases load ``op``. Many differ only in a constant or a recorded shape."""
    attrs = [attr for name, attr in op.stated.items() if name[:1] != "_"]
    return op.name, *[attr.name if attr.type in ("tensor", "shape") else attr for attr in attrs]


def check_release(context: CheckContext) -> Iterator[Finding]:
    """With no release given, the newest is meant, which leaves only modules and the ops that it dropped to check."""
    release = context.options.release
    diagnostics: dict[BoundOp, list[Diagnostic]] = {}
    for op in context.inference.program.bound_ops:
        if release or op.name in context.borrowed_ops or Trait.MODULE_CALL in op.traits:
            target = release or releases.known()[-1]
            if unmet := _unmet(op, context, target):
                diagnostics[op] = [_unsupported(need, target) for need in unmet]
    return group_duplicates(nodes_at_load(context, diagnostics))


def _unmet(op: BoundOp, context: CheckContext, release: Release) -> list[_Prerequisite]:
    """The gravest unmet need about each attr, unless the op itself is lacking, or the node is faulty anyway."""
    unmet: dict[str, _Prerequisite] = {
        diagnostic.subject: _Prerequisite(frozenset(), "", "") for diagnostic in op.diagnostics
    }
    for need in _needs(op, context):
        if release not in need.met_by:
            if need.subject == op.name:
                return [need]
            unmet.setdefault(need.subject, need)
    return [need for need in unmet.values() if need.lack]


def _unsupported(need: _Prerequisite, release: Release) -> Diagnostic:
    message = f"{release} {need.lack}"
    if later := [each for each in need.met_by if each > release]:
        message += f"; the first release that works is {min(later).name}"
    elif need.met_by:
        message += f"; the last release that works is {max(need.met_by).name}"
    refused = import_error(Code.UNSUPPORTED_RELEASE, message, subject=need.subject, hint=need.hint)
    return refused.with_severity(need.severity)


def _history(op: BoundOp, context: CheckContext) -> History | None:
    """``None`` for a function, and for a custom op even if some old release has one of that name."""
    is_tensorflows = op.name in catalogue.lines() or op.name in context.borrowed_ops
    return releases.history(op.name) if is_tensorflows and op.name not in context.inference.program.functions else None


def _needs(op: BoundOp, context: CheckContext) -> Iterator[_Prerequisite]:
    if (history := _history(op, context)) is None:
        return
    yield _Prerequisite(history.with_op, f"has no op '{op.name}'", op.name)
    if Trait.MODULE_CALL in op.traits and isinstance(version := op.attrs.get("version"), int):
        yield _Prerequisite(
            releases.with_module_version(version), f"cannot run a module of version {version}", "version"
        )
    if library := context.inference.program.brought_by.get(op):
        # A module's header may name any later version of StableHLO, as long as the release knows each of its ops.
        for name in sorted(library.versioned_ops):
            yield _Prerequisite(
                releases.with_module_op(name), f"cannot read the op '{name}' in the module", "module", hint=_OLDER_JAX
            )
    for name, able in history.with_omitted():
        if name not in op.stated:
            yield _Prerequisite(able, f"needs attr '{name}' on {op.name}", name)
    for name, attr in op.stated.items():
        if not name.startswith("_"):
            declaring = history.with_attr(name, _is_declared(op, name))
            if declaring != history.with_op:
                yield from _newer_attr_needs(op, attr, declaring, history)
            if attr.type in ("type", "list(type)", "string"):
                yield from _value_needs(op, attr, declaring, history)


def _newer_attr_needs(op: BoundOp, attr: Attr, declaring: Releases, history: History) -> Iterator[_Prerequisite]:
    """An attr that some releases lack. Those that ignore it go by the default instead."""
    name = attr.name
    defaults = {each.name: each.default for each in op.op_def.attrs} if op.op_def else {}
    is_default = name in defaults and attr.value == defaults[name]
    if not is_default and op.op_def and any(name in arg[2:5] for arg in op.op_def.inputs):
        yield _Prerequisite(declaring, f"has no attr '{name}' on {op.name}, so it expects other inputs", name)
    lenient = frozenset(release for release in history.with_op if release.ignores_unknown_attrs)
    hint = "it has its default value, so saving with strip_default_attrs=True leaves it out" if is_default else ""
    yield _Prerequisite(declaring | lenient, f"refuses attr '{name}' on {op.name}", name, hint=hint)
    if name in defaults and not is_default and name not in _WITHOUT_EFFECT:
        lack = f"ignores attr '{name}' on {op.name}, which is set" + (
            "" if attr.value is PER_NODE else f" to {attr.value!r}"
        )
        yield _Prerequisite(declaring, lack, name, Severity.WARNING)


def _value_needs(op: BoundOp, attr: Attr, declaring: Releases, history: History) -> Iterator[_Prerequisite]:
    for value in dict.fromkeys(attr.value) if isinstance(attr.value, tuple) else [attr.value]:
        allowing = history.with_value(attr.name, value) | (history.with_op - declaring)
        if isinstance(value, DType):
            allowing &= releases.with_dtype(value)
        if allowing != history.with_op:
            yield _Prerequisite(allowing, f"does not allow {value!r} for attr '{attr.name}' of {op.name}", attr.name)


def _is_declared(op: BoundOp, name: str) -> bool:
    return op.op_def is not None and any(attr.name == name for attr in op.op_def.attrs)


def check_unknown_attrs(context: CheckContext) -> Iterator[Finding]:
    """Attrs that the op does not declare. Where a release refuses those, `check_release` reports them."""
    diagnostics: dict[BoundOp, list[Diagnostic]] = {}
    program, release = context.inference.program, context.options.release
    for op in program.bound_ops:
        for name in op.stated:
            if name not in op.attrs and name[:1] != "_" and op.op_def and not _is_declared(op, name):
                history = _history(op, context)
                is_settled = history and release and (
                    release in history.with_attr(name, False) or not release.ignores_unknown_attrs
                )  # fmt: skip
                if op.name not in program.functions and not is_settled:
                    diagnostics.setdefault(op, []).append(_unknown_attr(op, name))
    return group_duplicates(nodes_at_load(context, diagnostics))


def _unknown_attr(op: BoundOp, name: str) -> Diagnostic:
    """A likely misspelling changes what the node does. Anything else is probably from a newer release."""
    assert op.op_def is not None
    meant = Spelling([attr.name for attr in op.op_def.attrs if attr.name not in op.stated]).nearest(name)
    message = f"{op.name} has no attr '{name}', so TensorFlow ignores it"
    return (warning if meant else note)(Code.UNKNOWN_ATTR, message, subject=name)

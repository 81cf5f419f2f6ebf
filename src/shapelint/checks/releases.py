"""Ops, attrs and dtypes against the release of TensorFlow that is to load the model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from shapelint.checks.finding import Finding, Subject
from shapelint.checks.locating import folded, refusals_at_load
from shapelint.checks.structure import admits
from shapelint.diagnostics import Code, Fault, Severity
from shapelint.diagnostics.spelling import Spelling
from shapelint.graph import Attr
from shapelint.refiner.binding import BoundOp
from shapelint.registry import catalogue, releases
from shapelint.registry.releases import History, Release, Releases
from shapelint.types import DType

_WITHOUT_EFFECT = frozenset(
    ["allowed_devices", "debug_name", "grad_a", "grad_b", "grad_x", "grad_y", "metadata", "validate_shape"]
)
"""Attrs that are labels, hints or extra checks: a release that ignores them computes the same."""


class _Need(NamedTuple):
    """Something that a node asks of TensorFlow."""

    met_by: Releases
    lack: str
    """What the other releases do, as the end of a sentence about one."""
    subject: str
    severity: Severity = Severity.ERROR
    hint: str = ""


def oldest_release(subject: Subject) -> str | None:
    """The oldest release that has all the ops, attrs and dtypes that the model uses, custom ops aside."""
    able = {each for each in releases.known() if admits(subject.model.graph.versions, each.graph_def_version)}
    for op in {_features(op): op for op in subject.inference.library.bound.values()}.values():
        able.intersection_update(*[need.met_by for need in _needs(op, subject) if need.severity is Severity.ERROR])
    return min(able).name if able and subject.model.format != "tfjs" else None


def _features(op: BoundOp) -> tuple[object, ...]:
    """All that decides which releases load ``op``. Many differ only in a constant or a recorded shape."""
    attrs = [attr for name, attr in op.stated.items() if name[:1] != "_"]
    return op.name, *[attr.name if attr.type in ("tensor", "shape") else attr for attr in attrs]


def check_release(subject: Subject) -> Iterator[Finding]:
    """With no release given, the newest is meant, whose catalogue leaves only the ops that it dropped to check."""
    release = subject.options.release
    faults: dict[BoundOp, list[Fault]] = {}
    if release or subject.borrowed_ops:
        for op in subject.inference.library.bound.values():
            if release or op.name in subject.borrowed_ops:
                target = release or releases.known()[-1]
                if unmet := _unmet(op, subject, target):
                    faults[op] = [_fault(need, target) for need in unmet]
    return folded(refusals_at_load(subject, faults))


def _unmet(op: BoundOp, subject: Subject, release: Release) -> list[_Need]:
    """The gravest unmet need about each attr, unless the op itself is lacking, or the node is faulty anyway."""
    unmet: dict[str, _Need] = {fault.subject: _Need(frozenset(), "", "") for fault in op.faults}
    for need in _needs(op, subject):
        if release not in need.met_by:
            if need.subject == op.name:
                return [need]
            unmet.setdefault(need.subject, need)
    return [need for need in unmet.values() if need.lack]


def _fault(need: _Need, release: Release) -> Fault:
    message = f"{release} {need.lack}"
    if later := [each for each in need.met_by if each > release]:
        message += f"; the first release that works is {min(later).name}"
    elif need.met_by:
        message += f"; the last release that works is {max(need.met_by).name}"
    return Fault(Code.UNSUPPORTED_RELEASE, message, need.severity, True, subject=need.subject, hint=need.hint)


def _history(op: BoundOp, subject: Subject) -> History | None:
    """``None`` for a function, and for a custom op even if some old release has one of that name."""
    is_tensorflows = op.name in catalogue.lines() or op.name in subject.borrowed_ops
    return releases.history(op.name) if is_tensorflows and op.name not in subject.inference.library.functions else None


def _needs(op: BoundOp, subject: Subject) -> Iterator[_Need]:
    if (history := _history(op, subject)) is None:
        return
    yield _Need(history.with_op, f"has no op '{op.name}'", op.name)
    for name, able in history.with_omitted():
        if name not in op.stated:
            yield _Need(able, f"needs attr '{name}' on {op.name}", name)
    for name, attr in op.stated.items():
        if not name.startswith("_"):
            declaring = history.with_attr(name, _is_declared(op, name))
            if declaring != history.with_op:
                yield from _newer_attr_needs(op, attr, declaring, history)
            if attr.type in ("type", "list(type)", "string"):
                yield from _value_needs(op, attr, declaring, history)


def _newer_attr_needs(op: BoundOp, attr: Attr, declaring: Releases, history: History) -> Iterator[_Need]:
    """An attr that some releases lack. Those that ignore it go by the default instead."""
    name = attr.name
    defaults = {each.name: each.default for each in op.op_def.attrs} if op.op_def else {}
    is_default = name in defaults and attr.value == defaults[name]
    if not is_default and op.op_def and any(name in arg[2:5] for arg in op.op_def.inputs):
        yield _Need(declaring, f"has no attr '{name}' on {op.name}, so it expects other inputs", name)
    lenient = frozenset(release for release in history.with_op if release.ignores_unknown_attrs)
    hint = "it has its default value, so saving with strip_default_attrs=True leaves it out" if is_default else ""
    yield _Need(declaring | lenient, f"refuses attr '{name}' on {op.name}", name, hint=hint)
    if name in defaults and not is_default and name not in _WITHOUT_EFFECT:
        lack = f"ignores attr '{name}' on {op.name}, which is set to {attr.value!r}"
        yield _Need(declaring, lack, name, Severity.WARNING)


def _value_needs(op: BoundOp, attr: Attr, declaring: Releases, history: History) -> Iterator[_Need]:
    for value in dict.fromkeys(attr.value) if isinstance(attr.value, tuple) else [attr.value]:
        allowing = history.with_value(attr.name, value) | (history.with_op - declaring)
        if isinstance(value, DType):
            allowing &= releases.with_dtype(value)
        if allowing != history.with_op:
            yield _Need(allowing, f"does not allow {value!r} for attr '{attr.name}' of {op.name}", attr.name)


def _is_declared(op: BoundOp, name: str) -> bool:
    return op.op_def is not None and any(attr.name == name for attr in op.op_def.attrs)


def check_unknown_attrs(subject: Subject) -> Iterator[Finding]:
    """Attrs that the op does not declare. Where a release refuses those, `check_release` reports them."""
    faults: dict[BoundOp, list[Fault]] = {}
    library, release = subject.inference.library, subject.options.release
    for op in library.bound.values():
        for name in op.stated:
            if name not in op.attrs and name[:1] != "_" and op.op_def and not _is_declared(op, name):
                history = _history(op, subject)
                is_settled = history and release and (
                    release in history.with_attr(name, False) or not release.ignores_unknown_attrs
                )  # fmt: skip
                if op.name not in library.functions and not is_settled:
                    faults.setdefault(op, []).append(_unknown_attr(op, name))
    return folded(refusals_at_load(subject, faults))


def _unknown_attr(op: BoundOp, name: str) -> Fault:
    """A likely misspelling changes what the node does. Anything else is probably from a newer release."""
    assert op.op_def is not None
    meant = Spelling([attr.name for attr in op.op_def.attrs if attr.name not in op.stated]).nearest(name)
    message = f"{op.name} has no attr '{name}', so TensorFlow ignores it"
    return Fault(Code.UNKNOWN_ATTR, message, Severity.WARNING if meant else Severity.NOTE, subject=name)

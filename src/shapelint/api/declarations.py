"""Finding a signature for each op of one model."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from shapelint.checks.loaders import Loader
from shapelint.checks.locating import all_nodes
from shapelint.checks.options import library_named
from shapelint.diagnostics.spelling import Spelling
from shapelint.errors import DeclarationError
from shapelint.graph import Model
from shapelint.registry import REQUIRED, OpDef, Registry, catalogue, releases
from shapelint.registry.plugins import checked_op, installed_plugins
from shapelint.registry.providers import library_signature, package
from shapelint.registry.releases import Release
from shapelint.rules.binding import BoundOp, Op


def registry_for(
    model: Model, given: Registry, loader: Loader, release: Release | None, libraries: frozenset[str]
) -> tuple[Registry, frozenset[str]]:
    """``given`` extended with the model's other ops, and the names of the ops whose signature is *borrowed*.

    Installed plugins are tried before a signature is borrowed.

    A borrowed signature comes from an old release, from the model's ``stripped_op_list``, or from a known library.
    """
    used = {node.op for node in all_nodes(model.graph)} - {function.name for function in model.graph.functions}
    registry = given.extended()
    _refuse_stray_rules(registry, model, used)
    if release:
        registry = _as_in_release(registry, model, used, release)
    lacking = {op for op in used if op not in registry}
    if not lacking:
        return _resolved(registry, used), frozenset()
    if loader.is_tensorflows:
        registry = _with_installed(registry, lacking)
    lacking = {op for op in lacking if op not in registry}
    borrowed = {op.name: op for op in _stripped_ops(model, lacking)}
    for name in lacking:
        if former := releases.former_signature(name, release) or releases.former_signature(name):
            borrowed[name] = former
        elif name not in borrowed and (recorded := _library_op(model, name, libraries)):
            borrowed[name] = recorded
    return _resolved(registry.extended(*borrowed.values()), used), frozenset(borrowed)


def _refuse_stray_rules(registry: Registry, model: Model, used: set[str]) -> None:
    """Refuse a shape function for an op that does not exist.

    The model itself may declare the op, so this cannot be checked at registration.
    """
    for op in registry.undeclared():
        is_listed = op in used or any(each.name == op for each in model.meta.meta_info_def.stripped_op_list.op)
        if not (is_listed or library_signature(op) or releases.former_signature(op) or op in installed_plugins()):
            advice = Spelling(registry.names()).suggestion(op) or f'; declare it with registry.op("{op}")'
            raise DeclarationError(f"there is no op {op} to give a shape function to{advice}")


def _library_op(model: Model, name: str, libraries: frozenset[str]) -> OpDef | None:
    """A known library's signature for an op.

    If the nodes do not fit it and the user did not name the library, they are taken to be another op of the same name.
    """
    recorded = library_signature(name)
    if recorded is None or library_named(package(name)) in libraries:
        return recorded
    for node in all_nodes(model.graph):
        if node.op == name:
            op = BoundOp(Op(name, recorded), node.attrs)
            operands = [each for each in node.inputs if not each.startswith("^")]
            if op.diagnostics or (op.inputs and len(op.inputs.dtypes) != len(operands)):
                return None
    return recorded


def _resolved(registry: Registry, used: set[str]) -> Registry:
    """``registry`` without the rules for library ops whose declared inputs or outputs differ from the expected ones."""
    registry.check_names()
    for name in used - catalogue.lines().keys():
        recorded, declared = library_signature(name), registry.lookup(name)
        if recorded and declared and _port_names(recorded) != _port_names(declared):
            _disable_rule(registry, name)
    return registry


def _port_names(op: OpDef) -> list[list[str]]:
    return [[arg.name for arg in args] for args in (op.inputs, op.outputs)]


def _disable_rule(registry: Registry, op: str) -> None:
    with suppress(DeclarationError):  # the user has already registered a shape function
        registry.shape_fn(op)(lambda _: None)


def _with_installed(registry: Registry, lacking: set[str]) -> Registry:
    installed = installed_plugins()
    found = [op for name in lacking if (op := installed.lookup(name))]
    registry = registry.extended(*found)
    for op in found:
        registry.adopt(op.name, installed)
    return registry


def _stripped_ops(model: Model, wanted: set[str]) -> Iterator[OpDef]:
    for proto in model.meta.meta_info_def.stripped_op_list.op:
        if proto.name in wanted:
            with suppress(DeclarationError):  # then the op is reported as unknown
                yield checked_op(proto)


def _as_in_release(registry: Registry, model: Model, used: set[str], release: Release) -> Registry:
    """``registry`` with the release's own signature for each op whose newest signature refuses one of the nodes."""
    for name in used:
        if (old := releases.former_signature(name, release)) and (new := registry.lookup(name)):
            nodes = (node for node in all_nodes(model.graph) if node.op == name)
            if any(BoundOp(Op(name, new), node.attrs).diagnostics for node in nodes):
                registry = _reverted(registry, old, new)
    return registry


def _reverted(registry: Registry, old: OpDef, new: OpDef) -> Registry:
    """``registry`` with the ``old`` signature.

    The shape function expects the new attrs, so they get their defaults. If one has no default, the shape function is
    disabled.
    """
    had = {attr.name for attr in old.attrs}
    added = [attr for attr in new.attrs if attr.name not in had]
    optional = [attr for attr in added if attr.default is not REQUIRED]
    registry = registry.extended(old._replace(attrs=(*old.attrs, *optional)))
    if added != optional:
        _disable_rule(registry, old.name)
    return registry

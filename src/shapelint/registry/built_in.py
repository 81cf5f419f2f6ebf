"""The definitions of TensorFlow's ops, which the modules under ``ops`` make when they are imported."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from shapelint.errors import DeclarationError
from shapelint.registry import catalogue
from shapelint.registry.definition import Definition, Names, Parts, Resolver
from shapelint.registry.op_def import OpDef
from shapelint.registry.parameters import Rule

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Rule = TypeVar("_Rule", bound=Rule)

BUILT_IN: dict[str, Definition] = {}
_OPS_OF: dict[Definition, Sequence[str | OpDef]] = {}
INDEX = catalogue.DATA / "rule_modules.tsv"
"""A line for each module of definitions: its name, then its ops. ``tools/index_rules.py`` writes it."""
_FIELDS = [re.compile(rf"\t{kind} (\w+):") for kind in ("in", "out", "attr")]


@cache
def _is_declared_anywhere(name: str) -> bool:
    field = f" {name}:"
    return field in catalogue.read_text("ops.tsv") or any(field in line for line in _other_lines().values())


def define(ops: str | Iterable[str | OpDef], shape: Rule | None, **parts: Unpack[Parts]) -> None:
    """Give ops their one definition. ``ops`` is their names, separated by spaces, or else several names or signatures.

    Without a ``shape`` rule the ops are opaque: the graph cannot tell their shapes, so recorded ones are believed.
    """
    definition = Definition(shape, **parts)
    listed = ops.split() if isinstance(ops, str) else list(ops)
    for name in map(_name, listed):
        if name in BUILT_IN:
            raise DeclarationError(f"op {name} is defined twice")
        BUILT_IN[name] = definition
    _OPS_OF[definition] = listed


def _name(op: str | OpDef) -> str:
    return op if isinstance(op, str) else op.name


def defines(ops: str | Iterable[str | OpDef], **parts: Unpack[Parts]) -> Callable[[_Rule], _Rule]:
    """`define`, as a decorator of the shape rule."""

    def register(shape: _Rule) -> _Rule:
        define(ops, shape, **parts)
        return shape

    return register


def declared_names(op: str) -> Names:
    """The names in the signature of an op of TensorFlow or of a known library. This is quicker than parsing it."""
    line = catalogue.lines().get(op) or _other_lines().get(op)
    if line is None:
        raise DeclarationError(f"there is no op {op} to define")
    return Names(*(field.findall(line) for field in _FIELDS))


@cache
def _other_lines() -> dict[str, str]:
    former = (line.partition("\t")[2] for line in catalogue.read_lines("former_ops.tsv"))
    return {line.partition("\t")[0]: line for line in (*former, *catalogue.read_lines("library_ops.tsv"))}


def built_in(op: str) -> Definition | None:
    """shapelint's own definition of an op. An index that is out of date only costs time."""
    if op not in BUILT_IN and op in _modules_by_op():
        with suppress(ModuleNotFoundError):
            import_module(_modules_by_op()[op])
    if op not in BUILT_IN:
        load_all()
    return BUILT_IN.get(op)


@cache
def _modules_by_op() -> dict[str, str]:
    rows = (line.split() for line in INDEX.read_text("utf-8").splitlines())
    return {op: module for module, *ops in rows for op in ops}


def rule_modules() -> list[str]:
    return modules_in("shapelint.ops")


def modules_in(package: str) -> list[str]:
    from pkgutil import walk_packages

    return [module.name for module in walk_packages(import_module(package).__path__, f"{package}.")]


@cache
def load_all() -> None:
    for module in rule_modules():
        import_module(module)
    resolve_names(_OPS_OF)


def resolve_names(ops_of: Mapping[Definition, Sequence[str | OpDef]]) -> None:
    """Refuse a definition that names what its ops do not declare.

    This waits until all are loaded. A command that loads a few modules would spend a twentieth of its time here.
    """
    resolver = Resolver(_is_declared_anywhere)
    for definition, ops in ops_of.items():
        signatures = {_name(op): declared_names(op) if isinstance(op, str) else Names.of(op) for op in ops}
        resolver.resolve(definition, signatures)
    resolver.finish()

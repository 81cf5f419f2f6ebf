"""Custom ops from outside the model: OpList files, and plugins.

A plugin is a module with a function ``register(registry)``. It is named on the command line, or installed under the
entry point group ``shapelint.plugins``. Nothing in a graph ever chooses what is imported.
"""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError

from shapelint.errors import DeclarationError, LoadError, UsageError
from shapelint.proto import Message, message_class
from shapelint.proto.encoding import text_encoding
from shapelint.proto.text import TextError, parse_text
from shapelint.registry.builder import OpBuilder
from shapelint.registry.op_def import OpDef
from shapelint.registry.registry import Registry

ENTRY_POINT_GROUP = "shapelint.plugins"


def custom_registry(op_files: Iterable[str | os.PathLike[str]] = (), plugins: Iterable[str] = ()) -> Registry:
    """TensorFlow's ops, those of some plugins, and those of some OpList files that neither has."""
    registry = Registry()
    for op in (op for path in op_files for op in read_op_list(Path(path))):
        registry.offer(op)  # first, so that a plugin can give it a shape function
    for name in dict.fromkeys(plugins):
        _register(name, _import(name), registry)
    return registry.extended()


@cache
def installed_plugins() -> Registry:
    """The ops of the plugins that are installed. Finding those takes longer than most analyses do."""
    from importlib.metadata import entry_points

    registry = Registry()
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        _register(entry.name, _import(entry.value), registry)
    return registry


def _import(name: str) -> Any:
    """The function that ``module`` or ``module:function`` stands for."""
    module, _, function = name.partition(":")
    try:
        return getattr(importlib.import_module(module.strip()), function.strip() or "register")
    except (Exception, SystemExit) as error:
        raise UsageError(f"plugin '{name}' cannot be loaded: {type(error).__name__}: {error}") from error


def _register(name: str, register: Any, registry: Registry) -> None:
    try:
        register(registry)
    except (Exception, SystemExit) as error:
        raise UsageError(f"plugin '{name}' failed: {type(error).__name__}: {error}") from error


def read_op_list(path: Path) -> list[OpDef]:
    """The ops in an OpList file, text or binary."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise LoadError(f"{path}: {error.strerror}") from None
    try:
        protos = parse_text(data.decode(text_encoding(data)), "OpList").op
    except (TextError, UnicodeDecodeError) as text_error:
        try:
            protos = message_class("OpList").FromString(data).op
        except (DecodeError, UnicodeDecodeError):
            cause = f": {text_error}" if isinstance(text_error, TextError) else ""
            raise LoadError(f"{path}: not an OpList, in text or in binary{cause}") from None
    if not protos:
        raise LoadError(f"{path}: not an OpList, or one that declares no op")
    try:
        return list(map(checked_op, protos))
    except DeclarationError as error:
        raise LoadError(f"{path}: {error}") from None


def checked_op(proto: Message) -> OpDef:
    """The op that an ``OpDef`` message declares, unless its inputs or outputs rest on attrs that it lacks."""
    OpBuilder(proto.name)  # refuses what is no op name
    op = OpDef.from_proto(proto)
    types = {attr.name: attr.type for attr in op.attrs}
    for arg in (*op.inputs, *op.outputs):
        if not (arg.dtype or arg.type_attr or arg.type_list_attr):
            raise DeclarationError(f"op {op.name}: '{arg.name}' has no type")
        for name, wanted in ((arg.type_attr, "type"), (arg.number_attr, "int"), (arg.type_list_attr, "list(type)")):
            if name and types.get(name) != wanted:
                raise DeclarationError(f"op {op.name}: '{arg.name}' needs an attr '{name}' of type {wanted}")
    return op

"""Reading ``shapelint.toml`` or ``[tool.shapelint]``. Users keep these files, so no key ever changes its meaning."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from shapelint.checks.options import bytes_named, library_named
from shapelint.cli.filters import parse_filter
from shapelint.cli.globs import Globs
from shapelint.cli.python_target import PythonTarget, parse_target
from shapelint.cli.settings import FAILING, Target
from shapelint.cli.shapes import Sizes, named_shape
from shapelint.diagnostics.spelling import Spelling
from shapelint.errors import UsageError
from shapelint.registry import kernels, releases
from shapelint.targets import runtime_named

_T = TypeVar("_T")
_Reader = Callable[[Any], Any]
_Layer = dict[str, Any]
"""Values for some fields of `Flags`."""

_TYPE_NAMES = {str: "a string", list: "a list", dict: "a table", bool: "a boolean", int: "a number", float: "a number"}


class _Override(NamedTuple):
    paths: Globs
    python: tuple[PythonTarget, ...]
    layer: _Layer

    def covers(self, model: Target) -> bool:
        if isinstance(model, PythonTarget):
            return str(model) in map(str, self.python)
        return self.paths.cover(Path(model))


class ConfigFile(NamedTuple):
    common: _Layer
    overrides: tuple[_Override, ...]
    exclude: Globs
    python: tuple[PythonTarget, ...]
    """What ``check`` looks at if it is given nothing."""

    def layers(self, model: Target | None) -> list[_Layer]:
        """What applies to a model, weakest first."""
        return [self.common, *(each.layer for each in self.overrides if model and each.covers(model))]


def read_config_file(path: Path, required: bool) -> ConfigFile | None:
    """None for a ``pyproject.toml`` that has no table of ours, unless one is ``required``."""
    with _within(str(path)):
        table = _parse(path)
        if path.name == "pyproject.toml":
            table = _typed(table.get("tool", {}), dict).get("shapelint")
            if table is None and not required:
                return None
            if table is None:
                raise UsageError("there is no [tool.shapelint] table")
        elif "tool" in table:
            raise UsageError("only pyproject.toml has a [tool.shapelint] table; here the keys stand at the top")
        file = _interpret(table, path.parent)
    if any("plugin" in layer for layer in (file.common, *(each.layer for each in file.overrides))):
        file.common["plugin_folders"] = (os.path.abspath(path.parent),)
    return file


def _parse(path: Path) -> Any:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        return tomllib.loads(path.read_bytes().decode("utf-8-sig"))
    except OSError as error:
        raise UsageError(str(error.strerror).lower()) from None
    except UnicodeDecodeError:
        raise UsageError("not valid TOML: it is not in UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"not valid TOML: {error}") from None


def _interpret(table: Any, folder: Path) -> ConfigFile:
    readers = _setting_readers(folder)

    def globs(value: Any) -> Globs:
        return Globs(folder, _list_of(_pattern)(value))

    def override(value: Any) -> _Override:
        layer = _read_table(value, {"paths": globs, **readers})
        if "paths" not in layer and "python" not in layer:
            raise UsageError("'paths' is missing")
        return _Override(layer.pop("paths", Globs(folder)), layer.pop("python", ()), layer)

    common = _read_table(table, {"exclude": globs, "overrides": _list_of(override), **readers})
    overrides, exclude = common.pop("overrides", ()), common.pop("exclude", Globs(folder))
    python = (*common.pop("python", ()), *(target for each in overrides for target in each.python))
    return ConfigFile(common, overrides, exclude, python)


def _setting_readers(folder: Path) -> dict[str, _Reader]:
    """Each key has the name and the meaning of a flag."""
    return {
        "python": _list_of(lambda value: parse_target(_text(value), folder)),
        "input": _inputs,
        "feed": _inputs,
        "output": _list_of(_text),
        "signature": _text,
        "tags": _list_of(_text),
        "tf-version": lambda value: releases.named(_text(value)).name,
        "device": lambda value: kernels.device_named(_text(value)),
        "runtime": lambda value: runtime_named(_text(value)),
        "library": _list_of(lambda value: library_named(_text(value))),
        "max-memory": bytes_named,
        "checkpoint": lambda value: folder / _text(value),
        "ops": _list_of(lambda value: os.fspath(folder / _text(value))),
        "plugin": _list_of(_text),
        "select": _list_of(lambda value: parse_filter(_text(value))),
        "ignore": _list_of(lambda value: parse_filter(_text(value))),
        "fail-on": _failing_severity,
        "source-root": lambda value: folder / _text(value),
    }


def _read_table(table: Any, readers: Mapping[str, _Reader]) -> _Layer:
    layer = {}
    for key, value in _typed(table, dict).items():
        if key not in readers:
            advice = Spelling(readers).suggestion(key) or f"; the keys are {', '.join(sorted(readers))}"
            raise UsageError(f"there is no key '{key}'{advice}")
        with _within(key):
            layer[key.replace("-", "_")] = readers[key](value)
    return layer


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None


def _typed(value: Any, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise UsageError(f"expected {_TYPE_NAMES[kind]}, but got {_TYPE_NAMES.get(type(value), 'a date or time')}")
    return value


def _list_of(read: Callable[[Any], _T]) -> Callable[[Any], tuple[_T, ...]]:
    def read_entry(number: int, value: Any) -> _T:
        with _within(f"entry {number}"):
            return read(value)

    return lambda value: tuple(read_entry(*entry) for entry in enumerate(_typed(value, list), 1))


def _text(value: Any) -> str:
    text = _typed(value, str)
    if not text or not text.isprintable():
        raise UsageError(f"{text!r} is empty or has a control character")
    return text


def _pattern(value: Any) -> str:
    pattern = _text(value)
    if "\\" in pattern or pattern.startswith(("/", "!")):
        raise UsageError(f"'{pattern}' must be a path from this file's folder, with / and with no leading !")
    return pattern


def _failing_severity(value: Any) -> str:
    severity = _text(value)
    if severity not in FAILING:
        raise UsageError(f"expected {' or '.join(map(repr, FAILING))}, but got '{severity}'")
    return severity


def _inputs(table: Any) -> tuple[tuple[str, Sizes], ...]:
    inputs = []
    for name, shape in _typed(table, dict).items():
        with _within(name):
            inputs.append(named_shape(name, _spelt(shape)))
    return tuple(inputs)


def _spelt(shape: Any) -> str:
    """A shape as ``--input`` takes it."""
    if isinstance(shape, str):
        return shape
    for size in _typed(shape, list):
        if type(size) not in (int, str) or "," in str(size):
            raise UsageError(f"{size!r} is not a size: use a number, a name, or '?' to leave it open")
    return f"[{''.join(f'{size},' for size in shape)}]"

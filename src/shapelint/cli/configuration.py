"""The settings of each model, from the configuration file and the flags."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from shapelint.checks.libraries import library_warnings
from shapelint.cli.settings import STDIN, Flags, Target
from shapelint.cli.streams import warn

if TYPE_CHECKING:
    from shapelint.cli.config_file import ConfigFile

_MAY_HAVE_TABLE = rb"""\.[ \t"']*shapelint|shapelint[ \t"']*(\.|=[^=])"""
"""Matches ``shapelint`` as a TOML key, unless it is written with escapes. It rarely matches a dependency."""


class Configuration(NamedTuple):
    flags: Mapping[str, Any]
    file: ConfigFile | None

    def settings(self, target: Target | None = None) -> Flags:
        """The settings for one model, or without a ``target`` the ones that apply to all."""
        layers = self.file.layers(None if target == STDIN else target) if self.file else []
        return reduce(_overlay, [*layers, self.flags], Flags())


def configure(arguments: Namespace) -> Configuration:
    flags = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in vars(arguments).items()
        if name in Flags._fields and value is not None
    }
    file = None if arguments.no_config else _load(arguments.config)
    layers = [flags, file.common, *(each.layer for each in file.overrides)] if file else [flags]
    for message in library_warnings(name for layer in layers for name in layer.get("library", ())):
        warn(message)
    return Configuration(flags, file)


def _load(named: Path | None) -> ConfigFile | None:
    for path in [named] if named else _candidates(Path.cwd()):
        from shapelint.cli.config_file import read_config_file

        if file := read_config_file(path, required=path is named):
            return file
    return None


def _candidates(start: Path) -> list[Path]:
    """The configuration files, nearest first.

    Other tools' files are skipped unparsed, since a TOML parser is slow to import.
    """
    paths = [folder / name for folder in (start, *start.parents) for name in ("shapelint.toml", "pyproject.toml")]
    return [path for path in paths if os.path.isfile(path) and (path.stem == "shapelint" or _may_have_table(path))]


def _may_have_table(path: Path) -> bool:
    data = path.read_bytes() if os.access(path, os.R_OK) else b""
    return b"shapelint" in data and re.search(_MAY_HAVE_TABLE, data) is not None


def _overlay(settings: Flags, layer: Mapping[str, Any]) -> Flags:
    if "select" in layer:  # or an earlier `ignore` could hide what it selects
        settings = settings._replace(ignore=())
    added = {name: getattr(settings, name) + layer.get(name, ()) for name in ("ignore", "ops", "plugin")}
    renewed = {name for name, _ in (*layer.get("input", ()), *layer.get("feed", ()))}
    for kind in ("input", "feed"):
        kept = tuple(entry for entry in getattr(settings, kind) if entry[0] not in renewed)
        added[kind] = kept + layer.get(kind, ())
    return settings._replace(**{**layer, **added})

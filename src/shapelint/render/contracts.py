"""Contracts in words, from their plain data."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from shapelint.render.page import Page, aligned

Plain: TypeAlias = Mapping[str, Any]
Row: TypeAlias = tuple[str, str]
"""A verb, and the rest of its line."""

PROVED = "proved to run"
_DEFAULT_RUNTIME = "tensorflow"
_MAX_ROWS = 20
_MAX_NAMES = 6
_MAX_UNPROVED = 5


def add_contracts(page: Page, contracts: Mapping[str, Plain]) -> None:
    for title, contract in distinct(contracts).items():
        page.line((title, "bold"))
        page.table(rows(contract))
        if not contract["unproved"]:
            page.line("  ", (PROVED, "bold green"))
        page.line()


def distinct(contracts: Mapping[str, Plain]) -> dict[str, Plain]:
    """Each contract once, under the keys of all the signatures that have it.

    Two exports of one function differ in no more than the name of the function that an unproved node is in.
    """
    keys: dict[str, list[str]] = {}
    for key, contract in contracts.items():
        unproved = [each["node"] for each in contract["unproved"]]
        keys.setdefault(json.dumps({**contract, "unproved": unproved}), []).append(key)
    return {_listed(alike): contracts[alike[0]] for alike in keys.values()}


def rows(contract: Plain) -> list[Row]:
    inputs, outputs = _grouped(contract["inputs"]), _grouped(contract["outputs"])
    lines = aligned([*inputs, *outputs])
    parsed = {name: each["features"] for name, each in contract["inputs"].items() if "features" in each}
    runtime = contract.get("runtime", _DEFAULT_RUNTIME)
    sections = {
        "on": [] if runtime == _DEFAULT_RUNTIME else [runtime],
        "takes": lines[: len(inputs)],
        "with": _shortened(aligned(row for name in parsed for row in _features(name, parsed[name], len(parsed) > 1))),
        "gives": lines[len(inputs) :],
        "if": _shortened(contract["conditions"]),
        "unproved": _shortened(list(map(_unproved, contract["unproved"])), _MAX_UNPROVED),
    }
    return [(verb if index == 0 else "", line) for verb, lines in sections.items() for index, line in enumerate(lines)]


def _grouped(tensors: Mapping[str, Plain]) -> list[tuple[str, str, str]]:
    """A row for each type: the names of the tensors that have it, the type, and the ranges of those that have one."""
    names: dict[str, list[str]] = {}
    for name, tensor in tensors.items():
        names.setdefault(_type(tensor), []).append(name)
    found = []
    for text, alike in list(names.items())[:_MAX_ROWS]:
        limited = [name for name in alike if tensors[name].get("range")]
        ranges = [_range(*tensors[name]["range"]) for name in limited]
        if len(alike) > 1:
            ranges = [f"{name} {each}" for name, each in zip(limited, ranges)]
        found.append((_listed(alike), text, f"({_listed(ranges)})" if ranges else ""))
    if hidden := sum(map(len, list(names.values())[_MAX_ROWS:])):
        found.append((f"and {hidden} more", "", ""))
    return found


def _listed(words: list[str]) -> str:
    hidden = len(words) - _MAX_NAMES
    return ", ".join(words) if hidden <= 1 else f"{', '.join(words[:_MAX_NAMES])} and {hidden} more"


def _type(tensor: Plain) -> str:
    shape = tensor["shape"]
    dims = "..." if shape is None else ", ".join("?" if dim is None else str(dim) for dim in shape)
    return f"{tensor['dtype'] or '?'}[{dims}]"


def _range(low: object, high: object) -> str:
    if low is None or high is None:
        return f"up to {high}" if low is None else f"from {low} up"
    return f"from {low} to {high}"


def _features(name: str, features: Mapping[str, Plain], names_input: bool) -> Iterator[tuple[str, str, str]]:
    for key, feature in features.items():
        owner = f" of {name}" if names_input else ""
        yield f"feature '{key}'{owner}", _type(feature), "required" if feature["required"] else "optional"


def _unproved(entry: Plain) -> str:
    place = "the model" if entry["node"] is None else f"'{entry['node']}'"
    return f"{place}: {entry['reason']}"


def _shortened(lines: list[str], most: int = _MAX_ROWS) -> list[str]:
    hidden = len(lines) - most
    return lines if hidden <= 1 else [*lines[:most], f"and {hidden} more, which --format json lists"]

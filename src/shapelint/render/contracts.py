"""Contracts in words, from their plain data."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, TypeAlias

from shapelint.render.page import Page, aligned

Plain: TypeAlias = Mapping[str, Any]
Row: TypeAlias = tuple[str, str]
"""A verb, and the rest of its line."""

PROVED = "proved to run"
DEFAULT_RUNTIME = "tensorflow"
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
    """Each contract once, under the keys of all the signatures that have it."""
    return {_listed(keys): contracts[keys[0]] for keys in alike(contracts)}


def alike(contracts: Mapping[str, Plain]) -> list[list[str]]:
    """The keys of the signatures, grouped by their contract.

    Two exports of one function differ in no more than the name of the function that an unproved node is in.
    """
    keys: dict[str, list[str]] = {}
    for key, contract in contracts.items():
        unproved = [each["node"] for each in contract["unproved"]]
        keys.setdefault(json.dumps({**contract, "unproved": unproved}), []).append(key)
    return list(keys.values())


def rows(contract: Plain) -> list[Row]:
    inputs, outputs = _grouped(contract["inputs"]), _grouped(contract["outputs"])
    lines = aligned([*inputs, *outputs])
    parsed = {name: each["features"] for name, each in contract["inputs"].items() if "features" in each}
    runtime = contract.get("runtime", DEFAULT_RUNTIME)
    sections = {
        "on": [] if runtime == DEFAULT_RUNTIME else [runtime],
        "takes": lines[: len(inputs)],
        "with": _shortened(aligned(row for name in parsed for row in _features(name, parsed[name], len(parsed) > 1))),
        "gives": lines[len(inputs) :],
        "if": _shortened(contract["conditions"]),
        "unproved": _shortened(list(map(_unproved, contract["unproved"])), _MAX_UNPROVED),
    }
    return [(verb if index == 0 else "", line) for verb, lines in sections.items() for index, line in enumerate(lines)]


def _grouped(tensors: Mapping[str, Plain]) -> list[tuple[str, str, str]]:
    """A row for each type: the names of the tensors that have it, the type, and what else is said of them."""
    names: dict[str, list[str]] = {}
    for name, tensor in tensors.items():
        names.setdefault(spell_type(tensor), []).append(name)
    found = []
    for text, group in list(names.items())[:_MAX_ROWS]:
        notes = {name: note for name in group if (note := _notes(tensors[name]))}
        said = [f"{name} {note}" if len(group) > 1 else note for name, note in notes.items()]
        found.append((_listed(group), text, f"({_listed(said)})" if said else ""))
    if hidden := sum(map(len, list(names.values())[_MAX_ROWS:])):
        found.append((f"and {hidden} more", "", ""))
    return found


def _listed(words: list[str]) -> str:
    hidden = len(words) - _MAX_NAMES
    return ", ".join(words) if hidden <= 1 else f"{', '.join(words[:_MAX_NAMES])} and {hidden} more"


def spell_type(tensor: Plain) -> str:
    shape = tensor["shape"]
    dims = "..." if shape is None else ", ".join("?" if dim is None else str(dim) for dim in shape)
    return f"{tensor['dtype'] or '?'}[{dims}]"


def _notes(tensor: Plain) -> str:
    return "; ".join(filter(None, [spell_values(tensor), "optional" if tensor.get("optional") else ""]))


def spell_values(tensor: Plain) -> str:
    """What the elements of an input or a feature may be; nothing if they may be any."""
    said = [_range(*tensor["range"])] if tensor.get("range") else []
    if columns := tensor.get("ranges"):
        said.append(_listed(list(_columns(columns))))
    if vocabulary := tensor.get("vocabulary"):
        keys = [repr(key) for key in vocabulary["keys"][:_MAX_NAMES]]
        hidden = vocabulary["size"] - len(keys)
        said.append(f"one of {', '.join(keys)}" + (f" and {hidden:,} more" if hidden else ""))
    return "; ".join(said)


def _columns(ranges: list[list[object]]) -> Iterator[str]:
    """Each column's range in words. Adjacent columns with the same range are grouped."""
    for ends, run in groupby(enumerate(ranges), key=lambda each: each[1]):
        first, *rest = (index for index, _ in run)
        if ends != [None, None]:
            yield f"{f'columns {first} to {rest[-1]}' if rest else f'column {first}'} {_range(*ends)}"


def _range(*ends: object) -> str:
    low, high = (f"{end:.9g}" if isinstance(end, float) else end for end in ends)
    if low is None or high is None:
        return f"up to {high}" if low is None else f"from {low} up"
    return f"from {low} to {high}"


def _features(name: str, features: Mapping[str, Plain], names_input: bool) -> Iterator[tuple[str, str, str]]:
    for key, feature in features.items():
        owner = f" of {name}" if names_input else ""
        presence, values = "required" if feature["required"] else "optional", spell_values(feature)
        yield f"feature '{key}'{owner}", spell_type(feature), f"{presence} ({values})" if values else presence


def _unproved(entry: Plain) -> str:
    place = "the model" if entry["node"] is None else f"'{entry['node']}'"
    return f"{place}: {spell_reason(entry)}"


def spell_reason(entry: Plain) -> str:
    return "; ".join(filter(None, [entry["reason"], entry.get("remedy")]))


def _shortened(lines: list[str], most: int = _MAX_ROWS) -> list[str]:
    hidden = len(lines) - most
    return lines if hidden <= 1 else [*lines[:most], f"and {hidden} more, which --format json lists"]

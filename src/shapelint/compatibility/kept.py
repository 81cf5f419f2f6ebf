"""The file in which a team keeps a model's contracts. Old ones must stay readable, so no key changes its meaning."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from shapelint.compatibility.interface import Interface, entries, member, read_interface, typed, within
from shapelint.errors import LoadError, NotAGraphError
from shapelint.formats.loader import naming

VERSION = 1
KEPT_ENDING = "contract.json"
"""How a kept contract's name must end for a search to find it."""

_COST_KEYS = ("parameters", "parameter_bytes", "multiply_adds")
"""Peak memory is left out: it is a long formula, and an estimate that the order of the nodes changes."""
_MAX_BYTES = 256 * 2**20
_HEAD_BYTES = 1024
_TRACE_NUMBER = re.compile(r"\b(__(?:inference|forward|backward)_\w*?|\w*?(?:body|cond|true|false))_\d+(?:_\d+)*\b")
"""TensorFlow numbers functions by a counter that runs through the whole exporting process."""
_DATA_SIZE = re.compile(r"(?<![\w/])_\d+\b")


class Version(NamedTuple):
    """All that two versions of a model are compared by."""

    contracts: Mapping[str, Interface]
    costs: Mapping[str, Mapping[str, int | str | None]]
    errors: Mapping[str, list[str]]
    """For each signature, the faults that every request meets."""
    oldest_release: str | None

    def only(self, signature: str) -> Version:
        return self._replace(contracts={key: each for key, each in self.contracts.items() if key == signature})


def keep(
    contracts: Mapping[str, Mapping[str, Any]],
    costs: Mapping[str, Mapping[str, Any]],
    errors: Mapping[str, list[str]],
    oldest_release: str | None,
) -> dict[str, Any]:
    """The document to keep, from plain contracts and costs. Exporting the same model again gives the same one."""
    return {
        "schema": VERSION,
        "contracts": {key: _stable(contracts[key]) for key in sorted(contracts)},
        "costs": {key: costs[key] for key in sorted(costs)},
        "errors": {key: list(map(_untraced, errors[key])) for key in sorted(errors) if errors[key]},
        "oldest_release": oldest_release,
    }


def _stable(contract: Mapping[str, Any]) -> dict[str, Any]:
    """``contract`` without the numbers that an unrelated edit, or none, would change."""
    numbers: dict[str, str] = {}

    def renumbered(text: Any) -> Any:
        if not isinstance(text, str):
            return text
        return _DATA_SIZE.sub(lambda match: numbers.setdefault(match[0], f"_{len(numbers) + 1}"), text)

    outputs = {
        name: {**output, "shape": output["shape"] and list(map(renumbered, output["shape"]))}
        for name, output in contract["outputs"].items()
    }
    unproved = [
        {
            **each,
            "function": each["function"] and _untraced(each["function"]),
            "reason": _untraced(renumbered(each["reason"])),
        }
        for each in contract["unproved"]
    ]
    return {**contract, "outputs": outputs, "unproved": unproved}


def _untraced(text: str) -> str:
    return _TRACE_NUMBER.sub(r"\1", text)


def is_kept(path: Path) -> bool:
    """Whether a file is a JSON object that begins as ours do, and as a TF.js model does not."""
    if not path.is_file():
        return False
    with naming(path), path.open("rb") as file:
        head = file.read(_HEAD_BYTES).replace(b"\0", b"")  # a shell on Windows redirects output as UTF-16
    return re.match(rb'[\x80-\xff]*\s*\{\s*"(?:schema|contracts|costs|errors|oldest_release)"', head) is not None


def read_kept(path: Path) -> Version:
    with naming(path):
        if path.stat().st_size > _MAX_BYTES:
            raise LoadError("it is too large to be a kept contract")
        try:
            document = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise LoadError(f"not valid JSON: {error}") from None
        return read_version(document)


def read_version(document: Any) -> Version:
    """A kept document, or a whole report in its plain form."""
    if not isinstance(document, dict) or type(schema := document.get("schema")) is not int:
        raise NotAGraphError("not a kept contract: it has no number under 'schema'")
    if schema != VERSION:
        raise LoadError(f"this contract has schema {schema}, and this shapelint reads schema {VERSION}")
    with within("not a valid contract"):
        return Version(
            member(document, "contracts", lambda table: entries(table, lambda _, plain: read_interface(plain))),
            member(document, "costs", lambda table: entries(table, _cost), {}),
            member(document, "errors", lambda table: entries(table, _messages), {}),
            member(document, "oldest_release", _release, None),
        )


def _cost(_: str, entry: Any) -> dict[str, int | str | None]:
    def amount(value: Any) -> int | str | None:
        return value if isinstance(value, str) else typed(value, int)

    return {key: member(entry, key, amount, None) for key in _COST_KEYS}


def _messages(_: str, entry: Any) -> list[str]:
    return [typed(message, str) for message in typed(entry, list)]


def _release(name: Any) -> str | None:
    if not re.fullmatch(r"\d{1,4}\.\d{1,4}", release := typed(name, str)):
        raise LoadError("expected a release such as 2.8")
    return release

"""The file in which a team keeps a model's inventory. Old ones must stay readable, so no key changes its meaning."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from shapelint.compatibility.inventory import VERSION, Inventory, read_inventory
from shapelint.diagnostics.plain import WRITER
from shapelint.diagnostics.wording import untraced
from shapelint.formats.json_document import MAX_BYTES, read_json
from shapelint.formats.loader import naming

KEPT_ENDING = "contract.json"
"""How a kept contract's name must end for a search to find it."""

_HEAD_BYTES = 1024
_DATA_SIZE = re.compile(r"(?<![\w/])_\d+\b")


def keep(format: str | None, meta_graphs: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The document to keep, from the plain form of each MetaGraph. Another export of the model gives the same one."""
    first, *others = map(_stable_meta_graph, meta_graphs)
    return {
        "schema": VERSION,
        "written_by": WRITER,
        "format": format,
        **first,
        **({"meta_graphs": others} if others else {}),
    }


def _stable_meta_graph(plain: Mapping[str, Any]) -> Mapping[str, Any]:
    if "contracts" not in plain:
        return plain
    return {
        **plain,
        "contracts": {key: _stable(contract) for key, contract in sorted(plain["contracts"].items())},
        "costs": dict(sorted(plain["costs"].items())),
        "errors": {key: list(map(untraced, errors)) for key, errors in sorted(plain["errors"].items()) if errors},
        "findings": [{**each, "message": untraced(each["message"])} for each in plain["findings"]],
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
            "function": each["function"] and untraced(each["function"]),
            "reason": untraced(renumbered(each["reason"])),
        }
        for each in contract["unproved"]
    ]
    return {**contract, "outputs": outputs, "unproved": unproved}


def is_kept(path: Path) -> bool:
    """Whether a file is a JSON object that has our keys, and not those of a TF.js model. It may be damaged."""
    if not path.is_file():
        return False
    with naming(path), path.open("rb") as file:
        start = file.read(_HEAD_BYTES)
        encoding = json.detect_encoding(start)
        head = start.decode(encoding, "ignore")
        # One that is named like a contract may have been pasted with a comment or a code fence before it.
        if not head.lstrip().startswith("{") and not path.name.endswith(KEPT_ENDING):
            return False
        content = (start + file.read(MAX_BYTES)).decode(encoding, "ignore")
    if re.match(r'[^{]*\{\s*"(?:schema|contracts|costs|errors|oldest_release)"', head):
        return True
    keys = set(re.findall(r'"(schema|contracts|signatures|modelTopology)"\s*:', content))
    return "schema" in keys and "modelTopology" not in keys and len(keys) > 1


def read_kept(path: Path) -> Inventory:
    document = read_document(path)
    with naming(path):
        return read_inventory(document)


def read_document(path: Path) -> Any:
    with naming(path):
        return read_json(path)

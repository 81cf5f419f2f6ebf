"""Parsing the JSON files that people write or edit: requests and kept contracts."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shapelint.errors import LoadError

MAX_BYTES = 256 * 2**20


def read_json(path: Path, convert: Callable[[dict[str, Any]], object] = lambda members: members) -> Any:
    """Each object is replaced by what ``convert`` makes of it. Raises `LoadError` or `OSError`."""
    with path.open("rb") as file:  # a pipe has no size to ask for
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise LoadError(f"it is too large: no more than {MAX_BYTES >> 20} MB of JSON are read")
    try:
        return json.loads(data, object_pairs_hook=lambda pairs: convert(_members(pairs)))
    except json.JSONDecodeError as error:
        raise LoadError(f"not valid JSON: {error}") from None
    except UnicodeDecodeError:
        raise LoadError("not valid JSON: it is not in UTF-8, UTF-16 or UTF-32") from None
    except RecursionError:
        raise LoadError("the JSON is nested too deeply") from None
    except ValueError:
        raise LoadError("the JSON holds a number that is too long to read") from None


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers disagree on which value of a repeated key counts, so we take neither."""
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise LoadError(f"an object has the key '{key}' more than once")
    return members

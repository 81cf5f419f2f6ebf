"""The weights manifest, and the small constants in the shards that it lists."""

from __future__ import annotations

import math
import os
import struct
from pathlib import Path
from typing import Any, NamedTuple

from shapelint.formats.paths import inside, is_lfs_pointer, is_stored_with
from shapelint.graph.model import FileProblem
from shapelint.proto.loose_json import JsonError
from shapelint.types import MAX_RANK, MAX_VALUE_SIZE
from shapelint.types.tensor import MAX_FLOATS

_CODES = {"float32": "f", "int32": "i", "bool": "?", "uint8": "B", "uint16": "H", "float16": "e", "complex64": "8s"}
_STORAGE = {
    "float32": ("float32", "float16", "uint8", "uint16"), "int32": ("int32", "uint8", "uint16"), "bool": ("bool",),
    "string": ("string",), "complex64": ("complex64",),
}  # fmt: skip
"""The dtypes of TF.js, and how each may be stored."""


class Weight(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    elements: tuple[Any, ...] | None = None


class _ManifestEntry(NamedTuple):
    name: str
    weight: Weight
    stored_as: str
    scale: float = 1
    offset: float = 0


def read_weights(manifest: Any, model_file: Path | None) -> tuple[dict[str, list[Weight]], list[FileProblem]]:
    """The weights that go by each name, and what was wrong with the shards."""
    weights: dict[str, list[Weight]] = {}
    problems: list[FileProblem] = []
    absent: list[str] = []
    for names, entries in _groups(manifest):
        found = [entry.weight for entry in entries]
        problems += _unreadable(entries)
        if model_file and (shards := _open_group(model_file, names, absent, problems)):
            try:
                found = shards.read_all(entries)
            except (EOFError, OSError) as error:
                what = f"shard '{names[0]}'" if len(names) == 1 else f"shards '{names[0]}' to '{names[-1]}'"
                if isinstance(error, OSError):
                    message = f"the weight {what} cannot be read: {str(error.strerror).lower()}"
                    problems.append(FileProblem("missing", names[0], message))
                else:
                    message = f"the {shards.size} bytes of the weight {what} end before weight '{error}' does"
                    problems.append(FileProblem("damaged", names[0], message))
        for entry, weight in zip(entries, found):
            weights.setdefault(entry.name, []).append(weight)
    if absent:
        others = f" and {len(absent) - 1} more are" if absent[1:] else " is"
        message = f"the weight shard '{absent[0]}'{others} missing, so shapes that depend on constants are unknown"
        problems.append(FileProblem("missing", absent[0], message))
    return weights, problems


def _unreadable(entries: list[_ManifestEntry]) -> list[FileProblem]:
    """TF.js decodes every weight when it loads the model, so one of a dtype that it lacks is enough to stop it."""
    for entry in entries:
        dtype = entry.weight.dtype
        if entry.stored_as not in _STORAGE.get(dtype, ()):
            what = dtype if entry.stored_as == dtype else f"{dtype} stored as {entry.stored_as}"
            return [FileProblem("damaged", entry.name, f"weight '{entry.name}' is {what}, which TF.js cannot read")]
    return []


def _groups(manifest: Any) -> list[tuple[list[str], list[_ManifestEntry]]]:
    try:
        groups = [(group["paths"], [_entry(weight) for weight in group["weights"]]) for group in manifest or ()]
        if all(isinstance(names, list) and all(isinstance(name, str) for name in names) for names, _ in groups):
            return groups
    except (AttributeError, KeyError, OverflowError, TypeError):
        pass
    raise JsonError("'weightsManifest' must list groups of 'paths' and 'weights', each with a name, shape and dtype")


def _entry(weight: Any) -> _ManifestEntry:
    name, shape, dtype = weight["name"], tuple(weight["shape"]), weight["dtype"]
    quantization = weight.get("quantization") or {}
    stored_as = quantization.get("dtype", dtype)
    is_shape = len(shape) <= MAX_RANK and all(type(size) is int and 0 <= size < 2**63 for size in shape)
    if not (is_shape and isinstance(name, str) and isinstance(dtype, str) and isinstance(stored_as, str)):
        raise TypeError
    scale, offset = 1.0 * quantization.get("scale", 1), 1.0 * quantization.get("min", 0)
    return _ManifestEntry(name, Weight(shape, dtype), stored_as, scale, offset)


def _open_group(model_file: Path, names: list[str], absent: list[str], problems: list[FileProblem]) -> _Shards | None:
    """A weight's offset depends on the size of every shard before it, so a group is of use only when whole."""
    paths = []
    for name in names:
        if not (path := inside(model_file.parent, name)) or not is_stored_with(model_file, path):
            message = f"the weight shard '{name}' lies outside the model's folder, so it was not read"
            problems.append(FileProblem("missing", name, message))
        elif not os.path.isfile(path) or is_lfs_pointer(path):
            absent.append(name)
        else:
            paths.append(path)
    return _Shards(paths) if names and len(paths) == len(names) else None


class _Shards:
    """A group's shards, read as one stream."""

    def __init__(self, paths: list[Path]) -> None:
        self._files = [(path, path.stat().st_size) for path in paths]
        self.size = sum(size for _, size in self._files)
        self._at = 0

    def read_all(self, entries: list[_ManifestEntry]) -> list[Weight]:
        """Raises `EOFError` with the name of the first weight that is cut short."""
        weights = []
        for entry in entries:
            count = math.prod(entry.weight.shape)
            is_known = entry.stored_as in _CODES or (entry.stored_as == "string" and count <= MAX_VALUE_SIZE)
            if not is_known:  # nor, then, is where the next one begins
                break
            if entry.stored_as == "string":
                self._skip_strings(count)
            elements = self._numbers(entry, count) if entry.stored_as in _CODES else None
            if self._at > self.size:
                raise EOFError(entry.name)
            weights.append(entry.weight._replace(elements=elements))
        return weights + [entry.weight for entry in entries[len(weights) :]]

    def _skip_strings(self, count: int) -> None:
        for _ in range(count):
            length = int.from_bytes(self._take(4), "little")
            self._at += length

    def _numbers(self, entry: _ManifestEntry, count: int) -> tuple[Any, ...] | None:
        code, dtype = _CODES[entry.stored_as], entry.weight.dtype
        size = count * struct.calcsize(f"<{code}")
        limit = {"int32": MAX_VALUE_SIZE, "bool": MAX_VALUE_SIZE, "float32": MAX_FLOATS}.get(dtype, -1)
        if count > limit or self._at + size > self.size or entry.stored_as == "complex64":
            self._at += size
            return None
        stored = struct.unpack(f"<{count}{code}", self._take(size))
        if entry.stored_as == dtype or (entry.stored_as, dtype) == ("float16", "float32"):
            return stored
        restored = tuple(number * entry.scale + entry.offset for number in stored)
        if not all(abs(number) < 2**31 for number in restored):
            return None
        return restored if dtype == "float32" else tuple(math.floor(number + 0.5) for number in restored)

    def _take(self, size: int) -> bytes:
        start, self._at = self._at, self._at + size
        taken = b""
        for path, length in self._files:
            if start < length and len(taken) < size:
                with path.open("rb") as file:
                    file.seek(start)
                    taken += file.read(size - len(taken))
            start = max(start - length, 0)
        return taken

"""Types and places as the plain data that JSON can hold."""

from __future__ import annotations

import base64
from typing import Any

from shapelint.graph import Position, SourceLine
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, TensorType
from shapelint.version import __version__

SCHEMA = 1
"""The version of the JSON output."""
WRITER = f"shapelint {__version__}"
"""What a stored document says that it was written by."""


def plain_dim(dim: Dim) -> int | str | None:
    return dim if isinstance(dim, int) else None if dim is UNKNOWN else str(dim)


def plain_type(tensor: TensorType) -> dict[str, Any]:
    dtype, shape, handle = tensor.dtype, tensor.shape, tensor.handle
    entry: dict[str, Any] = {
        "dtype": dtype and dtype.name,
        "shape": None if shape is UNKNOWN_SHAPE else list(map(plain_dim, shape)),
    }
    if handle and handle.parts and dtype and dtype.kind == "handle":
        entry["handle"] = list(map(plain_type, handle.parts))
    if tensor.dead:
        entry["dead"] = True
    return entry


def plain_key(key: bytes | int) -> str | int | dict[str, str]:
    """Bytes that are no text are written as TF Serving writes them."""
    try:
        return key.decode() if isinstance(key, bytes) else key
    except UnicodeDecodeError as error:
        return {"b64": base64.b64encode(error.object).decode()}


def plain_place(
    node: str | None, function: str | None, op: str | None, position: Position | None, source: SourceLine | None
) -> dict[str, Any]:
    return {
        "node": node,
        "function": function,
        "op": op,
        "position": position._asdict() if position else None,
        "source": str(source) if source else None,
    }

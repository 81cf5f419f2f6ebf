"""Messages as JavaScript libraries write them in JSON, translated into the binary encoding.

Beyond protobuf's own JSON mapping, bytes may be an array of numbers, and keys that name no field are passed over.
"""

from __future__ import annotations

import base64
import re
from functools import cache
from typing import Any

from shapelint.proto.layout import Field, MessageLayout
from shapelint.proto.literals import encode_word
from shapelint.proto.wire import delimited

_MAX_DEPTH = 64


class JsonError(ValueError):
    """A value that does not fit its field."""


def encode_json(value: Any, layout: MessageLayout, depth: int = 0) -> bytes:
    if not isinstance(value, dict):
        raise JsonError(f"a {layout.name} must be an object, not {_shown(value)}")
    if depth > _MAX_DEPTH:
        raise JsonError(f"objects are nested more than {_MAX_DEPTH} deep, which is the limit")
    known, parts = _by_key(layout), []
    for key, item in value.items():
        if item is None or not (field := known.get(key)):
            continue
        if not field.repeated:
            parts.append(_encode_field(item, field, depth))
            continue
        if isinstance(item, dict) and field.type == "message" and field.message.is_map_entry:
            item = [{"key": name, "value": entry} for name, entry in item.items()]
        if not isinstance(item, list):
            raise JsonError(f"'{key}' must be an array, not {_shown(item)}")
        parts += [_encode_field(element, field, depth) for element in item]
    return b"".join(parts)


@cache
def _by_key(layout: MessageLayout) -> dict[str, Field]:
    fields = layout.by_name.values()
    camel_case = {re.sub("_(.)", lambda match: match[1].upper(), field.name): field for field in fields}
    return camel_case | {field.name: field for field in fields}


def _encode_field(value: Any, field: Field, depth: int) -> bytes:
    if field.type == "message":
        return delimited(field.tag, encode_json(value, field.message, depth + 1))
    try:
        if field.type == "string":
            return delimited(field.tag, str.encode(value))
        if field.type == "bytes":
            if isinstance(value, list):
                return delimited(field.tag, _byte_array(value, field))
            return delimited(field.tag, base64.urlsafe_b64decode(value + "=="))  # the writer may omit the padding
        if isinstance(value, str | int | float):
            is_whole = isinstance(value, float) and value.is_integer()
            return encode_word(field, str(int(value) if is_whole else value).encode())
    except (TypeError, ValueError):
        pass
    raise JsonError(f"{_shown(value)} is not a value for '{field.name}'")


def _byte_array(items: list[Any], field: Field) -> bytes:
    for item in items:
        if item not in range(256):
            raise JsonError(f"the array for '{field.name}' holds {_shown(item)}, which is not a byte")
    return bytes(map(int, items))


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return "an array"
    if isinstance(value, dict):
        return "an object"
    return repr(value)[:40]

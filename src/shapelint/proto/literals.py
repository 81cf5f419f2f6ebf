"""The numbers, names and strings of the text format. What is malformed raises `ValueError`."""

from __future__ import annotations

import math
import re
import struct
from functools import lru_cache

from shapelint.proto import wire
from shapelint.proto.layout import Field

_BOOLEANS = {"true": 1, "True": 1, "t": 1, "false": 0, "False": 0, "f": 0}
_RANGES = {
    "bool": range(2), "enum": range(-(2**31), 2**31), "int32": range(-(2**31), 2**31), "int64": range(-(2**63), 2**63),
    "uint32": range(2**32), "uint64": range(2**64), "fixed32": range(2**32), "fixed64": range(2**64),
}  # fmt: skip
_ESCAPE = rb"""(?sx) \\ (?:
    ([0-7]{1,3}) | [xX]([0-9a-fA-F]{1,2})
    | (u[dD][89abAB][0-9a-fA-F]{2} \\u[0-9a-fA-F]{4} | u[0-9a-fA-F]{4} | U[0-9a-fA-F]{8}) | (.)
)"""
_LETTERS = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?"))


@lru_cache(maxsize=1024)
def encode_word(field: Field, word: bytes) -> bytes:
    """The field, with its tag, whose value is the number or name ``word``."""
    text, names = word.decode(), _named_values(field)
    if "_" in text and text not in names:
        raise ValueError(text)  # Python's int() and float() would accept 1_000
    if field.type in ("float", "double"):
        return field.tag + _pack_float(text, "<f" if field.type == "float" else "<d")
    number = names[text] if text in names else _integer(text)
    if number not in _RANGES.get(field.type, ()):
        raise ValueError(text)
    if field.wire_type == wire.VARINT:
        return field.tag + wire.varint(number)
    return field.tag + number.to_bytes(4 if field.wire_type == wire.FIXED32 else 8, "little")


def _named_values(field: Field) -> dict[str, int]:
    if field.type == "enum":
        return field.choices
    return _BOOLEANS if field.type == "bool" else {}


def _integer(text: str) -> int:
    digits = text.lstrip("-").lower()
    if digits.startswith("0x"):
        return int(text, 16)
    return int(text, 8 if digits.startswith("0") else 10)


def _pack_float(text: str, code: str) -> bytes:
    text = text.lower()
    number = float(text if text.endswith("inf") else text.removesuffix("f"))
    try:
        return struct.pack(code, number)
    except OverflowError:
        return struct.pack(code, math.copysign(math.inf, number))


def unescape(quoted: bytes) -> bytes:
    """The bytes that the text between a string's quotes stands for."""
    if b"\\" not in quoted:
        return quoted
    if not re.search(rb"""\\[^0-3nrt"'\\]""", quoted):  # the escapes that protobuf writes mean the same in Python
        return quoted.decode("unicode_escape").encode("latin-1")
    return re.sub(_ESCAPE, _unescape_one, quoted)


def _unescape_one(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, code_points, letter = match.groups()
    if octal or hexadecimal:
        return bytes([int(octal, 8) & 0xFF if octal else int(hexadecimal, 16)])
    if code_points:
        characters = match[0].decode("unicode_escape")
        # A round trip through UTF-16 joins a pair of surrogates into one character.
        joined = characters.encode("utf-16", "surrogatepass").decode("utf-16")
        return joined.encode()
    if letter[0] not in _LETTERS:
        raise ValueError(letter)
    return bytes([_LETTERS[letter[0]]])

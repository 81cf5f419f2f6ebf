"""Shapes as people type them."""

from __future__ import annotations

import re
from itertools import pairwise

from shapelint.api.tensor_names import to_shape
from shapelint.errors import UsageError

Sizes = tuple[int | str | None, ...]

_OPEN_SIZES = ("?", "None", "none", "null", "-1")
_BRACKETS = ("[]", "()")
_TIMES = r"\s*[x\N{MULTIPLICATION SIGN}]\s*"


def parse_input(text: str) -> tuple[str, Sizes]:
    """``NAME=SHAPE``, as ``--input`` takes it."""
    name, _, shape = text.rpartition("=")
    if not name.strip():
        raise UsageError(f"expected NAME=SHAPE, as in image=1,224,224,3, but got '{text}'")
    return named_shape(name.strip(), shape)


def named_shape(name: str, text: str) -> tuple[str, Sizes]:
    """A name and its shape. Each rank may have a ``*``, so wildcards get distinct names such as ``**`` and ``***``."""
    sizes = parse_shape(text)
    return "*" * (len(sizes) + 1) if name == "*" else name, sizes


def parse_shape(text: str) -> Sizes:
    """``1,224,3``, ``[1, 224, 3]``, ``(1, 224, 3)`` or ``1x224x3``. A size is a number, a name, or left open."""
    body = text.strip()
    if not body:
        raise UsageError("the shape is missing; a scalar's is []")
    if body[0] + body[-1] in _BRACKETS:
        body = body[1:-1].strip()
    sizes = tuple(_size(word.strip(), text) for word in _words(body))
    to_shape(sizes)  # refuses what cannot be a size
    return sizes


def _words(body: str) -> list[str]:
    if "," in body:
        return body.removesuffix(",").split(",")
    words = re.split(_TIMES, body)
    if not all(words) or (body.isidentifier() and not any(map(_is_number, words)) and max(map(len, words)) > 1):
        return body.split()  # one name, such as max_length
    for a, b in pairwise(words):
        if not (_is_number(a) or _is_number(b) or len(a) == len(b) == 1) and f"{a}x{b}" in body:
            raise UsageError(f"'{a}x{b}' may be one size or two: separate the sizes with commas")
    return words if len(words) > 1 else body.split()


def _is_number(word: str) -> bool:
    return word in _OPEN_SIZES or word.isdecimal()


def _size(word: str, text: str) -> int | str | None:
    if word in _OPEN_SIZES:
        return None
    if word.isdecimal() and len(word) < 30:
        return int(word)
    if not word.isidentifier():
        raise UsageError(f"'{word}' in the shape '{text}' is not a size: use a number, a name, or ? to leave it open")
    return word

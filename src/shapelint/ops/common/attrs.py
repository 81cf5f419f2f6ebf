"""Attrs that a kernel holds to more than the op's declaration does."""

from collections.abc import Sequence
from typing import Any

from google.protobuf.message import DecodeError

from shapelint.diagnostics import Code
from shapelint.proto import Message, message_class
from shapelint.refiner import InferenceContext


def attr_choice(c: InferenceContext, name: str, choices: Sequence[object], *, any_case: bool = False) -> Any:
    """An attr whose kernel, unlike its declaration, allows only ``choices``."""
    value = c.attr(name).lower() if any_case else c.attr(name)
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        c.fail("attr '{}' must be one of {}, but is {!r}", name, listed, c.attr(name), code=Code.INVALID_ATTR)
    return value


def attr_between(c: InferenceContext, name: str, low: float, high: float) -> None:
    if not low <= c.attr(name) <= high:
        c.fail("attr '{}' must be from {} to {}, but is {}", name, low, high, c.attr(name), code=Code.INVALID_ATTR)


def decoded_attr(c: InferenceContext, name: str, message: str) -> Message:
    try:
        return message_class(message).FromString(c.attr(name).encode(errors="surrogateescape"))
    except DecodeError:
        c.fail("attr '{}' cannot be decoded", name, code=Code.INVALID_ATTR)

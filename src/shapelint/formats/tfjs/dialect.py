"""Where the TF.js converter's graphs depart from TensorFlow's."""

from __future__ import annotations

from shapelint.proto import Message
from shapelint.proto.text import parse_text


def own_ops() -> Message:
    return parse_text("", "OpList")


def translate(node: Message) -> None:
    pass

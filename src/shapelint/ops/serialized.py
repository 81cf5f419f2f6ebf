"""Attrs that hold a serialized message."""

from google.protobuf.message import DecodeError

from shapelint.diagnostics import Code
from shapelint.proto import Message, message_class
from shapelint.refiner import InferenceContext


def decoded_attr(c: InferenceContext, name: str, message: str) -> Message:
    try:
        return message_class(message).FromString(c.attr(name).encode(errors="surrogateescape"))
    except DecodeError:
        c.fail("attr '{}' cannot be decoded", name, code=Code.INVALID_ATTR)

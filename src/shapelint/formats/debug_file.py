"""The stack traces that ``export_meta_graph(save_debug_info=True)`` writes beside a MetaGraph."""

from __future__ import annotations

import os
from contextlib import suppress

from google.protobuf.message import DecodeError

from shapelint.formats.paths import inside
from shapelint.graph import Model
from shapelint.proto import Message, message_class


def attach_debug_file(model: Model) -> None:
    """``model.debug`` belongs to ``model.meta``. Other tools use that suffix too, so other content is passed over."""
    if model.path is None or model.format != "meta_graph":
        return
    stem = os.path.splitext(model.path.name.removesuffix(".gz"))[0]
    path = inside(model.path.parent, f"{stem}.debug")
    if path is None or not os.path.isfile(path):
        return
    with suppress(OSError, ValueError):
        info = _parse(path.read_bytes())
        if info.files:
            model.graph.encoded_debug_info = info.SerializeToString()


def _parse(data: bytes) -> Message:
    """The file is text if the MetaGraph was exported as text."""
    from shapelint.proto.text import parse_text

    with suppress(DecodeError, UnicodeDecodeError):
        info = message_class("GraphDebugInfo").FromString(data)
        if info.files:
            return info
    return parse_text(data.decode(), "GraphDebugInfo")

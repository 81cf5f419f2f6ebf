"""Which Unicode encoding a file in the text format is in."""

from __future__ import annotations

import re

from shapelint.proto.wire import Buffer


def text_encoding(data: Buffer) -> str:
    """The encoding of ``data`` if it is text. Binary data, which may have zeros where UTF-16 does, passes for UTF-8."""
    head = data[:32]
    if head[:1].isascii() and 0 not in head[:2]:  # nearly every file, which then need not wait for the import
        return "utf-8"
    import json

    encoding = json.detect_encoding(head)
    is_unmarked = encoding.endswith(("-le", "-be"))
    return "utf-8" if is_unmarked and not re.match(r"[\t-~]{8}", head.decode(encoding, "replace")) else encoding

"""Decoding many nodes in one call of protobuf's, which takes half as long as one call for each.

Messages that are joined end to end parse as one, in which each repeated field has the elements of all. So the nodes are
joined and read as a ``NodeColumns``, whose fields are all repeated. A separator after each node adds a mark to every
column, which tells where that node's elements end.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from google.protobuf.message import DecodeError

from shapelint.proto import message_class

_MARK = os.urandom(8).hex()
"""It is random, as the boundary in a multipart mail is, so that no file holds it."""
_BYTES_MARK = _MARK.encode()
_Element = TypeVar("_Element")


class Columns(NamedTuple):
    """Each field of some nodes, with one item for each node."""

    names: list[str]
    ops: list[str]
    inputs: list[tuple[str, ...]]
    devices: list[str]
    encoded_attrs: list[tuple[bytes, ...]]
    encoded_origins: list[bytes]


def read_columns(nodes: Sequence[bytes]) -> Columns:
    """The fields of encoded NodeDefs."""
    count = len(nodes)
    view = message_class("NodeColumns").FromString(_separator().join([*nodes, b""]))
    inputs = view.input[:]
    if inputs.count(_MARK) != count:
        raise DecodeError("a field runs past the end of its node")
    return Columns(
        _singular(view.name, count, _MARK, ""),
        _singular(view.op, count, _MARK, ""),
        _repeated(inputs, count, _MARK),
        _singular(view.device, count, _MARK, ""),
        _repeated(view.attr[:], count, _BYTES_MARK),
        _singular(view.experimental_debug_info, count, _BYTES_MARK, b""),
    )


@cache
def _separator() -> bytes:
    """The mark of the inputs comes first, so a field that runs past the end of its node is sure to swallow it."""
    columns = message_class("NodeColumns")
    texts = dict.fromkeys(["name", "op", "device"], (_MARK,))
    others = columns(**texts, attr=[_BYTES_MARK], experimental_debug_info=[_BYTES_MARK])
    return bytes(columns(input=[_MARK]).SerializeToString() + others.SerializeToString())


def _repeated(column: Sequence[_Element], count: int, mark: _Element) -> list[tuple[_Element, ...]]:
    """Each node's elements: all that come before the next mark."""
    elements = tuple(column)
    groups, start = [], 0
    for _ in range(count):
        stop = elements.index(mark, start)
        groups.append(elements[start:stop])
        start = stop + 1
    return groups


def _singular(column: Sequence[_Element], count: int, mark: _Element, default: _Element) -> list[_Element]:
    """Each node's value. As protobuf has it, of several the last counts."""
    if len(column) == count:  # no node has the field
        return [default] * count
    if len(column) == 2 * count and mark not in (values := list(column[::2])):  # each has it once
        return values
    return [values[-1] if values else default for values in _repeated(column[:], count, mark)]

"""Decoding many nodes in one call of protobuf's, which takes half as long as one call for each.

Messages that are joined end to end parse as one, in which each repeated field has the elements of all. So the nodes are
joined and read as a ``NodeColumns``, whose fields are all repeated. A separator after each node adds a mark to every
column, which tells where that node's elements end.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import Any, AnyStr, NamedTuple

from google.protobuf.message import DecodeError

from shapelint.proto import message_class

_MARK = os.urandom(8).hex()
"""It is random, as the boundary in a multipart mail is, so that no file holds it."""
_BYTES_MARK = _MARK.encode()


class Columns(NamedTuple):
    """Each field of some nodes, with one item for each node."""

    names: Iterable[str]
    ops: Iterable[str]
    inputs: Iterable[tuple[str, ...]]
    devices: Iterable[str]
    encoded_attrs: Iterable[tuple[bytes, ...]]
    encoded_origins: Iterable[bytes]


def read_columns(nodes: Sequence[bytes], shared: Callable[[Any, Any], Any]) -> Columns:
    """The fields of encoded NodeDefs. With a dict's ``setdefault`` as ``shared``, equal values become one object."""
    count = len(nodes)
    view = message_class("NodeColumns").FromString(_separator().join([*nodes, b""]))
    names, inputs = view.name[:], view.input[:]
    if names.count(_MARK) != count:
        raise DecodeError("a field runs past the end of its node")
    names, ops = _singular(names, count, _MARK), _singular(view.op[:], count, _MARK)
    attrs = _repeated(view.attr[:], count, _BYTES_MARK)
    return Columns(
        map(shared, names, names),
        map(shared, ops, ops),
        _repeated(map(shared, inputs, inputs), count, _MARK),
        _optional(view.device, count, _MARK),
        map(shared, attrs, attrs),
        _optional(view.experimental_debug_info, count, _BYTES_MARK),
    )


@cache
def _separator() -> bytes:
    texts = dict.fromkeys(["name", "op", "input", "device"], (_MARK,))
    marks = message_class("NodeColumns")(**texts, attr=[_BYTES_MARK], experimental_debug_info=[_BYTES_MARK])
    return bytes(marks.SerializeToString())


def _repeated(column: Iterable[AnyStr], count: int, mark: AnyStr) -> list[tuple[AnyStr, ...]]:
    """Each node's elements: all that come before the next mark."""
    elements = tuple(column)
    groups, start = [], 0
    for _ in range(count):
        stop = elements.index(mark, start)
        groups.append(elements[start:stop])
        start = stop + 1
    return groups


def _singular(column: list[AnyStr], count: int, mark: AnyStr) -> list[AnyStr]:
    """Each node's value. As protobuf has it, an absent field is empty, and of several the last counts."""
    if column[1::2] == [mark] * count:  # each node has the field once
        return column[::2]
    return [values[-1] if values else mark[:0] for values in _repeated(column, count, mark)]


def _optional(column: Sequence[AnyStr], count: int, mark: AnyStr) -> Iterable[AnyStr]:
    """Like `_singular`, for a field that most graphs leave out."""
    return repeat(mark[:0]) if len(column) == count else _singular(list(column[:]), count, mark)

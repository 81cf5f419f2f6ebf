"""Putting a checkpoint's values into a graph, each once.

Functions cannot share a constant, and Keras 2 exports several that read each weight. So a value that more than one body
reads goes into a function of its own, its *holder*. They call that, and TensorFlow inlines the calls before a run.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import count

from shapelint.checks.recorded import RECORD
from shapelint.errors import UsageError
from shapelint.formats.archive import MAX_MESSAGE_BYTES
from shapelint.formats.checkpoint_values import CheckpointValues
from shapelint.graph import Function, Node
from shapelint.proto import message_class, wire
from shapelint.proto.layout import layout_of
from shapelint.rewriting.edition import Edition
from shapelint.rewriting.shapes import write_shape

_MIN_SHARED_BYTES = 512
"""A smaller value takes less room in each body than its holder and the calls would."""


class Weights:
    def __init__(self, edition: Edition, values: CheckpointValues, keys: Iterable[str], taken: Container[str]) -> None:
        """``keys`` has the key of each constant that is to be filled, and ``taken`` the names of the functions."""
        self._edition = edition
        self._values = values
        uses = Counter(keys)
        shared = sorted(key for key in uses if uses[key] > 1 and values.size(key) >= _MIN_SHARED_BYTES)
        names = (f"frozen_weight_{number}" for number in count())
        self._holders = dict(zip(shared, (name for name in names if name not in taken)))
        self._require_room(sum(values.size(key) * (1 if key in self._holders else uses[key]) for key in uses))

    def _require_room(self, added: int) -> None:
        if (size := self._edition.archive.size(self._edition.edits) + added) > MAX_MESSAGE_BYTES:
            raise UsageError(
                f"the frozen graph would have about {size} bytes, and TensorFlow reads none of 2 GB or more"
            )

    def fill(self, nodes: list[Node], keys: Mapping[str, str]) -> list[Node]:
        """A body's nodes with their values. ``keys`` has the key of each constant that lacks one."""
        return [self._filled(node, keys[node.name]) if node.name in keys else node for node in nodes]

    def holders(self) -> Iterator[Function]:
        for key, name in self._holders.items():
            dtype, header = self._dtype(key), message_class("FunctionDef")(ret={"weight": "value:output:0"})
            header.signature.name = name
            header.signature.output_arg.add(name="weight", type=dtype)
            empty = message_class("NodeDef")(name="value", op="Const", attr={"dtype": {"type": dtype}})
            yield self._edition.function(header, [self._constant(empty.SerializeToString(), key)])

    def _filled(self, node: Node, key: str) -> Node:
        return self._call(node, key) if key in self._holders else self._constant(self._edition.archive.node(node), key)

    def _call(self, constant: Node, key: str) -> Node:
        """Both ops name their result ``output``, so the readers stay as they are."""
        call = self._edition.message(constant)
        call.op = "PartitionedCall"
        del call.attr["dtype"]
        call.attr["f"].func.name = self._holders[key]
        call.attr["Tin"].list.SetInParent()
        call.attr["Tout"].list.type.append(self._dtype(key))
        write_shape(call.attr[RECORD].list.shape.add(), self._values.tensors[key].shape)  # TensorFlow infers none
        return self._edition.node(call)

    def _constant(self, node: bytes, key: str) -> Node:
        """The elements are appended to the encoding, since a message would copy them twice more."""
        entry = message_class("AttrEntry")(key="value")
        entry.value.tensor.dtype = self._dtype(key)
        write_shape(entry.value.tensor.tensor_shape, self._values.tensors[key].shape)
        content = self._values.read(key)
        if isinstance(content, list):
            entry.value.tensor.string_val.extend(content)
            content = b""
        head = _opening("TensorProto", "tensor_content", entry.value.tensor.SerializeToString(), b"", len(content))
        head = _opening("AttrValue", "tensor", b"", head, len(content))
        head = _opening("AttrEntry", "value", type(entry)(key=entry.key).SerializeToString(), head, len(content))
        head = _opening("NodeDef", "attr", node, head, len(content))
        return self._edition.archive.add_node(head + content)

    def _dtype(self, key: str) -> int:
        dtype = self._values.tensors[key].dtype
        assert dtype is not None
        return dtype.number


def _opening(kind: str, field: str, before: bytes, start: bytes, rest: int) -> bytes:
    """A message whose last field begins with ``start``, but for the ``rest`` bytes that are still to follow."""
    return before + layout_of(kind)[field].tag + wire.varint(len(start) + rest) + start

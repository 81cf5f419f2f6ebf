"""The elements that a model's small variables have in its checkpoint."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shapelint.checks.checkpoint import locate_checkpoint
from shapelint.checks.finding import CheckContext
from shapelint.checks.restores import Restore, restores
from shapelint.errors import LoadError
from shapelint.formats.checkpoint_values import CheckpointValues
from shapelint.graph import Constant
from shapelint.proto import message_class
from shapelint.types import Value

_MAX_BYTES = 1 << 18
"""Room for any layer's scales or biases. Its kernel is seldom worth the time that it takes to read."""


def leading_elements(context: CheckContext, count: int) -> Iterator[tuple[str, Value]]:
    """Up to ``count`` of the first elements of each top-level variable. One that cannot be read is left out."""
    if (location := locate_checkpoint(context)) is None:
        return
    try:
        values = CheckpointValues(Path(*location), None if context.options.checkpoint else context.model.path)
    except LoadError:
        return  # the check of the checkpoint says why
    for restore in restores(context):
        with suppress(LoadError):
            if restore.function is None and (elements := _elements(values, restore, count)):
                yield restore.node.name, elements


def _elements(values: CheckpointValues, restore: Restore, count: int) -> Value | None:
    stored, dtype = values.tensors.get(restore.key), restore.dtype
    if stored is None or dtype is None or stored.dtype is not dtype or restore.extents or dtype.bits < 8:
        return None
    if not values.is_readable(restore.key) or values.size(restore.key) > _MAX_BYTES:
        return None
    content, width = values.read(restore.key), dtype.bits // 8
    assert not isinstance(content, list)
    tensor = message_class("TensorProto")(dtype=dtype.number, tensor_content=bytes(content[: count * width]))
    tensor.tensor_shape.dim.add(size=len(tensor.tensor_content) // width)
    return Constant(tensor).elements(count)

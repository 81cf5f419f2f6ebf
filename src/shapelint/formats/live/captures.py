"""Nodes that stand for what a function captured. They have its type, and of its content only what is small."""

from __future__ import annotations

import gc
from typing import Any

import tensorflow as tf
from tensorflow.python.ops.handle_data_util import get_resource_handle_data
from tensorflow.python.ops.lookup_ops import InitializableLookupTableBase
from tensorflow.python.trackable.resource import CapturableResource

from shapelint.graph.constant import ELIDED
from shapelint.types import MAX_VALUE_SIZE

_NodeDef = tf.compat.v1.NodeDef
_MAX_INDICES = 1 << 20
"""Integers are kept up to this many, as in a file, so that their range can be read."""


def stand_in(name: str, placeholder: Any, value: Any) -> Any:
    """The node for a placeholder that is bound to ``value``, which is ``None`` if it is known only at the call."""
    node = _NodeDef(name=name)
    if held := variable_type(placeholder):
        node.op = "VarHandleOp"
        node.attr["dtype"].type = held.dtype
        node.attr["shape"].shape.CopyFrom(held.shape)
        node.attr["shared_name"].s = name.encode()
    elif isinstance(value, tf.__internal__.EagerTensor) and value.dtype not in (tf.resource, tf.variant):
        node.op = "Const"
        node.attr["dtype"].type = value.dtype.as_datatype_enum
        _describe(value, node.attr["value"].tensor)
    else:
        node.op = "_Arg"
        node.attr["T"].type = placeholder.dtype.as_datatype_enum
        node.attr["index"].i = 0
        node.attr["_output_shapes"].list.shape.append(placeholder.shape.as_proto())
    return node


def variable_type(placeholder: Any) -> Any:
    """The dtype and the shape of the variable that a placeholder is the handle of, if it is one."""
    if placeholder.dtype != tf.resource:
        return None
    held = get_resource_handle_data(placeholder).shape_and_type
    return held[0] if len(held) == 1 else None


def _describe(value: Any, proto: Any) -> None:
    may_be_indices = value.dtype in (tf.int32, tf.int64)
    if value.shape.num_elements() <= (_MAX_INDICES if may_be_indices else MAX_VALUE_SIZE):
        proto.CopyFrom(tf.make_tensor_proto(value.numpy(), value.dtype, value.shape))
    else:
        proto.dtype = value.dtype.as_datatype_enum
        proto.tensor_shape.CopyFrom(value.shape.as_proto())
        proto.version_number = ELIDED


def resource_owners() -> dict[int, Any]:
    """Every table and the like in this process, by the ``id`` of its handle, which knows nothing of what it holds."""
    owners = [each for each in gc.get_objects() if CapturableResource in type(each).__mro__]
    return {id(vars(owner).get("_resource_handle_value")): owner for owner in owners}


def creator_of(owner: Any) -> Any:
    """A concrete function that makes a resource like ``owner``'s, as saving it would trace. It is never run."""
    return tf.function(lambda: owner._create_resource(), autograph=False).get_concrete_function()


def initializer_of(owner: Any) -> Any:
    """A concrete function that fills a table as it is filled now, if it is one that never changes. It is never run."""
    if not isinstance(owner, InitializableLookupTableBase):
        return None
    handle = owner.resource_handle
    try:
        keys, values = tf.raw_ops.LookupTableExportV2(
            table_handle=handle, Tkeys=owner.key_dtype, Tvalues=owner.value_dtype
        )
    except tf.errors.OpError:  # it is not filled yet
        return None

    def fill() -> None:
        tf.raw_ops.LookupTableImportV2(table_handle=handle, keys=keys, values=values)

    return tf.function(fill, autograph=False).get_concrete_function()

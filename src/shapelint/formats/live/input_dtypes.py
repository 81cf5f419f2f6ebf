"""What tells the dtypes of a subclassed Keras 3 model's inputs, which Keras does not keep with their shapes."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any

import tensorflow as tf
from tensorflow.python.util import nest

_MOVES = frozenset([
    "ConcatV2", "EnsureShape", "ExpandDims", "GatherV2", "Identity", "Pack", "Pad", "Reshape", "ReverseV2", "Slice",
    "Split", "SplitV", "Squeeze", "StopGradient", "StridedSlice", "Tile", "Transpose", "Unpack",
])  # fmt: skip
"""Ops that pass elements on unchanged."""
_INDIFFERENT = frozenset(["Equal", "NotEqual", "OnesLike", "Rank", "Shape", "Size", "ZerosLike"])
"""Ops that suit ids as well as floats: they make masks and sizes."""
_CALLS = ("PartitionedCall", "StatefulPartitionedCall")


def recorded_dtypes(model: Any) -> dict[tuple[object, ...], str]:
    """The dtypes of the first call on symbolic tensors, by the path of each in the arguments of ``call``."""
    if not model._inbound_nodes:
        return {}
    call = model._inbound_nodes[0].arguments
    arguments = dict(zip(inspect.signature(model.call).parameters, call.args)) | call.kwargs
    leaves = nest.flatten_with_tuple_paths(arguments)
    return {path: str(leaf.dtype) for path, leaf in leaves if hasattr(leaf, "_keras_history")}


def dtype_of_ids(tensor: Any) -> str | None:
    """The integer dtype that a traced float input is cast to, if its elements serve for nothing else.

    An embedding casts whatever it gets, so it traces on floats too.
    """
    casts = set()
    for op in _final_uses(tensor) if tensor.dtype.is_floating else ():
        if op.type == "Cast" and op.outputs[0].dtype.is_integer:
            casts.add(op.outputs[0].dtype)
        elif op.type not in _INDIFFERENT and not (op.type == "Cast" and op.outputs[0].dtype == tf.bool):
            return None
    return None if not casts else "int64" if tf.int64 in casts else "int32"


def _final_uses(tensor: Any) -> Iterator[Any]:
    """The nodes that take the elements of ``tensor``, past those that only move them or hand them to a function."""
    pending, seen = [tensor], set()
    while pending:
        tensor = pending.pop()
        if tensor.ref() in seen:
            continue
        seen.add(tensor.ref())
        if any(tensor is result for result in tensor.graph.outputs):
            yield tensor.op
        for op in tensor.consumers():
            if op.type in _MOVES:
                pending += op.outputs
            elif op.type in _CALLS and (body := _body_of(op)):
                pending += [parameter for parameter, given in zip(body.inputs, op.inputs) if given is tensor]
            else:
                yield op


def _body_of(call: Any) -> Any:
    function = call.graph._get_function(call.get_attr("f").name)
    return function and function.graph

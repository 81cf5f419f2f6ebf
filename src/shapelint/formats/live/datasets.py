"""A ``tf.data`` pipeline, as a graph that gives its next element."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from shapelint.errors import UsageError
from shapelint.formats.live.assembler import Assembler
from shapelint.formats.weights import without_weights
from shapelint.graph.signatures import DEFAULT

_IGNORE_EXTERNAL_STATE = 1


def add_dataset(assembler: Assembler, dataset: Any) -> None:
    graph_def = tf.compat.v1.GraphDef.FromString(without_weights(_serialized(dataset), "GraphDef"))
    assembler.add_graph_def(graph_def)
    (pipeline,) = (node.input[0] for node in graph_def.node if node.op == "_Retval")

    def next_element(variant: Any) -> Any:
        return next(iter(tf.data.experimental.from_variant(variant, dataset.element_spec)))

    function = tf.function(next_element, autograph=False).get_concrete_function(tf.TensorSpec([], tf.variant))
    assembler.add_signature(DEFAULT, function, arguments={"variant": pipeline})


def _serialized(dataset: Any) -> bytes:
    """The ops that made a dataset ran eagerly and are gone, but the runtime can write them again. None is run."""
    variant = tf.data.experimental.to_variant(dataset)
    if not isinstance(variant, tf.__internal__.EagerTensor):
        raise UsageError("the dataset is part of a graph: pass that tf.Graph or tf.function")
    try:
        # The devices stay as they are: TensorFlow's way of stripping them leaves a tf.py_function an invalid one.
        encoded = tf.raw_ops.DatasetToGraphV2(input_dataset=variant, external_state_policy=_IGNORE_EXTERNAL_STATE)
    except tf.errors.OpError as error:
        reason = error.message.splitlines()[0]
        raise UsageError(
            f"TensorFlow cannot give the dataset's graph ({reason}): pass a tf.function that builds the dataset"
        ) from error
    return bytes(encoded.numpy())

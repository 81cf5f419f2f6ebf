"""The stack traces that TensorFlow keeps for the nodes of live graphs and functions."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import tensorflow as tf
from tensorflow.python.eager.context import context
from tensorflow.python.util.tf_stack import GraphDebugInfoBuilder


class StackTraceCollector:
    def __init__(self) -> None:
        self._builder = GraphDebugInfoBuilder()

    def add_node(self, name: str, operation: Any) -> None:
        if operation.traceback is not None:
            self._builder.AccumulateStackTrace("", name, operation.traceback)

    def add_function(self, name: str) -> None:
        with suppress(tf.errors.NotFoundError):  # it came with an imported graph
            self._builder.AppendGraphDebugInfo(name, context().get_graph_debug_info(name))

    def encoded(self) -> bytes:
        """A ``GraphDebugInfo`` message."""
        return bytes(self._builder.Build().SerializeToString())

"""An export that gives a client no way in."""

from __future__ import annotations

from collections.abc import Iterator

from google.protobuf.message import DecodeError

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import Code, format_list, warning
from shapelint.graph.objects import python_functions
from shapelint.graph.signatures import read_signatures
from shapelint.proto import message_class

_HINT = "give a tf.function an input_signature, or call it before saving; export a Keras 3 model with model.export()"


def check_something_is_callable(context: CheckContext) -> Iterator[Finding]:
    """The clients of a TensorFlow 1 export may name its tensors. Those of a later one need a signature or a trace."""
    model, options = context.model, context.options
    if model.format != "saved_model" or read_signatures(model):
        return
    if options.outputs or not context.target.loader.is_python:  # the user has a way in, or a server needs a signature
        return
    if not model.meta.object_graph_def:
        if not model.graph.nodes:
            yield Finding(warning(Code.NOTHING_TO_CALL, "nothing in the model can be called: its graph has no nodes"))
        return
    try:
        objects = message_class("SavedObjectGraph").FromString(model.meta.object_graph_def)
    except (DecodeError, UnicodeDecodeError):  # which is a fault of its own
        return
    is_traced = {path: bool(traces) for path, traces in python_functions(objects)}
    if not any(is_traced.values()):
        untraced = f"{format_list(list(is_traced))} {'was' if len(is_traced) == 1 else 'were'} never traced"
        reason = f"no signature, and {untraced}" if is_traced else "no signature and no tf.function"
        yield Finding(warning(Code.NOTHING_TO_CALL, f"nothing in the model can be called: it has {reason}", hint=_HINT))

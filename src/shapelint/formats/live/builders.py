"""Running the code that makes a model, and noting which of its lines makes each Keras layer.

A Sequential or functional model runs its layers long after the lines that made them, so none of the user's frames is
in the stack traces of its nodes. Keras keeps no record of those lines either.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from traceback import walk_stack
from types import FrameType
from typing import Any

from shapelint.errors import UsageError
from shapelint.graph.debug_info import SourceLine, users_line

_KERAS = ("keras.", "tf_keras.")
_BASE_MODULES = frozenset(["keras.src.ops.operation", "keras.src.engine.base_layer", "tf_keras.src.engine.base_layer"])
"""Every layer runs an ``__init__`` from one of these."""
_NETWORKS = frozenset(["Functional", "Sequential"])


def build(function: Callable[..., Any]) -> Any:
    """What a function that takes no arguments returns."""
    if missing := required_parameters(function):
        raise UsageError(
            f"'{function.__name__}' is a Python function that needs the argument '{missing[0]}': pass a "
            "tf.function with an input_signature, or a function without arguments that returns a model"
        )
    with noting_layers():
        return function()


def required_parameters(function: Callable[..., Any]) -> list[str]:
    return [
        name
        for name, each in inspect.signature(function).parameters.items()
        if each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


@contextmanager
def noting_layers() -> Iterator[None]:
    """The layers of the networks that are made meanwhile will run as if called from the lines that made them.

    A profile function sees them being made without Keras being imported first, which must be left to the user's code.
    """
    if sys.getprofile() is not None:  # a thread has only one
        yield
        return
    made: dict[int, tuple[Any, SourceLine]] = {}

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and frame.f_code.co_name == "__init__" and frame.f_globals.get("__name__") in _BASE_MODULES:
            stack = [SourceLine(each.f_code.co_filename, line) for each, line in walk_stack(frame)]
            if line := users_line(reversed(stack)):
                layer = frame.f_locals["self"]
                made.setdefault(id(layer), (layer, line))

    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)
    members = {id(member) for network, _ in made.values() for member in _members(network)}
    for layer, line in made.values():
        if id(layer) in members and type(layer).__module__.startswith(_KERAS):  # the user's own have their `call`
            vars(layer)["call"] = _called_from(line, layer.call)


def _members(layer: Any) -> list[Any]:
    if _NETWORKS.isdisjoint(base.__name__ for base in type(layer).__mro__):
        return []
    return list(getattr(layer, "operations", None) or layer.layers)


def _called_from(line: SourceLine, function: Callable[..., Any]) -> Callable[..., Any]:
    """``function``, behind a frame that claims to be at ``line``."""
    relay = lambda *args, **kwargs: function(*args, **kwargs)  # noqa: E731 (its code must be on its first line)
    relay.__code__ = relay.__code__.replace(co_filename=line.file, co_firstlineno=line.line)
    vars(relay)["__signature__"] = inspect.signature(function)
    vars(relay)["autograph_info__"] = None  # or AutoGraph would look for its source at that line
    return relay

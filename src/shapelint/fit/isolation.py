"""Tracing a step without side effects on the user's objects.

Tracing builds what is not yet built: layers, the optimizer's slots, the losses and the metrics. Keras cannot copy a
compiled model faithfully, so the user's own is traced, and the Python state of it is then put back. No op of a step is
run, so the values of variables need no such care.
"""

from __future__ import annotations

import gc
import random
import sys
import threading
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any
from unittest.mock import patch

import numpy as np
import tensorflow as tf
from tensorflow.python.eager.context import context
from tensorflow.python.eager.polymorphic_function.polymorphic_function import Function

from shapelint.fit.call import keras_bases

_STATEFUL = frozenset(["Layer", "Loss", "Metric", "BaseOptimizer", "_BaseOptimizer", "OptimizerV2"])
_HOLDERS = ("tensorflow.python.trackable.data_structures", "tensorflow.python.util.object_identity")
"""The modules of the wrappers in which TensorFlow keeps an object's lists, dicts and sets."""
_CONTAINERS = (OrderedDict, dict, list, set)
_KERAS_GLOBALS = "keras.src.backend.common.global_state"
_KERAS_2_BACKEND = "tf_keras.src.backend"


@contextmanager
def isolated(*objects: Any) -> Iterator[None]:
    """On exit, restore ``objects`` and every layer, optimizer and metric that a step might use."""
    is_stateful: Callable[[type], bool] = cache(_is_stateful)
    in_process = [each for each in gc.get_objects() if is_stateful(type(each))]
    name_counters = getattr(sys.modules.get(_KERAS_GLOBALS), "GLOBAL_STATE_TRACKER", None)
    snapshot = _Snapshot([*objects, *in_process, name_counters])
    try:
        with _same_random_numbers(), _fresh_functions(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the real job will show the same warnings
            yield
    finally:
        snapshot.restore()


def _is_stateful(kind: type) -> bool:
    return tf.Module in kind.__mro__ or not _STATEFUL.isdisjoint(keras_bases(kind))


class _Snapshot:
    """The content of each list, dict and set in some objects, their attributes among them."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._contents: list[tuple[Any, Any, list[Any]]] = []
        has_state: Callable[[type], bool] = cache(_has_state)
        container_base: Callable[[type], type | None] = cache(_container_base)
        pending, seen = list(roots), set()
        while pending:
            each = pending.pop()
            base = container_base(type(each))
            if not (base or has_state(type(each))) or id(each) in seen:
                continue
            seen.add(id(each))
            if base:
                self._contents.append((each, base, _content(each, base)))
            if type(each).__dictoffset__ or isinstance(each, threading.local):
                with suppress(TypeError):  # a proxy shows its attributes only to the collector
                    pending.append(vars(each))
            pending += gc.get_referents(each)

    def restore(self) -> None:
        """The methods of the built-in types are used, since those of Keras's subclasses would track the change."""
        for container, base, saved in self._contents:
            now = _content(container, base)
            if len(now) == len(saved) and all(a is b for a, b in zip(now, saved)):
                continue
            base.clear(container)
            if base is list:
                list.extend(container, saved)
            elif base is set:
                set.update(container, saved)
            else:
                for key, value in zip(saved[::2], saved[1::2]):
                    base.__setitem__(container, key, value)


def _container_base(kind: type) -> type | None:
    return next((base for base in _CONTAINERS if base in kind.__mro__), None)


def _has_state(kind: type) -> bool:
    is_holder = any(base.__module__ in _HOLDERS or base in (tuple, threading.local) for base in kind.__mro__)
    return is_holder or _is_stateful(kind) or bool(keras_bases(kind))


def _content(container: Any, base: Any) -> list[Any]:
    if base in (list, set):
        return list(base.__iter__(container))
    return [each for item in base.items(container) for each in item]


@contextmanager
def _same_random_numbers() -> Iterator[None]:
    """Building a layer draws seeds, and a seeded job must train as it would have without the check."""
    keras_2_seeds = getattr(sys.modules.get(_KERAS_2_BACKEND), "_SEED_GENERATOR", None)
    generators = filter(None, [random, getattr(context(), "_rng", None), getattr(keras_2_seeds, "generator", None)])
    undo = [partial(each.setstate, each.getstate()) for each in generators]
    undo.append(partial(np.random.set_state, np.random.get_state()))
    try:
        yield
    finally:
        for step in undo:
            step()


@contextmanager
def _fresh_functions() -> Iterator[None]:
    """Call a copy of each ``tf.function``. The original would cache a trace whose variables are about to be dropped."""
    call, thread = Function.__call__, threading.current_thread()
    copies: dict[Any, Any] = {}

    def call_copy(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if type(function) is Function and (threading.current_thread() is thread or tf.inside_function()):
            if function not in copies:
                copies[function] = function._clone(function.python_function)
            function = copies[function]
        return call(function, *args, **kwargs)

    vars(call_copy)["autograph_info__"] = None  # or AutoGraph would convert it
    with patch.object(Function, "__call__", call_copy):
        yield

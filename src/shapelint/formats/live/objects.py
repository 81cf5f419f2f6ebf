"""Which functions each kind of object stands for."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

import tensorflow as tf
from tensorflow.python.trackable.base import Trackable

from shapelint.errors import UsageError
from shapelint.formats.live import GivenTypes, is_keras_layer, keras_models
from shapelint.formats.live.assembler import Assembler
from shapelint.formats.live.builders import required_parameters
from shapelint.formats.live.datasets import add_dataset
from shapelint.formats.live.export_names import ExportNames, NamedLike
from shapelint.formats.live.tracing import trace
from shapelint.graph.signatures import DEFAULT

_ConcreteFunction = tf.types.experimental.ConcreteFunction
_Function = tf.types.experimental.GenericFunction


def name_of(source: Any) -> str:
    """What stands in a report where a file's path would."""
    if isinstance(source, tf.data.Dataset):
        name = "dataset"
    elif isinstance(source, _ConcreteFunction):
        name = source.graph.name
    else:
        name = getattr(source, "__name__", None) or getattr(source, "name", None) or "graph"
    return f"<{str(name).strip('<>')}>"


def read_object(source: Any, given: GivenTypes) -> Assembler:
    assembler = Assembler()
    if isinstance(source, tf.__internal__.FuncGraph):
        assembler.add_signature(DEFAULT, source)
    elif isinstance(source, tf.Graph):
        assembler.add_graph(source)
    elif isinstance(source, tf.data.Dataset):
        add_dataset(assembler, source)
    elif isinstance(source, NamedLike):
        key, *aliases = source.names.signature_keys
        assembler.add_signature(key, keras_models.trace_model(source.model, given, source.names))
        for alias in aliases:
            assembler.add_alias(alias, key)
    else:
        functions = _functions(source, given)
        assembler.untraced = [key for key, function in functions.items() if function is None]
        functions = {key: function for key, function in functions.items() if function is not None}
        for key, function in functions.items():
            assembler.add_signature(key, function, scope=key.strip("_") if len(functions) > 1 else "")
    return assembler


def _functions(source: Any, given: GivenTypes) -> dict[str, Any]:
    """Concrete functions, by the keys of the signatures that they are to be. ``None`` is one that cannot be traced."""
    if isinstance(source, _ConcreteFunction | _Function):
        return {DEFAULT: _concrete(source)}
    if is_keras_layer(source):
        return {DEFAULT: keras_models.trace_model(source, given, ExportNames())}
    if not isinstance(source, Trackable) or isinstance(source, tf.Variable):
        raise UsageError(
            f"this {type(source).__name__} has no graph: pass a tf.function with an input signature, a concrete "
            "function, a built Keras model, a tf.Module, a tf.data.Dataset or a tf.Graph"
        )
    signatures = source if isinstance(source, Mapping) else getattr(source, "signatures", None)
    functions = signatures if isinstance(signatures, Mapping) and signatures else _methods(source)
    if not any(map(_says_what_it_takes, functions.values())):
        raise UsageError(
            "the module has no signature: give one of its tf.functions an input_signature, "
            "or pass that function's get_concrete_function(tf.TensorSpec(...))"
        )
    return {key: _concrete(each) if _says_what_it_takes(each) else None for key, each in functions.items()}


def _methods(module: Any) -> dict[str, Any]:
    """The functions of a module. No property is evaluated to find them."""
    return {
        name: getattr(module, name)
        for name in dir(module)
        if isinstance(inspect.getattr_static(module, name, None), _ConcreteFunction | _Function)
    }


def _says_what_it_takes(function: Any) -> bool:
    return isinstance(function, _ConcreteFunction) or function.input_signature is not None


def _concrete(function: Any) -> Any:
    if isinstance(function, _ConcreteFunction):
        return function
    name = function.__name__
    if function.input_signature is None and required_parameters(function):
        raise UsageError(
            f"the tf.function '{name}' does not say what it takes: give it an input_signature, "
            "or pass its get_concrete_function(tf.TensorSpec(...))"
        )
    return trace(function.get_concrete_function, f"'{name}'", "pass one that runs on its input signature")

"""Tracing a model of Keras 3 or of ``tf_keras`` for inference."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import tensorflow as tf
from tensorflow.python.util import nest

from shapelint.errors import UsageError
from shapelint.formats.live import GivenTypes
from shapelint.formats.live.builders import required_parameters
from shapelint.formats.live.export_names import ExportNames
from shapelint.formats.live.input_dtypes import dtype_of_ids, recorded_dtypes
from shapelint.formats.live.names import leaf_names
from shapelint.formats.live.tracing import trace
from shapelint.types import UNKNOWN, Shape, TensorType

_Specs: TypeAlias = dict[str, Any]
"""The spec of each input tensor, by its name."""
_Arguments: TypeAlias = dict[str, Any]
"""For parameters of a model's ``call``, a spec or a structure of specs."""

_OTHER_DTYPES = ("int32", "int64", "string")
"""Those to try for a model whose code cannot work with floats."""
_WRAP = "pass tf.function(lambda x: model(x), input_signature=[tf.TensorSpec(...)])"


def is_keras_3(model: Any) -> bool:
    return hasattr(model, "_build_shapes_dict")


def require_tensorflow_backend(model: Any) -> None:
    if is_keras_3(model) and (backend := sys.modules["keras"].backend.backend()) != "tensorflow":
        raise UsageError(f"Keras runs on {backend}, and makes no TensorFlow graph: set KERAS_BACKEND=tensorflow")


def trace_model(model: Any, given: GivenTypes, export: ExportNames) -> Any:
    """The concrete function of ``model(inputs)``."""
    require_tensorflow_backend(model)
    if not model.built:
        raise UsageError(f"the model '{model.name}' is not built: call it once, or start it with a keras.Input")
    if getattr(model, "inputs", None):
        return _trace_network(model, given, export)
    return _trace_subclass(model, given, export)


def _trace(model: Any, call: Callable[[_Specs], Any], choices: list[_Specs], advice: str) -> Any:
    """``call``, traced for the first of ``choices`` that the model's code can work with."""
    # AutoGraph must be on for `tf_keras` to convert a layer's control flow, but has no business with `call` itself.
    vars(call)["autograph_info__"] = None
    *preferred, last = [tf.function(call, input_signature=[specs]).get_concrete_function for specs in choices]
    for attempt in preferred:
        with suppress(Exception):
            if not _casts_to_string(function := attempt()):
                return function
    return trace(last, f"the model '{model.name}'", advice)


def _casts_to_string(function: Any) -> bool:
    """A layer that wants strings casts whatever it gets. That traces, but never runs."""
    casts = (op for op in function.graph.get_operations() if op.type == "Cast")
    return any(op.outputs[0].dtype == tf.string != op.inputs[0].dtype for op in casts)


def _trace_network(model: Any, given: GivenTypes, export: ExportNames) -> Any:
    """A functional or Sequential model declares its inputs, and its last layers name its outputs."""
    network = getattr(model, "_functional", None) or model
    tensors = nest.flatten(network.input)
    names = leaf_names(network.input, [_layer_name(tensor) for tensor in tensors])
    names = export.of_inputs(names, [tensor.name for tensor in tensors])
    output_names = [_layer_name(tensor) for tensor in nest.flatten(network.output)]

    def call(inputs: _Specs) -> Any:
        outputs = model(nest.pack_sequence_as(network.input, [inputs[name] for name in names]))
        return dict(zip(leaf_names(outputs, export.of_outputs(output_names)), nest.flatten(outputs)))

    specs = dict(zip(names, map(_spec_of, tensors)))
    choices = [specs]
    # Keras holds no call to the declared batch.
    if any(given(name, spec.shape.rank) for name, spec in specs.items()):
        choices.insert(0, nest.map_structure(_any_batch, specs))
    return _trace(model, call, choices, "pass one that runs on its own inputs")


def _layer_name(tensor: Any) -> str:
    return str(tensor._keras_history[0].name)


def _spec_of(tensor: Any) -> Any:
    if hasattr(tensor, "type_spec"):
        return _unnamed(tensor.type_spec)
    if tensor.sparse:
        return tf.SparseTensorSpec(tensor.shape, tensor.dtype)
    return (tf.RaggedTensorSpec if getattr(tensor, "ragged", False) else tf.TensorSpec)(tensor.shape, tensor.dtype)


def _trace_subclass(model: Any, given: GivenTypes, export: ExportNames) -> Any:
    """Such a model remembers one call, and takes others too. Its code may fix in the graph any size that it is told.

    So the batch and the sizes that the user changes are left open, unless the code cannot do without them.
    """
    arguments = _remembered_arguments(model)
    for name in required_parameters(model.call):
        if name not in arguments:
            arguments[name] = _given_argument(model, name, given(name, None))
    parameters = [path[0] for path in nest.yield_flat_paths(arguments)]
    names = export.of_inputs(leaf_names(arguments, parameters, skip=1), None)
    first = next(iter(inspect.signature(model.call).parameters))

    def call(inputs: _Specs) -> Any:
        packed = nest.pack_sequence_as(arguments, [inputs[name] for name in names])
        outputs = model(packed.pop(first), **packed)
        numbered = export.of_outputs(leaf_names(nest.flatten(outputs)))
        return dict(zip(leaf_names(outputs, numbered), nest.flatten(outputs)))

    specs = dict(zip(names, nest.flatten(arguments)))
    advice = f"if it takes other dtypes or arguments, {_WRAP}"
    if getattr(model.call, "input_signature", None) is not None:
        return _trace(model, call, [specs], advice)
    wanted = {name: given(name, spec.shape.rank) or TensorType() for name, spec in specs.items()}
    if not is_keras_3(model):
        return _trace(model, call, _sizings(specs, wanted), advice)

    def traced(likely: Mapping[str, str]) -> Any:
        typings = list(_typings(specs, wanted, likely))
        choices = [sizing for typing in typings for sizing in _sizings(typing, wanted)]
        if len(typings) > 1:  # if none will do, the error to show is that of the likeliest
            choices.append(_sizings(typings[0], wanted)[-1])
        return _trace(model, call, choices, advice)

    recorded = recorded_dtypes(model)
    known = {name: recorded[path] for name, path in zip(names, nest.yield_flat_paths(arguments)) if path in recorded}
    known |= {name: dtype for name, dtype in export.inputs.items() if dtype}
    function = traced(known)
    placeholders = zip(sorted(names), function.inputs)  # the order in which a dict is flattened
    guessed = ((name, each) for name, each in placeholders if name not in known and not wanted[name].dtype)
    ids = {name: dtype for name, placeholder in guessed if (dtype := dtype_of_ids(placeholder))}
    return traced(known | ids) if ids else function


def _typings(specs: _Specs, wanted: Mapping[str, TensorType], likely: Mapping[str, str]) -> Iterator[_Specs]:
    """Keras 3 remembers no dtypes. These are the ones that the inputs may have, with the likeliest first."""
    stated = {name: each.dtype.name for name, each in wanted.items() if each.dtype and each.dtype.kind != "float"}
    # Keras casts floats of any width to the model's own.
    stated |= {name: specs[name].dtype.name for name, each in wanted.items() if each.dtype and name not in stated}
    own = {name: spec.dtype.name for name, spec in specs.items()}
    guesses = [own | dict(likely), own, *(dict.fromkeys(specs, dtype) for dtype in _OTHER_DTYPES)]
    for dtypes in dict.fromkeys(tuple((guess | stated)[name] for name in specs) for guess in guesses):
        yield {name: tf.TensorSpec(spec.shape, dtype) for (name, spec), dtype in zip(specs.items(), dtypes)}


def _sizings(specs: _Specs, wanted: Mapping[str, TensorType]) -> list[_Specs]:
    """From the one that leaves the most sizes open to the one that leaves the fewest."""
    opened = {name: _resized(spec, wanted[name].shape, is_open=True) for name, spec in specs.items()}
    exact = {name: _resized(spec, wanted[name].shape, is_open=False) for name, spec in specs.items()}
    return [nest.map_structure(_any_batch, opened), nest.map_structure(_any_batch, exact), exact]


def _given_argument(model: Any, name: str, given: TensorType | None) -> Any:
    if given is None or given.shape.rank is None:
        problem = f"the model '{model.name}' does not say what its argument '{name}' is"
        raise UsageError(f"{problem}: give that input a shape, or {_WRAP}")
    return tf.TensorSpec([None] * given.shape.rank, _input_dtype(model))


def _any_batch(spec: Any) -> Any:
    if not isinstance(spec, tf.TensorSpec) or not spec.shape.rank:
        return spec
    return tf.TensorSpec([None, *spec.shape[1:]], spec.dtype)


def _resized(spec: Any, wanted: Shape, is_open: bool) -> Any:
    """``spec``, in which each size that differs from the ``wanted`` one is that number, or is left open."""
    if not isinstance(spec, tf.TensorSpec) or wanted.rank is None:
        return spec
    sizes = spec.shape.as_list() if spec.shape.rank == wanted.rank else [None] * wanted.rank
    for axis, size in enumerate(wanted):
        if size is not UNKNOWN and size != sizes[axis]:
            sizes[axis] = size if isinstance(size, int) and not is_open else None
    return tf.TensorSpec(sizes, spec.dtype)


def _remembered_arguments(model: Any) -> _Arguments:
    parameters = list(inspect.signature(model.call).parameters)
    if signature := getattr(model.call, "input_signature", None):
        return dict(zip(parameters, nest.map_structure(_unnamed, signature)))
    if saved := hasattr(model, "save_spec") and model.save_spec(dynamic_batch=False):
        arguments = {**dict(zip(parameters, saved[0])), **saved[1]}
        return {name: nest.map_structure(_unnamed, specs) for name, specs in arguments.items()}
    shapes = getattr(model, "_build_shapes_dict", None) or {"": getattr(model, "_build_input_shape", None)}
    by_parameter = {name: shapes.get(f"{name}_shape") for name in parameters}
    if len(shapes) == 1 and not any(by_parameter.values()):  # `build` has its own name for the first
        by_parameter = {parameters[0]: next(iter(shapes.values()))}
    return {name: _specs(shape, _input_dtype(model)) for name, shape in by_parameter.items() if shape is not None}


def _unnamed(spec: Any) -> Any:
    """Keras's own name in a spec would win over the user's."""
    return tf.TensorSpec(spec.shape, spec.dtype) if isinstance(spec, tf.TensorSpec) else spec


def _specs(shapes: Any, dtype: str) -> Any:
    """A structure of shapes, in which a shape is itself a sequence, as one of specs."""
    if isinstance(shapes, dict):
        return {key: _specs(each, dtype) for key, each in shapes.items()}
    if all(size is None or isinstance(size, int) for size in shapes):
        return tf.TensorSpec(list(shapes), dtype)
    return (tuple if isinstance(shapes, tuple) else list)(_specs(each, dtype) for each in shapes)


def _input_dtype(model: Any) -> str:
    """Keras 3 remembers no dtypes, and assumes this one too when it exports a model."""
    return str(getattr(model, "input_dtype", None) or model.dtype or "float32")

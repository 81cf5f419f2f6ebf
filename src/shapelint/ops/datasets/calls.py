"""Calling a function on the elements of a dataset, and checking what it gives."""

from collections.abc import Sequence
from typing import NamedTuple

from shapelint.diagnostics import Code, pluralize
from shapelint.graph import FunctionRef
from shapelint.ops.datasets.elements import KIND, Components, element
from shapelint.registry import derived, named
from shapelint.rules import Callee, InferenceContext, Inputs, Reach
from shapelint.types import SCALAR, UNKNOWN, Dim, DType, Handle, TensorType, dtypes

_PURE_SOURCES = frozenset([
    "CSVDataset", "CSVDatasetV2", "FixedLengthRecordDataset", "FixedLengthRecordDatasetV2", "RangeDataset",
    "TFRecordDataset", "TFRecordDatasetV2", "TensorDataset", "TensorSliceDataset", "TextLineDataset",
])  # fmt: skip
"""These are marked as stateful only so that TensorFlow does not fold them."""


class Closure(NamedTuple):
    """A function, and the tensors that follow its own arguments."""

    attr: str
    function: FunctionRef
    captured: Components

    def call(self, c: InferenceContext, arguments: Components, reach: Reach) -> Components:
        return c.effects.call(self.function, (*arguments, *self.captured), reach)


def closure(attr: str, captured: str) -> Closure:
    """A parameter's default that gives it the function in ``attr``, with the list input ``captured``."""

    def closure_of(
        c: InferenceContext, function: FunctionRef = named(attr), tensors: Inputs = named(captured)
    ) -> Closure:
        return Closure(attr, function, tuple(tensor.type for tensor in tensors))

    return derived(closure_of)


def arguments_from(c: InferenceContext, data: Handle, function: FunctionRef, others: int) -> Components:
    """An element of ``data``. If nothing is known of it, it has as many components as ``function`` has room for."""
    if data.parts or (count := c.effects.parameter_count(function)) is None:
        return element(c, data)
    return (TensorType(),) * (count - others)


def reach_of(data: Handle) -> Reach:
    """A function that is called for each element is taken to run, unless there provably is none."""
    return Reach.NEVER if data.length == 0 else Reach.LOOP


def call_on(c: InferenceContext, data: Handle, called: Closure) -> tuple[Callee, Components]:
    """Call a function on an element of ``data``."""
    _, function, captured = called
    body, results = c.effects.try_call(function, (*arguments_from(c, data, function, len(captured)), *captured))
    c.effects.attach(body, reach_of(data))
    return body, results


def scalar_result(c: InferenceContext, results: Sequence[TensorType], dtype: DType, attr: str) -> TensorType:
    """The result of the function in ``attr``, which must give one scalar of ``dtype``."""
    if len(results) != 1 or results[0].dtype not in (None, dtype) or results[0].shape.merge(SCALAR) is None:
        given = results[0] if len(results) == 1 else pluralize(len(results), "tensor")
        message = "the function in attr '{}' must give one scalar {}, but gives {}"
        c.fail(message, attr, dtype, given, code=Code.FUNCTION_MISMATCH)
    return results[0]


def dataset_result(c: InferenceContext, results: Sequence[TensorType], attr: str) -> Handle:
    handle = scalar_result(c, results, dtypes.VARIANT, attr).handle or Handle(KIND)
    message = "the function in attr '{}' must give a dataset, but gives a handle of kind '{}'"
    c.require(handle.kind == KIND, message, attr, handle.kind, code=Code.HANDLE_MISMATCH)
    return handle


def is_pure(body: Callee) -> bool:
    return all(op.op_def and (not op.op_def.is_stateful or op.name in _PURE_SOURCES) for op in body.ops)


def mapped_length(data: Handle, body: Callee, preserve_cardinality: bool) -> Dim:
    """The length after a map. An impure function can end the dataset early, unless ``preserve_cardinality`` is set."""
    return data.length if preserve_cardinality or is_pure(body) else UNKNOWN

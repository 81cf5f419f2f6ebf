"""Fitting what a function returns to the outputs of the node that ran it."""

from collections.abc import Sequence

from shapelint.diagnostics import Code, pluralize
from shapelint.graph import FunctionRef
from shapelint.rules import InferenceContext, Inputs, Reach
from shapelint.types import UNKNOWN, Shape, TensorType

Types = tuple[TensorType, ...]


def types_of(inputs: Inputs) -> Types:
    return tuple(each.type for each in inputs)


def returned(c: InferenceContext, function: FunctionRef, results: Types) -> Types:
    """``results``, checked against the node's outputs in number and dtype."""
    assert c.op.outputs is not None
    wanted = c.op.outputs.dtypes
    if len(results) != len(wanted):
        message = "function '{}' returns {}, but the node has {}"
        counts = pluralize(len(results), "tensor"), pluralize(len(wanted), "output")
        c.fail(message, function.name, *counts, code=Code.FUNCTION_MISMATCH)
    for index, (result, dtype) in enumerate(zip(results, wanted)):
        if result.dtype and dtype and result.dtype.base is not dtype:
            message = "function '{}' returns {} as output {}, but the node declares {}"
            c.fail(message, function.name, result.dtype, index, dtype, code=Code.FUNCTION_MISMATCH)
    return results


def run(
    c: InferenceContext, function: FunctionRef, arguments: Sequence[TensorType], reach: Reach = Reach.ALWAYS
) -> Types:
    """Call a function whose results are the node's outputs."""
    return returned(c, function, c.effects.call(function, arguments, reach))


def with_recorded_shapes(
    c: InferenceContext, results: Types, recorded: Sequence[Shape], possibilities: Sequence[Types]
) -> Types:
    """``results``, with attr ``output_shapes`` filling in what is unknown because no one could tell.

    The attr is a record, which nothing enforces: it counts only where each of ``possibilities`` agrees with it or is
    silent, and never against a size that was seen to vary.
    """
    if recorded and len(recorded) != len(results):
        message = "attr 'output_shapes' has {}, but the node has {}"
        c.error(message, pluralize(len(recorded), "shape"), pluralize(len(results), "output"), code=Code.INVALID_ATTR)
    if len(recorded) != len(results) or not c.effects.trusts_records:
        return results
    return tuple(
        result._replace(shape=_filled(result.shape, record, [each[index].shape for each in possibilities]))
        for index, (result, record) in enumerate(zip(results, recorded))
    )


def _filled(shape: Shape, record: Shape, seen: list[Shape]) -> Shape:
    ranked = [each for each in seen if each.rank is not None]
    if record.rank is None or any(each.rank != record.rank for each in ranked):
        return shape
    return Shape.of(
        size if shape[axis] is UNKNOWN and all(each[axis] in (size, UNKNOWN) for each in ranked) else shape[axis]
        for axis, size in enumerate(record)
    )

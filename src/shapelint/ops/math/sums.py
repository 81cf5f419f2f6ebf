"""Sums of any number of tensors."""

from functools import reduce

from shapelint.ops.math.elements import spread
from shapelint.ops.math.folding import operation
from shapelint.refiner import InferenceContext
from shapelint.registry import Output, shape_fn
from shapelint.types import Handle, Shape, TensorType, valued


@shape_fn("AddN")
def add_n(c: InferenceContext) -> Output:
    terms = c.arguments
    if len(terms) == 1:
        return terms[0]
    shape = c.merge_all([term.shape for term in terms], "the inputs' shapes")
    if terms[0].handle:
        return TensorType(None, shape, handle=_without_values(reduce(TensorType.relax, terms)).handle)
    add = operation("Add", dtype := c.attr("T"))
    if add is None or not dtype.is_integer or any(term.value is None for term in terms):  # floats depend on the order
        return shape
    return valued(shape, [reduce(add, column) for column in zip(*(spread(term, shape) for term in terms))])


def _without_values(tensor: TensorType) -> TensorType:
    """Lists and optionals are added part by part, so what their parts had in common is no longer their content."""
    handle: Handle | None = tensor.handle
    return tensor._replace(
        value=None, handle=handle and handle._replace(parts=tuple(map(_without_values, handle.parts)))
    )


@shape_fn("AccumulateNV2")
def accumulate_n(c: InferenceContext) -> Shape:
    return c.merge(
        c.merge_all(c.inputs("inputs"), "the inputs' shapes"), c.attr("shape"), "the inputs' shape and attr 'shape'"
    )

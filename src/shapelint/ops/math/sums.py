"""Sums of any number of tensors."""

from functools import reduce

from attrs import evolve

from shapelint.ops.containers.list_state import ListState
from shapelint.ops.math.folding import operation
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Handle, TensorType, dtypes, valued


@shape_fn("AccumulateNV2", "AddN")
def add_n(c: InferenceContext) -> Output:
    """No kernel holds the sum to the attr ``shape`` of AccumulateNV2."""
    terms, dtype = c.arguments, c.attr("T")
    if len(terms) == 1:
        return terms[0]
    shape = c.merge_all([term.shape for term in terms], "the inputs' shapes")
    if dtype is dtypes.VARIANT:
        return _without_values(TensorType(None, shape, handle=_sum_of_variants(c)))
    if dtype.is_integer and all(term.value is not None for term in terms) and (add := operation("Add", dtype)):
        return valued(shape, [reduce(add, column) for column in zip(*(term.value or () for term in terms))])
    return shape  # a sum of floats depends on the order of its terms


def _sum_of_variants(c: InferenceContext) -> Handle | None:
    lists = [ListState.held_in(term.handle) for term in c.arguments if term.handle and term.handle.kind == "list"]
    if not lists:
        return reduce(TensorType.relax, c.arguments).handle
    if len(lists) < len(c.arguments):
        lists.append(ListState(TensorType(lists[0].element.dtype)))
    return reduce(lambda a, b: a.plus(c, b), lists).handle


def _without_values(tensor: TensorType) -> TensorType:
    """Lists and optionals are added part by part, so a value that their parts share is not that of the sum."""
    handle = tensor.handle and evolve(tensor.handle, parts=tuple(map(_without_values, tensor.handle.parts)))
    return tensor._replace(value=None, range=None, handle=handle)

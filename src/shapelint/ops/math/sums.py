"""Sums of any number of tensors."""

from functools import reduce

from shapelint.ops.common.coverage import NUMBERS
from shapelint.ops.containers.list_state import ListState
from shapelint.ops.floats import arithmetic
from shapelint.ops.math.arithmetic import ADDITION
from shapelint.ops.math.elementwise import ELEMENTWISE
from shapelint.ops.math.overflow import hold_element
from shapelint.registry import ALL, Output, Proof, Results, Trait, define, defines, named
from shapelint.rules import Concern, InferenceContext, Inputs
from shapelint.types import DType, Handle, TensorType, dtypes, valued


def _prove_addable(c: InferenceContext, results: Results, inputs: Inputs, dtype: DType = named("T")) -> None:
    """Variants are proved addable only if they are lists, which the shape rule has already compared."""
    if dtype is dtypes.VARIANT and len(inputs) > 1:
        are_lists = all(term.handle and term.handle.kind == "list" for term in inputs)
        c.prove(are_lists, "its terms may hold things that cannot be added", concern=Concern.UNKNOWN_CONTENT)


@defines(
    "AddN",
    traits=[*ELEMENTWISE, Trait.COMMUTATIVE],
    proof=Proof(data=ALL, covers={"T": NUMBERS | {dtypes.VARIANT}}, check=_prove_addable),
    floats=arithmetic.ADD,
)
def add_n(c: InferenceContext, inputs: Inputs, dtype: DType = named("T")) -> Output:
    terms = [term.type for term in inputs]
    if len(terms) == 1:
        return terms[0]
    shape = c.merge_all([term.shape for term in terms], "the inputs' shapes")
    if dtype is dtypes.VARIANT:
        return _without_values(TensorType(None, shape, handle=_sum_of_variants(c, terms)))
    if dtype.is_integer and all(term.value is not None for term in terms) and (add := ADDITION.on(dtype)):
        totals = [reduce(add, column) for column in zip(*(term.value or () for term in terms))]
        for total in totals:
            hold_element(c, total, dtype)
        return valued(shape, totals)
    return shape  # a sum of floats depends on the order of its terms


# No kernel checks the sum against its attr ``shape``.
define("AccumulateNV2", add_n, traits=[Trait.ELEMENTWISE, Trait.COMMUTATIVE], floats=arithmetic.ADD)


def _sum_of_variants(c: InferenceContext, terms: list[TensorType]) -> Handle | None:
    lists = [ListState.held_in(term.handle) for term in terms if term.handle and term.handle.kind == "list"]
    if not lists:
        return reduce(TensorType.relax, terms).handle
    if len(lists) < len(terms):
        lists.append(ListState(TensorType(lists[0].element.dtype)))
    return reduce(lambda a, b: a.plus(c, b), lists).handle


def _without_values(tensor: TensorType) -> TensorType:
    """Lists and optionals are added part by part, so a value that their parts share is not that of the sum."""
    handle = tensor.handle and tensor.handle.with_parts(tuple(map(_without_values, tensor.handle.parts)))
    return tensor._replace(value=None, range=None, handle=handle)

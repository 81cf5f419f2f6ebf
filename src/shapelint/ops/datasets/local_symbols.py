"""Telling the sizes that hold for every element of a dataset from those that hold for one."""

from collections.abc import Sequence

from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Dim, Shape, TensorType, is_data_dependent


def erase_local_symbols(c: InferenceContext, tensors: Sequence[TensorType]) -> tuple[TensorType, ...]:
    """``tensors`` without the sizes that hold for one element only: the data-dependent ones that arose in this node."""
    names = {name for tensor in tensors for name in tensor.symbols if is_data_dependent(name)}
    if names:
        names.difference_update(*[argument.symbols for argument in c.arguments])
    erased = dict.fromkeys(names, UNKNOWN)
    return tuple(tensor.substitute(erased) if erased else tensor for tensor in tensors)


def size_without_local_symbols(c: InferenceContext, size: Dim) -> Dim:
    return erase_local_symbols(c, [TensorType(None, Shape(size))])[0].shape[0]

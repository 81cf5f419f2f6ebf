"""Telling the sizes that hold for every element of a dataset from those that hold for one."""

from collections.abc import Sequence

from shapelint.refiner import InferenceContext
from shapelint.types import UNKNOWN, Dim, Shape, TensorType, is_made_up


def lasting(c: InferenceContext, tensors: Sequence[TensorType]) -> tuple[TensorType, ...]:
    """``tensors`` without the sizes that hold for one element only: those that were made up within this node."""
    names = {name for tensor in tensors for name in tensor.symbols if is_made_up(name)}
    if names:
        names.difference_update(*[argument.symbols for argument in c.arguments])
    passing = dict.fromkeys(names, UNKNOWN)
    return tuple(tensor.substitute(passing) if passing else tensor for tensor in tensors)


def lasting_size(c: InferenceContext, size: Dim) -> Dim:
    return lasting(c, [TensorType(None, Shape(size))])[0].shape[0]

"""Tensors that a session keeps between runs, under handles that the caller feeds back."""

from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Shape


@shape_fn("GetSessionHandle", "GetSessionHandleV2")
def keep(c: InferenceContext) -> Shape:
    return SCALAR


@shape_fn("GetSessionTensor", "DeleteSessionTensor")
def use(c: InferenceContext) -> None:
    c.scalars("handle")

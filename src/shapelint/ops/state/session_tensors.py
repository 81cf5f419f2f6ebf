"""Tensors that a session keeps between runs, under handles that the caller feeds back."""

from shapelint.registry import Unprovable, defines
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, Shape


@defines("GetSessionHandle GetSessionHandleV2", proof=Unprovable("only a session keeps tensors between runs"))
def keep(c: InferenceContext) -> Shape:
    return SCALAR


@defines("GetSessionTensor DeleteSessionTensor", proof=Unprovable("the session may keep no tensor under the handle"))
def use(c: InferenceContext, handle: Input) -> None:
    handle.ranked(0)

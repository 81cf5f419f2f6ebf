"""Extension types, packed into a variant."""

from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Handle

_KIND = "composite"


@shape_fn("CompositeTensorVariantFromComponents")
def pack(c: InferenceContext) -> Handle:
    return Handle(_KIND, c.arguments)


@shape_fn("CompositeTensorVariantToComponents")
def unpack(c: InferenceContext) -> Outputs:
    handle = c.tensor("encoded").handle
    if handle is None or handle.kind != _KIND:
        return None
    return handle.parts if tuple(part.dtype for part in handle.parts) == c.attr("Tcomponents") else None

"""Extension types, packed into a variant."""

from shapelint.registry import Outputs, Unprovable, defines, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import DType, Handle

_KIND = "composite"


@defines("CompositeTensorVariantFromComponents", proof=Unprovable("attr 'metadata' may not describe an extension type"))
def pack(c: InferenceContext) -> Handle:
    return Handle(_KIND, c.arguments)


@defines("CompositeTensorVariantToComponents", proof=Unprovable("its input may hold another extension type"))
def unpack(c: InferenceContext, encoded: Input, types: tuple[DType, ...] = named("Tcomponents")) -> Outputs:
    handle = encoded.handle
    if handle is None or handle.kind != _KIND:
        return None
    return handle.parts if tuple(part.dtype for part in handle.parts) == types else None

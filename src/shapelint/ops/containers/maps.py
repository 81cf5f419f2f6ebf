"""TensorMap ops. A map is a value, whose two parts cover its keys and its values."""

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common.handles import container
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import MAYBE, SCALAR, UNKNOWN, Handle, Shape, TensorType, Truth, relax_all, valued

_KIND = "map"


def _map(c: InferenceContext) -> Handle:
    return container(c, "input_handle", _KIND) or Handle(_KIND, (TensorType(), TensorType()))


def _has_key(c: InferenceContext) -> Truth:
    handle, key = _map(c), TensorType(c.attr("key_dtype"), c.input("key"), c.tensor("key").value)
    return False if handle.empty or handle.parts[0].merge(key) is None else MAYBE


def _map_with_key(c: InferenceContext) -> Handle:
    c.require(_has_key(c), "the key is not in the map", code=Code.HANDLE_MISMATCH)
    return _map(c)


@shape_fn("EmptyTensorMap")
def empty_map(c: InferenceContext) -> Handle:
    return Handle(_KIND, length=0, empty=True)


@shape_fn("TensorMapInsert")
def insert(c: InferenceContext) -> Handle:
    handle = _map(c)
    entry = tuple(TensorType(c.attr(f"{x}_dtype"), c.input(x), c.tensor(x).value) for x in ("key", "value"))
    return Handle(_KIND, entry, length=1) if handle.empty else Handle(_KIND, relax_all(handle.parts, entry))


@shape_fn("TensorMapErase")
def erase(c: InferenceContext) -> Handle:
    handle = _map_with_key(c)
    return evolve(handle, length=handle.length - 1)


@shape_fn("TensorMapLookup")
def lookup(c: InferenceContext) -> Shape:
    return _map_with_key(c).parts[1].shape


@shape_fn("TensorMapHasKey")
def has_key(c: InferenceContext) -> TensorType:
    return valued(SCALAR, [_has_key(c)])


@shape_fn("TensorMapSize")
def size(c: InferenceContext) -> TensorType:
    return valued(SCALAR, [_map(c).length])


@shape_fn("TensorMapStackKeys")
def stack_keys(c: InferenceContext) -> Shape:
    """Only the keys of the node's dtype are stacked."""
    handle = _map(c)
    c.require(not handle.empty, "the map is empty", code=Code.HANDLE_MISMATCH)
    keys = handle.parts[0]
    return Shape(handle.length if keys.dtype is c.attr("key_dtype") else UNKNOWN) + keys.shape

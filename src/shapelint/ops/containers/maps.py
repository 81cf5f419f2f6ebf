"""TensorMap ops. A map is a value, whose two parts cover its keys and its values."""

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common.handles import container
from shapelint.ops.common.resources import given_its_handle
from shapelint.registry import Proof, Unprovable, defines, derived
from shapelint.rules import InferenceContext, Input
from shapelint.types import MAYBE, SCALAR, UNKNOWN, DType, Handle, Shape, TensorType, Truth, relax_all, valued

_KIND = "map"
_MAY_LACK_THE_KEY = Unprovable("the key may not be in the map")


def _map(c: InferenceContext, input_handle: Input) -> Handle:
    return container(c, input_handle, _KIND) or Handle(_KIND, (TensorType(), TensorType()))


def _key(c: InferenceContext, key: Input, key_dtype: DType) -> TensorType:
    return TensorType(key_dtype, key.shape, key.type.value)


def _has_key(c: InferenceContext, entries: Handle = derived(_map), key: TensorType = derived(_key)) -> Truth:
    return False if entries.empty or entries.parts[0].merge(key) is None else MAYBE


def _map_with_key(c: InferenceContext, entries: Handle = derived(_map), is_there: Truth = derived(_has_key)) -> Handle:
    c.require(is_there, "the key is not in the map", code=Code.HANDLE_MISMATCH)
    return entries


@defines("EmptyTensorMap", proof=Proof())
def empty_map(c: InferenceContext) -> Handle:
    return Handle(_KIND, length=0, empty=True)


@defines("TensorMapInsert")
def insert(
    c: InferenceContext,
    value: Input,
    value_dtype: DType,
    entries: Handle = derived(_map),
    key: TensorType = derived(_key),
) -> Handle:
    entry = key, TensorType(value_dtype, value.shape, value.type.value)
    return Handle(_KIND, entry, length=1) if entries.empty else Handle(_KIND, relax_all(entries.parts, entry))


@defines("TensorMapErase", proof=_MAY_LACK_THE_KEY)
def erase(c: InferenceContext, entries: Handle = derived(_map_with_key)) -> Handle:
    return evolve(entries, length=entries.length - 1)


@defines("TensorMapLookup", proof=_MAY_LACK_THE_KEY)
def lookup(c: InferenceContext, entries: Handle = derived(_map_with_key)) -> Shape:
    return entries.parts[1].shape


@defines("TensorMapHasKey")
def has_key(c: InferenceContext, is_there: Truth = derived(_has_key)) -> TensorType:
    return valued(SCALAR, [is_there])


@defines("TensorMapSize", proof=given_its_handle())
def size(c: InferenceContext, entries: Handle = derived(_map)) -> TensorType:
    return valued(SCALAR, [entries.length])


@defines("TensorMapStackKeys", proof=Unprovable("the map may be empty, or its keys may differ in shape"))
def stack_keys(c: InferenceContext, key_dtype: DType, entries: Handle = derived(_map)) -> Shape:
    """Only the keys of the node's dtype are stacked."""
    c.require(not entries.empty, "the map is empty", code=Code.HANDLE_MISMATCH)
    keys = entries.parts[0]
    return Shape(entries.length if keys.dtype is key_dtype else UNKNOWN) + keys.shape

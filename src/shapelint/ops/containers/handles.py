"""Checks that all containers make of their handles."""

from shapelint.diagnostics import Code
from shapelint.refiner import InferenceContext, Key
from shapelint.types import SCALAR, Handle, Shape, TensorType, dtypes

_NAME_PAIR = Shape(2)


def container(c: InferenceContext, key: Key, kind: str) -> Handle | None:
    """What an input stands for, if that is known. It must be of ``kind``."""
    handle = c.tensor(key).handle
    if handle and handle.kind == "variable" and c.tensor(key).dtype is not dtypes.RESOURCE:
        return None  # a string variable may hold the name of anything
    if handle and handle.kind != kind:
        message = "input '{}' must be a handle of kind '{}', but is of kind '{}'"
        c.fail(message, c.label(key), kind, handle.kind, code=Code.HANDLE_MISMATCH)
    return handle


def held_to(c: InferenceContext, declared: Shape, given: Shape, what: str) -> Shape:
    """Like ``c.merge``, for a shape that a container's kernel checks."""
    if declared.merge(given) is None:
        c.fail("{} differ: {} against {}", what, declared, given, code=Code.HANDLE_MISMATCH)
    return c.merge(declared, given, what)


def handle_tensor(c: InferenceContext, handle: Handle) -> TensorType:
    """The first output of an op that makes an array or a stack: a pair of names, or in later versions a resource.

    TensorFlow's static answer is a pair for both, but the resource that the kernel gives is a scalar.
    """
    assert c.op.outputs is not None
    return TensorType(None, SCALAR if c.op.outputs.dtypes[0] is dtypes.RESOURCE else _NAME_PAIR, handle=handle)


def check_handle_shape(c: InferenceContext) -> None:
    """The importer takes the handle of every array and stack for a pair."""
    dtype, shape, _, handle, _ = c.tensor("handle")
    if (
        not (handle and dtype is dtypes.RESOURCE)
        and shape.merge(_NAME_PAIR) is None
        and c.effects.is_plain_to_importer()
    ):
        c.merge(shape, _NAME_PAIR, "the shapes of input 'handle' and of a handle")

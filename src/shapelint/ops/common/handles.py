"""Checking an input that is a handle, and what it stands for."""

from collections.abc import Sequence

from shapelint.diagnostics import Code, pluralize
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    MAYBE,
    SCALAR,
    UNKNOWN,
    UNKNOWN_SHAPE,
    DType,
    Handle,
    Shape,
    TensorType,
    Truth,
    all_of,
    dtypes,
    eq,
)

NAME_PAIR = Shape(2)
"""The older ops pass a resource as a reference to two strings: its container and its name."""


def container(c: InferenceContext, operand: Input, kind: str) -> Handle | None:
    """What an input stands for, if that is known. It must be of ``kind``."""
    handle = operand.handle
    if handle and handle.kind == "variable" and operand.dtype is not dtypes.RESOURCE:
        return None  # a string variable may hold the name of anything
    if handle and handle.kind != kind:
        message = "input '{}' must be a handle of kind '{}', but is of kind '{}'"
        c.fail(message, operand.name, kind, handle.kind, code=Code.HANDLE_MISMATCH)
    return handle


def variable(c: InferenceContext, operand: Input, dtype: DType | None = None) -> Shape:
    """The shape of the variable that an input refers to, by reference or by handle. It must hold ``dtype``."""
    tensor = operand.type
    if tensor.dtype and tensor.dtype.is_ref:
        return tensor.shape
    if tensor.handle is None:
        return UNKNOWN_SHAPE
    if (kind := tensor.handle.kind) != "variable":
        c.fail("input '{}' must be a variable, but is a {}", operand.name, kind, code=Code.HANDLE_MISMATCH)
    held = tensor.handle.parts[0]
    if held.dtype is not dtype:
        check_dtype(c, held, dtype, f"the variable in {operand}")
    return held.shape


def is_known(shape: Shape) -> bool:
    """Whether each size is a number or a formula."""
    return shape.rank is not None and UNKNOWN not in shape


def fits_declaration(shape: Shape, declared: Shape) -> Truth:
    """Whether ``shape`` has the rank and the sizes that a declaration fixes."""
    if shape == declared:
        return True
    if declared.rank is None or shape.rank is None:
        return declared.rank is None or MAYBE
    pairs = zip(shape, declared)
    return shape.rank == declared.rank and all_of(*(eq(size, fixed) for size, fixed in pairs if fixed is not UNKNOWN))


def prove_known_handle(c: InferenceContext, handle: Input) -> None:
    """A handle of unknown origin may stand for anything. The kernels take a resource or a variant as a scalar."""
    if handle.handle is None or (handle.handle.kind == "variable" and handle.dtype is dtypes.STRING.ref):
        c.cannot_prove("what input '{}' refers to is not known", handle.name, concern=Concern.UNKNOWN_CONTENT)
    elif handle.dtype in (dtypes.RESOURCE, dtypes.VARIANT) and handle.shape != SCALAR:
        c.cannot_prove("input '{}' may not be a single handle", handle.name, concern=Concern.UNKNOWN_SHAPE)


def prove_known_variable(c: InferenceContext, held_in: Input) -> None:
    """Leave the node unproved if the variable's shape is not fully known, since nothing can be shown to fit it."""
    if not is_known(variable(c, held_in)):
        message = "the shape of the variable in input '{}' is not known"
        c.cannot_prove(message, held_in.name, concern=Concern.UNKNOWN_SHAPE)


def check_dtype(c: InferenceContext, part: TensorType, used: DType | None, what: str) -> None:
    """Check that ``part``, which is what ``what`` holds, has the dtype that the node uses, if both are known."""
    if part.dtype and used and part.dtype.base is not used.base:
        c.fail("{} holds {}, but the node uses it as {}", what, part.dtype, used.base, code=Code.HANDLE_MISMATCH)


def check_dtypes(c: InferenceContext, parts: Sequence[TensorType], used: Sequence[DType | None], what: str) -> None:
    """Like `check_dtype`, for all the components of ``what``, if they are known."""
    if parts and len(parts) != len(used):
        message = "{} has {}, but the node uses {}"
        c.fail(message, what, pluralize(len(parts), "component"), len(used), code=Code.HANDLE_MISMATCH)
    for index, (part, dtype) in enumerate(zip(parts, used)):
        check_dtype(c, part, dtype, what if len(parts) == 1 else f"component {index} of {what}")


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
    return TensorType(None, SCALAR if c.op.outputs.dtypes[0] is dtypes.RESOURCE else NAME_PAIR, handle=handle)


def check_handle_shape(c: InferenceContext, handle: Input) -> None:
    """The importer takes the handle of every array and stack for a pair."""
    is_known_resource = handle.handle is not None and handle.dtype is dtypes.RESOURCE
    if not is_known_resource:
        merge_on_import(c, handle.shape, NAME_PAIR, "the shapes of input 'handle' and of a handle")


def merge_on_import(c: InferenceContext, a: Shape, b: Shape, what: str, code: Code = Code.SHAPE_MISMATCH) -> None:
    """Like ``c.merge``, for shapes that the importer compares and the kernel does not."""
    if a.merge(b) is not None:
        return
    if a.rank != b.rank and code is Code.SHAPE_MISMATCH:
        c.import_error("{} differ in rank: {} against {}", what, a, b, code=Code.RANK_MISMATCH)
    else:
        c.import_error("{} differ: {} against {}", what, a, b, code=code)


def one_for_each_output(c: InferenceContext, name: str, _: object) -> tuple[object, ...]:
    """The check of a list attr that describes the components which a node gives."""
    return c.attr_list(name, c.output_count)

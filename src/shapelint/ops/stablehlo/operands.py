"""What many ops read in the same way."""

from collections.abc import Sequence
from typing import TypeAlias

from shapelint.diagnostics import Code
from shapelint.errors import Undetermined
from shapelint.graph import FunctionRef
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, Dim, Shape, TensorType, ge

Numbers: TypeAlias = Input | tuple[int, ...]
"""An attr of an op, which is an input of its dynamic twin."""


def numbers(c: InferenceContext, given: Numbers, count: int, what: str) -> tuple[Dim, ...]:
    """``count`` integers. The compiler must know those of an input, once it knows the shapes of a request."""
    if isinstance(given, Input) and given.dtype and not given.dtype.is_integer:
        c.fail("the {} must be integers, but are {}", what, given.dtype, code=Code.DTYPE_MISMATCH)
    found = given.value() or (UNKNOWN,) * count if isinstance(given, Input) else given
    if len(found) != count:
        c.fail("there must be {} {}, but there are {}", count, what, len(found), code=Code.RANK_MISMATCH)
    if UNKNOWN in found:
        c.cannot_prove("the {} do not follow from the sizes of the inputs", what, concern=Concern.UNKNOWN_CONTENT)
    return tuple(found)


def sizes(c: InferenceContext, given: Numbers) -> Shape:
    """The shape of a result."""
    count = given.ranked(1)[0] if isinstance(given, Input) else len(given)
    if not isinstance(count, int):
        return Shape.unknown(None)
    found = numbers(c, given, count, "sizes of the result")
    for size in found:
        c.require(ge(size, 0), "the result would have the negative size {}", size)
    return Shape.of(found)


def one_for_each_result(c: InferenceContext, shapes: list[Shape]) -> list[Shape]:
    """Another number of results is no error, since a custom call may have changed between releases of JAX."""
    if len(shapes) != c.output_count:
        raise Undetermined(f"it has {c.output_count} results, and is known with {len(shapes)}")
    return shapes


def check_axes(c: InferenceContext, axes: Sequence[int], rank: int) -> None:
    if len(set(axes)) != len(axes) or not all(0 <= axis < rank for axis in axes):
        c.fail("{} are not distinct axes of a tensor of rank {}", list(axes), rank, code=Code.INVALID_ATTR)


def run_on_elements(
    c: InferenceContext, function: FunctionRef, operands: Sequence[Input], captures: Sequence[Input]
) -> None:
    """Walk a region that takes one element of each of ``operands``, so that nothing in it goes unseen."""
    elements = [TensorType(operand.dtype, SCALAR) for operand in operands]
    c.effects.call(function, [*elements, *(capture.type for capture in captures)])

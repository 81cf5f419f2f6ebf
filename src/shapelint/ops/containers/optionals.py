"""Optionals: a tuple of tensors, or nothing. The handle's length is 1 or 0 accordingly."""

from collections.abc import Sequence

from shapelint.diagnostics import Code
from shapelint.ops.common.handles import check_dtypes, container, held_to, is_known, one_for_each_output
from shapelint.ops.common.resources import given_its_handle
from shapelint.registry import ALL, Outputs, Proof, Results, any_value, defines, derived, named
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.types import SCALAR, DType, Handle, Shape, TensorType, eq, valued

_KIND = "optional"


def _optional(c: InferenceContext, optional: Input) -> Handle:
    optional.ranked(0)
    return container(c, optional, _KIND) or Handle(_KIND)


@defines("OptionalNone", proof=Proof())
def none(c: InferenceContext) -> Handle:
    return Handle(_KIND, length=0, empty=True)


@defines("OptionalFromValue", proof=Proof(data=ALL, any_shape=ALL, covers={"Toutput_types": any_value}))
def from_value(c: InferenceContext, components: Inputs, types: Sequence[DType] = named("Toutput_types")) -> Handle:
    parts = (component.type._replace(dtype=dtype) for component, dtype in zip(components, types))
    return Handle(_KIND, tuple(parts), length=1)


@defines("OptionalHasValue", proof=given_its_handle())
def has_value(c: InferenceContext, held: Handle = derived(_optional)) -> TensorType:
    return valued(SCALAR, [eq(held.length, 1)])


def _prove_value(
    c: InferenceContext, results: Results, output_shapes: Sequence[Shape], held: Handle = derived(_optional)
) -> None:
    c.assume(eq(held.length, 1), "the optional may have no value")
    for part, declared in zip(held.parts, output_shapes):
        if declared.rank is not None and not is_known(part.shape):
            c.cannot_prove("the shape of what the optional holds is not known", concern=Concern.UNKNOWN_SHAPE)


@defines(
    "OptionalGetValue",
    proof=Proof(
        data=ALL,
        any_shape="components",
        covers={"output_types": any_value, "output_shapes": any_value},
        check=_prove_value,
    ),
)
def get_value(
    c: InferenceContext,
    output_types: Sequence[DType],
    shapes: Sequence[Shape] = named("output_shapes", check=one_for_each_output),
    held: Handle = derived(_optional),
) -> Outputs:
    c.require(not held.empty, "the optional has no value", code=Code.HANDLE_MISMATCH)
    parts = held.parts or (TensorType(),) * len(output_types)
    check_dtypes(c, parts, output_types, "the optional")
    what = "the shapes that the node declares and that the optional holds"
    return [part._replace(shape=held_to(c, shape, part.shape, what)) for part, shape in zip(parts, shapes)]

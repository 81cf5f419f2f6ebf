"""Making, reading and assigning variables, whether they are passed by reference or as resources."""

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common.handles import merge_on_import, variable
from shapelint.ops.common.resources import shared_resource
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN_SHAPE, DType, Handle, Shape, TensorType, valued

_ASSIGNED = "the shapes of the variable and of its new value"


def _declare(c: InferenceContext, dtype: DType, shape: Shape) -> Handle:
    """A variable has its declared shape, relaxed to cover any other that the graph provably assigns to it."""
    if not c.effects.tracks_variables:
        return Handle("variable", (TensorType(dtype, shape),))
    handle = Handle("variable", declared=(shape,), resources=shared_resource(c))
    if (assigned := c.effects.read(handle)) and assigned.parts:
        shape = shape.relax(assigned.parts[0].shape)
    return evolve(handle, parts=(TensorType(dtype, shape),))


def _reference(handle: Handle) -> TensorType:
    return TensorType(None, handle.parts[0].shape, handle=handle)


@shape_fn("VarHandleOp")
def var_handle(c: InferenceContext) -> Handle:
    return _declare(c, c.attr("dtype"), c.attr("shape"))


@shape_fn("_VarHandlesOp")
def var_handles(c: InferenceContext) -> Outputs:
    columns = [c.attr_list(name, c.attr("N")) for name in ("dtypes", "shapes")]
    return [Handle("variable", (TensorType(dtype, shape),)) for dtype, shape in zip(*columns)]


@shape_fn("_XlaAotOnlyVarHandleOp")
def aot_var_handle(c: InferenceContext) -> Handle:
    return Handle("variable", (TensorType(c.attr("dtype"), c.attr("shape")),))


@shape_fn("VariableV2")
def variable_v2(c: InferenceContext) -> TensorType:
    return _reference(_declare(c, c.attr("dtype"), c.attr("shape")))


@shape_fn("Variable")
def variable_v1(c: InferenceContext) -> TensorType:
    """This op dates from when a scalar's shape and an unknown one were written alike."""
    shape = UNKNOWN_SHAPE if c.attr("shape") == SCALAR else c.attr("shape")
    return _reference(_declare(c, c.attr("dtype"), shape))


@shape_fn("TemporaryVariable")
def temporary_variable(c: InferenceContext) -> TensorType:
    return _reference(_declare(c, c.attr("dtype"), c.attr("shape")))


@shape_fn("DestroyTemporaryVariable")
def destroy_temporary_variable(c: InferenceContext) -> Shape:
    return c.input("ref")


@shape_fn("ReadVariableOp")
def read_variable(c: InferenceContext) -> Shape:
    """A variable that leaves sizes open has those of the value that it was last given."""
    shape = variable(c, "resource", c.attr("dtype"))
    if c.effects.is_proving and shape.static is None:
        use = c.effects.previous_use(0, harmless=("ReadVariableOp", "VarIsInitializedOp", "VariableShape"))
        if use and use.op == "AssignVariableOp":
            return use.inputs[1].shape
    return shape


@shape_fn("_ReadVariablesOp")
def read_variables(c: InferenceContext) -> Outputs:
    return [variable(c, port, dtype) for port, dtype in zip(c.ports("resources"), c.attr_list("dtypes", c.attr("N")))]


@shape_fn("VariableShape")
def variable_shape(c: InferenceContext) -> TensorType | Shape:
    shape = variable(c, "input")
    return Shape.unknown(1) if shape.rank is None else valued(Shape(shape.rank), shape)


@shape_fn("VarIsInitializedOp", "IsVariableInitialized")
def is_initialized(c: InferenceContext) -> Shape:
    return SCALAR


@shape_fn("DisableCopyOnRead", "DestroyResourceOp")
def manage(c: InferenceContext) -> None:
    return None


def _declared(c: InferenceContext, held: Shape) -> Shape:
    """The shape of the variable in the first input, before any assign widened it to ``held``."""
    handle = c.tensor(0).handle
    return handle.declared[0] if handle and handle.declared else held


def _assign(c: InferenceContext, held: Shape) -> Shape:
    """The variable's shape after it takes the node's value."""
    value, handle = c.input("value"), c.tensor(0).handle
    if c.attr("validate_shape"):
        return c.merge(held, value, _ASSIGNED)
    declared = _declared(c, held)
    if declared.merge(value) is None:
        message = "this changes the variable's shape from {} to {}"
        hint = "if that is meant, declare the variable with the sizes that vary left unknown"
        c.warn(message, declared, value, code=Code.VARIABLE_RESHAPED, hint=hint)
        c.effects.track_variables()
        if handle and handle.resources:
            c.effects.write(handle, Handle("variable", (TensorType(None, value),)))
    return value


@shape_fn("Assign")
def assign(c: InferenceContext) -> TensorType:
    return c.tensor("ref")._replace(shape=_assign(c, c.input("ref")))


@shape_fn("AssignVariableOp")
def assign_variable(c: InferenceContext) -> None:
    """The importer refuses a value of another shape if it can tell, although the kernel may accept it."""
    held = variable(c, "resource", c.attr("dtype"))
    merge_on_import(c, _declared(c, held), c.input("value"), _ASSIGNED)
    _assign(c, held)


@shape_fn("AssignAdd", "AssignSub", "AssignAddVariableOp", "AssignSubVariableOp")
def assign_update(c: InferenceContext) -> TensorType:
    held = variable(c, 0, c.attr("dtype", None))
    return c.tensor(0)._replace(shape=c.merge(held, c.input("value"), "the shapes of the variable and of its update"))


@shape_fn("CountUpTo", "ResourceCountUpTo")
def count_up_to(c: InferenceContext) -> Shape:
    return c.ranked(variable(c, 0, c.attr("T")), "the counter", 0)

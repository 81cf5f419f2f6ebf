"""Making, reading and assigning variables, whether they are passed by reference or as resources."""

from collections.abc import Sequence

from attrs import evolve

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import BOOLEANS, INDICES, NUMBERS
from shapelint.ops.common.handles import (
    fits_declaration,
    is_known,
    merge_on_import,
    one_for_each_output,
    prove_known_handle,
    prove_known_variable,
    variable,
)
from shapelint.ops.common.resources import NAMES, given_its_handle, prove_valid_name, shared_resource
from shapelint.registry import (
    ALL,
    Access,
    Makes,
    Outputs,
    Proof,
    Ranges,
    Results,
    Storage,
    Trait,
    Unprovable,
    any_value,
    checked,
    define,
    defines,
    named,
)
from shapelint.registry.traits import NO_TRAITS, Operator
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.rules.upstream import Upstream
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    UNKNOWN_SHAPE,
    DType,
    Handle,
    Shape,
    TensorType,
    Truth,
    ValueRange,
    dtypes,
    valued,
)

_ASSIGNED = "the shapes of the variable and of its new value"
_DECLARATION = {**NAMES, "dtype": any_value, "shape": any_value}


# Making variables


@defines(
    "VarHandleOp", traits=[Makes.VARIABLE], proof=Proof(data=ALL, covers={**_DECLARATION, "debug_name": any_value})
)
def var_handle(c: InferenceContext, dtype: DType, shape: Shape) -> Handle:
    """A variable has its declared shape, relaxed to cover any other that the graph assigns to it."""
    if not c.effects.tracks_variables:
        return Handle("variable", (TensorType(dtype, shape),))
    handle = Handle("variable", declared=(shape,), resources=shared_resource(c))
    if (assigned := c.effects.read(handle)) and assigned.parts:
        shape = shape.relax(assigned.parts[0].shape)
    return evolve(handle, parts=(TensorType(dtype, shape),))


@defines("_VarHandlesOp")
def var_handles(
    c: InferenceContext,
    types: Sequence[DType] = named("dtypes", check=one_for_each_output),
    shapes: Sequence[Shape] = checked(one_for_each_output),
) -> Outputs:
    return [Handle("variable", (TensorType(dtype, shape),)) for dtype, shape in zip(types, shapes)]


@defines("_XlaAotOnlyVarHandleOp")
def aot_var_handle(c: InferenceContext, dtype: DType, shape: Shape) -> Handle:
    return Handle("variable", (TensorType(dtype, shape),))


_REFERENCE = Proof(any_shape=ALL, covers=_DECLARATION, check=prove_valid_name)


@defines("VariableV2", traits=[Makes.VARIABLE], proof=_REFERENCE)
def reference(c: InferenceContext, dtype: DType, shape: Shape) -> TensorType:
    handle = var_handle(c, dtype, shape)
    return TensorType(None, handle.parts[0].shape, handle=handle)


define("TemporaryVariable", reference)


@defines("Variable", traits=[Makes.VARIABLE], proof=_REFERENCE)
def first_reference(c: InferenceContext, dtype: DType, shape: Shape) -> TensorType:
    """This op dates from when a scalar's shape and an unknown one were written alike."""
    return reference(c, dtype, UNKNOWN_SHAPE if shape == SCALAR else shape)


@defines("DestroyTemporaryVariable")
def destroy_temporary_variable(c: InferenceContext, ref: Input) -> Shape:
    return ref.shape


# Reading them


@defines("ReadVariableOp", traits=[Access.READ, Storage.ALIAS], proof=given_its_handle(dtype=any_value))
def read_variable(c: InferenceContext, resource: Input, dtype: DType) -> Shape:
    """A variable that leaves sizes open has those of the value that it was last given."""
    shape = variable(c, resource, dtype)
    if c.effects.is_proving and shape.static is None:
        use = c.effects.previous_use(resource.port, harmless=(Access.READ, Access.TEST, Trait.MEASURE))
        if use and Access.ASSIGN in use.traits:
            return use.inputs[1].shape
    return shape


@defines("_ReadVariablesOp", traits=[Storage.ALIAS])
def read_variables(c: InferenceContext, resources: Inputs, types: Sequence[DType] = named("dtypes")) -> Outputs:
    message = "attr 'dtypes' must have {} elements, but has {}"
    c.require(len(types) == len(resources), message, len(resources), len(types), code=Code.INVALID_ATTR)
    return [variable(c, resource, dtype) for resource, dtype in zip(resources, types)]


def _size_range(c: InferenceContext, results: Results) -> Ranges:
    return ValueRange.between(0, UNKNOWN)


@defines("VariableShape", traits=[Trait.MEASURE], ranges=_size_range, proof=given_its_handle(out_type=INDICES))
def variable_shape(c: InferenceContext, resource: Input, /) -> TensorType | Shape:
    shape = variable(c, resource)
    return Shape.unknown(1) if shape.rank is None else valued(Shape(shape.rank), shape)


@defines(
    "VarIsInitializedOp IsVariableInitialized",
    traits=[Access.TEST],
    proof=Proof(data=ALL, any_shape=ALL, covers={"dtype": any_value}),
)
def is_initialized(c: InferenceContext) -> Shape:
    return SCALAR


@defines("DisableCopyOnRead", proof=given_its_handle())
def manage(c: InferenceContext) -> None:
    return None


define("DestroyResourceOp", manage, proof=Unprovable("the resource may still be in use, in this run or a later one"))


# Assigning them


def _declared(target: Input, held: Shape) -> Shape:
    """The shape of a variable before any assign widened it to ``held``."""
    return target.handle.declared[0] if target.handle and target.handle.declared else held


def _assigned(c: InferenceContext, target: Input, held: Shape, value: Input, validate_shape: bool) -> Shape:
    """The variable's shape after it takes a value."""
    if validate_shape:
        return c.merge(held, value.shape, _ASSIGNED)
    declared = _declared(target, held)
    keeps_shape = fits_declaration(value.shape, declared)
    if keeps_shape is False:
        message = "this changes the variable's shape from {} to {}"
        hint = "if that is meant, declare the variable with the sizes that vary left unknown"
        c.warn(message, declared, value.shape, code=Code.VARIABLE_RESHAPED, hint=hint)
    if keeps_shape is False or (keeps_shape is not True and _may_reshape(c, target, value, keeps_shape)):
        c.effects.track_variables()
        if target.handle and target.handle.resources:
            c.effects.write(target.handle, Handle("variable", (TensorType(None, value.shape),)))
    return value.shape


def _may_reshape(c: InferenceContext, target: Input, value: Input, keeps_shape: Truth) -> bool:
    """Whether an assignment that may not keep the declared shape must widen the variable.

    Weights from a checkpoint are assumed to fit. An unchecked assignment to a reference is deliberate, so it widens.
    For a resource, older releases left the check off by default, so a contract requires the declared shape instead.
    """
    sources = c.effects.sources()
    origin = _before_cast(sources[value.port]).traits if sources else NO_TRAITS
    if Trait.CHECKPOINTING in origin:
        return False
    if target.dtype is not dtypes.RESOURCE:
        return True
    is_from_unfed_placeholder = Trait.MUST_BE_FED in origin and not c.effects.is_in_function
    if not c.effects.is_proving:
        # Keras's `set_weights` leaves such an assignment behind for each weight, and no signature can run one.
        return not (is_from_unfed_placeholder and c.effects.has_signatures)
    message = "the value, of shape {}, may change the variable's shape"
    if is_from_unfed_placeholder:
        c.assume(keeps_shape, message, value.shape)
        return False
    return not c.may_assume(keeps_shape, message, value.shape)


def _before_cast(value: Upstream) -> Upstream:
    """A saver casts what it restores if the variable was stored in another dtype."""
    return value.operands[0] if Operator.CAST in value.traits else value


def _prove_assignment(
    c: InferenceContext, results: Results, target: Input, value: Input, /, validate_shape: bool = True
) -> None:
    if validate_shape:
        prove_known_variable(c, target)
        c.prove(is_known(value.shape), "the shape of input 'value' is not known", concern=Concern.UNKNOWN_SHAPE)
    elif target.dtype is dtypes.RESOURCE:
        prove_known_handle(c, target)


_ASSIGN = Proof(
    data=ALL,
    any_shape=ALL,
    covers={"T": any_value, "dtype": any_value, "validate_shape": BOOLEANS, "use_locking": BOOLEANS},
    check=_prove_assignment,
)


@defines("Assign", traits=[Access.ASSIGN], proof=_ASSIGN)
def assign(c: InferenceContext, ref: Input, value: Input, validate_shape: bool) -> TensorType:
    return ref.type._replace(shape=_assigned(c, ref, ref.shape, value, validate_shape))


@defines("AssignVariableOp", traits=[Access.ASSIGN], proof=_ASSIGN)
def assign_variable(c: InferenceContext, resource: Input, value: Input, dtype: DType, validate_shape: bool) -> None:
    """The importer refuses a value of another shape if it can tell, although the kernel may accept it."""
    held = variable(c, resource, dtype)
    merge_on_import(c, _declared(resource, held), value.shape, _ASSIGNED)
    _assigned(c, resource, held, value, validate_shape)


@defines(
    "AssignAdd AssignSub AssignAddVariableOp AssignSubVariableOp",
    traits=[Access.ADJUST],
    proof=Proof(data=ALL, covers={"T": NUMBERS, "dtype": NUMBERS, "use_locking": BOOLEANS}, check=_prove_assignment),
)
def assign_update(c: InferenceContext, target: Input, value: Input, /, dtype: DType | None = None) -> TensorType:
    held = variable(c, target, dtype)
    return target.type._replace(shape=c.merge(held, value.shape, "the shapes of the variable and of its update"))


@defines("CountUpTo ResourceCountUpTo", proof=Unprovable("the counter may be at its limit"))
def count_up_to(c: InferenceContext, counter: Input, /, dtype: DType = named("T")) -> Shape:
    return c.ranked(variable(c, counter, dtype), "the counter", 0)

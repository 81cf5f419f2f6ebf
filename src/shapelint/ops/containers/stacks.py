"""The stacks on which the gradient of a dataflow loop saves the forward pass. A stack lasts for one run."""

from attrs import evolve

from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.common.handles import check_dtype, check_handle_shape, container, handle_tensor, prove_known_handle
from shapelint.registry import ALL, Proof, Results, Unprovable, any_value, defines, derived, named
from shapelint.rules import InferenceContext, Input
from shapelint.rules.effects import Popped
from shapelint.types import DType, Handle, TensorType, ge, lt

_KIND = "stack"


def _users(stack: Handle) -> Handle:
    """The cell in which a proof gathers the nodes that use a stack."""
    return evolve(stack, resources=frozenset(f"{name}[users]" for name in stack.resources))


def _stack(c: InferenceContext, handle: Input) -> Handle:
    stack = container(c, handle, _KIND) or Handle(_KIND, (TensorType(),))
    if c.effects.is_proving:
        c.effects.write(_users(stack), Handle(_KIND, resources=c.effects.resource()))
    return stack


def _prove_unbounded(c: InferenceContext, results: Results, max_size: Input | None = None) -> None:
    c.prove(max_size is None or lt(max_size.element(), 0), "more may be pushed than the stack has room for")


@defines("Stack StackV2", proof=Proof(covers={"elem_type": any_value, "stack_name": any_value}, check=_prove_unbounded))
def new_stack(c: InferenceContext, elem_type: DType, max_size: Input | None = None) -> TensorType:
    if max_size:
        max_size.ranked(0)
    return handle_tensor(c, Handle(_KIND, (TensorType(elem_type),), resources=c.effects.resource()))


def _prove_push(c: InferenceContext, results: Results, handle: Input) -> None:
    prove_known_handle(c, handle)


@defines(
    "StackPush StackPushV2",
    proof=Proof(data=ALL, any_shape=ALL, covers={"T": any_value, "swap_memory": BOOLEANS}, check=_prove_push),
)
def push(c: InferenceContext, elem: Input, dtype: DType = named("T"), stack: Handle = derived(_stack)) -> TensorType:
    item = elem.type._replace(dtype=dtype)
    check_dtype(c, stack.parts[0], dtype, "the stack")
    c.effects.write(stack, Handle(_KIND, (item,)), outlives_run=False)
    return item


def _popped(c: InferenceContext, stack: Handle = derived(_stack)) -> Popped | None:
    """In a proof, the very element that a pop takes. It is known only if one push and one pop share the stack."""
    users = c.effects.read(_users(stack)) if c.effects.is_proving else None
    return c.effects.popped() if users and len(users.resources) == 2 else None


def _prove_pop(
    c: InferenceContext,
    results: Results,
    elem_type: DType,
    stack: Handle = derived(_stack),
    popped: Popped | None = derived(_popped),
) -> None:
    content = c.effects.read(stack)
    is_filled = content is not None and [part.dtype for part in content.parts] == [elem_type]
    c.prove(is_filled and popped is not None and ge(popped.position, 0), "the stack may be empty")


@defines("StackPop StackPopV2", proof=Proof(data=ALL, any_shape=ALL, covers={"elem_type": any_value}, check=_prove_pop))
def pop(
    c: InferenceContext, elem_type: DType, stack: Handle = derived(_stack), popped: Popped | None = derived(_popped)
) -> TensorType:
    content = c.effects.read(stack)
    item = content.parts[0] if content and content.parts else TensorType()
    if item.dtype is not elem_type:
        return TensorType()
    return popped.type._replace(shape=popped.type.shape.refined(item.shape)) if popped and popped.type else item


@defines("StackClose StackCloseV2", proof=Unprovable("the stack may still be in use"))
def close(c: InferenceContext, handle: Input, stack: Handle = derived(_stack)) -> None:
    check_handle_shape(c, handle)

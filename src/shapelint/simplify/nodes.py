"""What the rewrites ask of a node, and the nodes that they make."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from shapelint import Body, DType, TensorType
from shapelint.definitions import Access, Makes, Role, Trait

IDENTITY = "Identity"
RECORD = "_output_shapes"
_VALUE_FIELDS = {DType.named("int32"): "int_val", DType.named("int64"): "int64_val", DType.named("bool"): "bool_val"}
_ONLY_LOOK = {*Makes, Access.READ, Access.TEST, Trait.MEASURE, Trait.RANDOM, Trait.COPY, *Role}
"""An op with one of these traits may be stateful or take a reference, and yet nothing misses it if it does not run."""


def has_effect(body: Body, name: str) -> bool:
    signature, traits = body.signature(name), body.traits(name)
    if signature is None or Trait.DATA_SOURCE in traits or Trait.NEXT_ELEMENT in traits:
        return signature is None or signature.is_stateful
    if Trait.COPY in traits and signature.is_stateful:  # it checks what it copies
        return True
    return traits.isdisjoint(_ONLY_LOOK) and (signature.is_stateful or any(each.is_ref for each in signature.inputs))


def is_pure(body: Body, name: str) -> bool:
    """Whether its outputs follow from its inputs alone, and it does nothing else."""
    signature, traits = body.signature(name), body.traits(name)
    if signature is None or signature.is_stateful or any(each.is_ref for each in signature.inputs):
        return False
    return Trait.INPUT not in traits and traits.isdisjoint(Role)


def functions_run_by(body: Body, name: str) -> Iterator[str]:
    signature = body.signature(name)
    if Trait.INLINED in body.traits(name):
        yield body.op(name)  # which may be a function's name
    for attr in signature.attrs if signature else ():
        if "func" in attr.type and (value := body.attrs(name).get(attr.name)):
            yield from (each.name for each in ([value] if attr.type == "func" else value))


def constant_of(tensor: TensorType) -> tuple[int, ...] | None:
    """The elements of a tensor of integers or booleans, if all are known."""
    if tensor.dtype not in _VALUE_FIELDS or tensor.value is None or tensor.dead:
        return None
    return tensor.value if all(isinstance(element, int) for element in tensor.value) else None


def remade(body: Body, name: str, op: str, inputs: Iterable[str], waits: Iterable[str]) -> Any:
    """A node for the place of another, on its device and with the shapes that it records."""
    node = body.node(name)
    node.op, node.input[:] = op, [*inputs, *(f"^{each}" for each in waits)]
    node.ClearField("experimental_type")
    for attr in set(node.attr) - {RECORD}:
        del node.attr[attr]
    return node


def identity(body: Body, name: str, operand: str, dtype: DType, waits: Iterable[str]) -> Any:
    node = remade(body, name, IDENTITY, [operand], waits)
    node.attr["T"].type = dtype.number
    if RECORD in node.attr:
        del node.attr[RECORD].list.shape[1:]
    return node


def constant(body: Body, name: str, tensor: TensorType, waits: Iterable[str]) -> Any:
    assert tensor.dtype is not None
    node = remade(body, name, "Const", [], waits)
    node.ClearField("attr")
    value = node.attr["value"].tensor
    node.attr["dtype"].type = value.dtype = tensor.dtype.number
    value.tensor_shape.SetInParent()
    for size in tensor.shape:
        value.tensor_shape.dim.add(size=size)
    getattr(value, _VALUE_FIELDS[tensor.dtype]).extend(tensor.value)
    return node


def add_beside(body: Body, node: Any, suffix: str) -> str:
    """Add a node under a free name that begins with the one that it has."""
    node.name = f"{node.name}/{suffix}"
    while node.name in body:
        node.name += "_"
    body.add_node(node)
    return str(node.name)

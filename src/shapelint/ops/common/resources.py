"""What queues, tables, iterators and other resources have in common."""

import re
from collections.abc import Mapping, Sequence

from shapelint.ops.common.handles import NAME_PAIR, container, prove_known_handle
from shapelint.ops.common.sizes import fresh_if_unknown
from shapelint.registry import ALL, Proof, Results, any_value
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.rules.binding import ANONYMOUS
from shapelint.types import Handle, Shape, TensorType

NAMES: Mapping[str, Coverage] = dict.fromkeys(("container", "shared_name"), any_value)
"""The coverage of the attrs that name a resource. Most kernels also need `prove_valid_name`."""
_CONTAINER = re.compile(r"([A-Za-z0-9.][A-Za-z0-9./-]*)?")


def identity(
    c: InferenceContext, container: str = "", shared_name: str = "", use_node_name_sharing: bool = False
) -> frozenset[str]:
    """The resource that a node makes, which every node with the same container and shared name refers to."""
    name = shared_name or (c.effects.node_name if use_node_name_sharing else "")
    return c.effects.resource("" if name in ("", ANONYMOUS) else f"{container}/{name}")


def prove_valid_name(c: InferenceContext, results: Results, container: str = "", shared_name: str = "") -> None:
    c.prove(bool(_CONTAINER.fullmatch(container)), "no container may be called {!r}", container, concern=Concern.ATTR)
    c.prove(not shared_name.startswith("_"), "a shared name may not start with '_'", concern=Concern.ATTR)


def prove_unshared(c: InferenceContext, results: Results, container: str, shared_name: str) -> None:
    """Leave a shared resource unproved.

    If another node made it first, the kernel checks it against this one's attrs.
    """
    prove_valid_name(c, results, container, shared_name)
    if shared_name:
        c.cannot_prove("another node may have made '{}' with other attrs", shared_name, concern=Concern.ATTR)


def _prove_first_handle(c: InferenceContext, results: Results, handle: Input, /) -> None:
    prove_known_handle(c, handle)


def given_its_handle(**covers: Coverage) -> Proof:
    """The proof of an op that succeeds on any data, if its first input is a handle of the right kind."""
    return Proof(data=ALL, any_shape=ALL, covers=covers, check=_prove_first_handle)


def shared_resource(c: InferenceContext) -> frozenset[str]:
    """`identity`, for a rule that only sometimes needs it. Asking for it stops similar nodes from sharing a result."""
    return identity(c, c.attr("container", ""), c.attr("shared_name", ""))


def _is_by_name(c: InferenceContext, operand: Input) -> bool:
    dtype = operand.dtype
    return dtype is not None and dtype.is_ref


def resource_in(c: InferenceContext, operand: Input, *kinds: str) -> Handle:
    """The handle in an input, which must be of one of ``kinds``. An unknown one has the first kind, and no parts."""
    if _is_by_name(c, operand):
        c.merge(operand.shape, NAME_PAIR, f"the shapes of {operand} and of a resource's name")
    handle = operand.handle
    return container(c, operand, handle.kind if handle and handle.kind in kinds else kinds[0]) or Handle(kinds[0])


def scalar_resource_in(c: InferenceContext, operand: Input, *kinds: str) -> Handle:
    """Like `resource_in`, for an op that insists on a scalar. Most take the first handle of a tensor of any shape."""
    if not _is_by_name(c, operand):
        operand.ranked(0)
    return resource_in(c, operand, *kinds)


def put(c: InferenceContext, handle: Handle, parts: Sequence[TensorType]) -> None:
    """Record that the node stores these components. Their values are forgotten, since producers are often fed."""
    c.effects.write(handle, Handle(handle.kind, tuple(part._replace(value=None, range=None) for part in parts)))


def contents(c: InferenceContext, handle: Handle, count: int) -> list[TensorType]:
    """The ``count`` components of what a resource holds, from its declaration and from all that is `put` in it."""
    declared = list(handle.parts) if len(handle.parts) == count else [TensorType()] * count
    if all(part.shape.static is not None for part in declared):
        return declared
    written = c.effects.read(handle)
    if written is None or len(written.parts) != count:
        return declared
    return [part.merge(known) or part for part, known in zip(declared, written.parts)]


def with_named_sizes(c: InferenceContext, tensor: TensorType) -> TensorType:
    """A tensor as it is taken out of a resource: each unknown size gets a name, so that its uses stay related."""
    if tensor.shape.rank is None:
        return tensor
    return tensor._replace(shape=Shape.of([fresh_if_unknown(c, dim) for dim in tensor.shape]))

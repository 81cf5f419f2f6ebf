"""Staging areas. They have no handle: the nodes that use one name it in their attrs."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from shapelint.diagnostics import pluralize
from shapelint.ops.common.handles import check_dtypes
from shapelint.ops.common.inputs import check_not_empty
from shapelint.ops.common.resources import NAMES, contents, identity, prove_valid_name, put, with_named_sizes
from shapelint.ops.common.sizes import at_least
from shapelint.registry import Outputs, Proof, Trait, Unprovable, any_value, defines, derived
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import SCALAR, DType, Handle, Shape, TensorType

_TAKE = Unprovable("it waits for an element that may never be staged")


def _maps(actions: str) -> list[str]:
    return [f"{kind}{action}" for kind in ("Map", "OrderedMap") for action in actions.split()]


class _Area(NamedTuple):
    resources: frozenset[str]

    def slot(self, slot: object = "all") -> Handle:
        """A whole staging area, or one slot of a map, whose components are put in and taken out separately."""
        return Handle(f"staged {slot}", resources=self.resources)

    def take(self, c: InferenceContext, slot: object) -> TensorType:
        return with_named_sizes(c, contents(c, self.slot(slot), 1)[0])


def _area(c: InferenceContext, container: str, shared_name: str) -> _Area:
    return _Area(identity(c, container, shared_name, use_node_name_sharing=True))


@defines("Stage", traits=[Trait.DATA_SUPPLY], proof=Unprovable("the staging area may stay full"))
def stage(c: InferenceContext, values: Inputs, dtypes: Sequence[DType], area: _Area = derived(_area)) -> None:
    put(c, area.slot(), [each.type._replace(dtype=dtype) for each, dtype in zip(values, dtypes)])


@defines("Unstage StagePeek", proof=_TAKE)
def unstage(
    c: InferenceContext, dtypes: Sequence[DType], index: Input | None = None, area: _Area = derived(_area)
) -> Outputs:
    if index:
        index.ranked(0)
    if staged := c.effects.read(area.slot()):
        check_dtypes(c, staged.parts, dtypes, "the staging area")
    return [with_named_sizes(c, part) for part in contents(c, area.slot(), c.output_count)]


def _slots(c: InferenceContext, indices: Input, count: int) -> tuple[int, ...] | None:
    """The slot of each of the node's ``count`` tensors, if they are known."""
    c.same(indices.shape.size, count, "the numbers of indices and of components")
    slots = indices.constants()
    if slots and any(a >= b for a, b in pairwise(slots)):
        c.fail("input 'indices' must rise, but is {}", list(slots))
    return slots


@defines(
    _maps("Stage"),
    traits=[Trait.DATA_SUPPLY],
    proof=Unprovable("the map may stay full, or have a component for the key already"),
)
def map_stage(
    c: InferenceContext,
    key: Input,
    indices: Input,
    values: Inputs,
    dtypes: Sequence[DType],
    area: _Area = derived(_area),
) -> None:
    check_not_empty(c, key)
    put(c, area.slot("key"), [TensorType(None, key.shape)])
    slots, parts, count = _slots(c, indices, len(values)), [each.type for each in values], len(dtypes)
    if len(parts) == count:  # the kernel stores a whole tuple in order, whatever the indices are
        slots = tuple(range(count))
    elif not slots:  # anything may go to any slot
        slots, parts = tuple(range(count)), [TensorType()] * count
    for slot, part in zip(slots, parts):
        c.require(0 <= slot < count, "index {} is beyond the map's {}", slot, pluralize(count, "component"))
        put(c, area.slot(slot), [part])


@defines(_maps("Peek Unstage UnstageNoKey"), proof=_TAKE)
def map_unstage(
    c: InferenceContext,
    indices: Input,
    dtypes: Sequence[DType],
    key: Input | None = None,
    area: _Area = derived(_area),
) -> Outputs:
    slots = _slots(c, indices, len(dtypes))
    if slots:
        at_least(c, slots[0], 0, "an index")
    values = [area.take(c, slot) for slot in slots] if slots else [TensorType()] * len(dtypes)
    return values if key else [area.take(c, "key"), *values]


@defines(
    ["StageSize", "StageClear", *_maps("Size IncompleteSize Clear")],
    proof=Proof(
        covers={**NAMES, **dict.fromkeys(("capacity", "memory_limit", "dtypes"), any_value)}, check=prove_valid_name
    ),
)
def manage(c: InferenceContext) -> Shape:
    return SCALAR

"""Staging areas. They have no handle: the nodes that use one name it in their attrs."""

from itertools import pairwise

from shapelint.diagnostics import pluralize
from shapelint.ops.common.handles import check_dtypes
from shapelint.ops.common.inputs import check_not_empty, optional_scalars
from shapelint.ops.common.resources import contents, named, put, shared_resource
from shapelint.ops.common.sizes import at_least
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Handle, Shape, TensorType


def _maps(*actions: str) -> list[str]:
    return [f"{kind}{action}" for kind in ("Map", "OrderedMap") for action in actions]


def _area(c: InferenceContext, slot: object = "all") -> Handle:
    """A staging area, or one slot of a map, whose components are put in and taken out separately."""
    return Handle(f"staged {slot}", resources=shared_resource(c, named_after_node=True))


@shape_fn("Stage")
def stage(c: InferenceContext) -> None:
    put(c, _area(c), [part._replace(dtype=dtype) for part, dtype in zip(c.arguments, c.attr("dtypes"))])


@shape_fn("Unstage", "StagePeek")
def unstage(c: InferenceContext) -> Outputs:
    optional_scalars(c, "index")
    if staged := c.effects.read(_area(c)):
        check_dtypes(c, staged.parts, c.attr("dtypes"), "the staging area")
    return [named(c, part) for part in contents(c, _area(c), c.output_count)]


def _indices(c: InferenceContext, count: int) -> tuple[int, ...] | None:
    """The input ``indices``, if it is known. It has an element for each of the node's ``count`` tensors."""
    c.same(c.input("indices").size, count, "the numbers of indices and of components")
    indices = c.constants("indices")
    if indices and any(a >= b for a, b in pairwise(indices)):
        c.fail("input 'indices' must rise, but is {}", list(indices))
    return indices


def _check_slots(c: InferenceContext, indices: tuple[int, ...], slots: int) -> None:
    for index in indices:
        if not 0 <= index < slots:
            c.fail("index {} is beyond the map's {}", index, pluralize(slots, "component"))


@shape_fn(*_maps("Stage"))
def map_stage(c: InferenceContext) -> None:
    values, slots = c.tensors("values"), len(c.attr("dtypes"))
    check_not_empty(c, "key")
    put(c, _area(c, "key"), [TensorType(None, c.input("key"))])
    indices = _indices(c, len(values))
    if len(values) == slots:  # the kernel stores a whole tuple in order, whatever the indices are
        indices = tuple(range(slots))
    elif not indices:  # anything may go to any slot
        indices, values = tuple(range(slots)), (TensorType(),) * slots
    _check_slots(c, indices, slots)
    for slot, value in zip(indices, values):
        put(c, _area(c, slot), [value])


def _take(c: InferenceContext, slot: object) -> TensorType:
    return named(c, contents(c, _area(c, slot), 1)[0])


@shape_fn(*_maps("Peek", "Unstage", "UnstageNoKey"))
def map_unstage(c: InferenceContext) -> Outputs:
    count = len(c.attr("dtypes"))
    indices = _indices(c, count)
    if indices:
        at_least(c, indices[0], 0, "an index")
    values = [_take(c, slot) for slot in indices] if indices else [TensorType()] * count
    return values if c.has_input("key") else [_take(c, "key"), *values]


@shape_fn("StageSize", "StageClear", *_maps("Size", "IncompleteSize", "Clear"))
def manage(c: InferenceContext) -> Shape:
    return SCALAR

"""The three tensors that make a sparse one: indices, values and dense shape."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from shapelint.ops.common.inputs import spelt_shape
from shapelint.registry import Output
from shapelint.rules import InferenceContext, Key
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, Shape, any_of, eq, ge, lt, valued


class Sparse(NamedTuple):
    entries: Dim
    rank: Dim
    shape: Shape
    """The dense shape, as it is given: only `checked_shape` rules out negative sizes."""

    def checked_shape(self, c: InferenceContext) -> Shape:
        for size in self.shape if self.shape.rank else ():
            c.require(ge(size, 0), "the dense shape {} holds a negative size", self.shape)
        return self.shape


def check_room(c: InferenceContext, entries: Dim, shape: Shape) -> None:
    message = "there are {} entries, but the dense shape {} has no elements"
    c.require(any_of(eq(entries, 0), ge(shape.size, 1)), message, entries, shape)


def sparse_input(c: InferenceContext, indices: Key, values: Key, shape: Key) -> Sparse:
    entries, rank = c.input(indices, 2)
    entries = c.same(entries, c.input(values, 1)[0], "the numbers of indices and of values")
    rank = c.same(rank, c.input(shape, 1)[0], "the lengths of an index and of the dense shape")
    return Sparse(entries, rank, spelt_shape(c, shape, rank))


def sparse_inputs(c: InferenceContext, indices: str, values: str, shapes: str) -> list[Sparse]:
    """The sparse tensors that three list inputs make."""
    if (given := len(c.ports(values))) != (wanted := len(c.ports(indices))):
        c.fail("there are {} sparse tensors, but values for {}", wanted, given)
    return [sparse_input(c, *ports) for ports in zip(c.ports(indices), c.ports(values), c.ports(shapes))]


def sparse_result(entries: Dim, shape: Shape, rank: Dim = UNKNOWN) -> tuple[Output, Output, Output]:
    """A sparse tensor of dense shape ``shape``. ``rank`` matters only if that has none."""
    if shape is UNKNOWN_SHAPE:
        return Shape(entries, rank), Shape(entries), Shape(rank)
    return Shape(entries, len(shape)), Shape(entries), valued(Shape(len(shape)), shape)


def sparse_results(results: Iterable[tuple[Output, ...]]) -> list[Output]:
    """Several of `sparse_result` as ops list them: all their indices, then their values, then their dense shapes."""
    return [part for parts in zip(*results) for part in parts]


def check_indices(c: InferenceContext, key: Key, shape: Shape, *, ordered: bool = False) -> None:
    """Check that an input's indices lie within ``shape`` and, if ``ordered``, that they strictly increase."""
    check_room(c, c.input(key)[0], shape)
    if not shape.rank or not (flat := c.constants(key)):
        return
    indices = [list(flat[start : start + len(shape)]) for start in range(0, len(flat), len(shape))]
    for size, column in zip(shape, zip(*indices)):
        for extreme in (min(column), max(column)):
            index = indices[column.index(extreme)]
            c.require(extreme >= 0 and lt(extreme, size), "the index {} is outside the dense shape {}", index, shape)
    for before, after in pairwise(indices if ordered else ()):
        if before >= after:
            c.fail("the indices must increase, but {} follows {}", after, before, hint="SparseReorder sorts them")

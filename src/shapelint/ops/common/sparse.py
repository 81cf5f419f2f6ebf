"""The three tensors that make a sparse one: indices, values and dense shape."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from shapelint.ops.common.inputs import spelt_shape
from shapelint.ops.common.ranges import coordinates_in, is_ordered, lies_inside, spelt
from shapelint.registry import Output, Ranges, Results, derived, named
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.types import (
    MAX_INT,
    UNKNOWN,
    UNKNOWN_SHAPE,
    Dim,
    Shape,
    SymbolKind,
    TensorType,
    any_of,
    eq,
    ge,
    le,
    lt,
    minimum,
    valued,
)
from shapelint.types.ranges import ColumnRanges

MAX_INT32 = 2**31 - 1


class Sparse(NamedTuple):
    """A sparse tensor among a node's inputs."""

    indices: Input
    values: Input
    entries: Dim
    rank: Dim
    shape: Shape
    """The dense shape, as it is given: only `checked_shape` rules out negative sizes."""

    def checked_shape(self, c: InferenceContext) -> Shape:
        for size in self.shape if self.shape.rank else ():
            c.require(ge(size, 0), "the dense shape {} holds a negative size", self.shape)
        return self.shape


# Reading them


def sparse_input(c: InferenceContext, indices: Input, values: Input, shape: Input, /) -> Sparse:
    """As a rule that a parameter is derived from, this takes the op's first three inputs."""
    entries, rank = indices.ranked(2)
    entries = c.same(entries, values.ranked(1)[0], "the numbers of indices and of values")
    rank = c.same(rank, shape.ranked(1)[0], "the lengths of an index and of the dense shape")
    if (dense := spelt_shape(c, shape, rank)) is UNKNOWN_SHAPE:  # which it also is if it has too many axes
        c.note_unanswered(Concern.UNKNOWN_CONTENT, shape.port)
    return Sparse(indices, values, entries, rank, dense)


def sparse_named(prefix: str) -> Sparse:
    """A parameter's default that gives it the sparse tensor whose inputs are ``{prefix}indices`` and so on."""

    def sparse_tensor(
        c: InferenceContext,
        indices: Input = named(f"{prefix}indices"),
        values: Input = named(f"{prefix}values"),
        shape: Input = named(f"{prefix}shape"),
    ) -> Sparse:
        return sparse_input(c, indices, values, shape)

    return derived(sparse_tensor)


def sparse_inputs(c: InferenceContext, indices: Inputs, values: Inputs, shapes: Inputs, /) -> list[Sparse]:
    """The sparse tensors that three list inputs make."""
    if len(values) != len(indices):
        c.fail("there are {} sparse tensors, but values for {}", len(indices), len(values))
    return [sparse_input(c, *parts) for parts in zip(indices, values, shapes)]


# Giving them


def sparse_result(entries: Dim, shape: Shape, rank: Dim = UNKNOWN) -> tuple[Output, Output, Output]:
    """A sparse tensor of dense shape ``shape``. ``rank`` matters only if that has none."""
    if shape is UNKNOWN_SHAPE:
        return Shape(entries, rank), Shape(entries), Shape(rank)
    return Shape(entries, len(shape)), Shape(entries), valued(Shape(len(shape)), shape)


def sparse_results(results: Iterable[tuple[Output, ...]]) -> list[Output]:
    """Several of `sparse_result` as ops list them: all their indices, then their values, then their dense shapes."""
    return [part for parts in zip(*results) for part in parts]


def longest_row(c: InferenceContext, entries: Dim) -> Dim:
    """The length of the longest of the rows that ``entries`` are dealt into."""
    return c.fresh() if entries is UNKNOWN else c.fresh(minimum(entries, 1), entries)


def made_indices(dense_shape: TensorType) -> ColumnRanges | None:
    """The range of the indices that an op makes itself, and so makes valid."""
    return coordinates_in(spelt(dense_shape), is_ordered=True)


def valid_result(c: InferenceContext, results: Results) -> Ranges:
    """The range rule of an op whose result is one sparse tensor with `made_indices`."""
    return [made_indices(results[2]), None, None]


def moved_indices(sources: Sequence[tuple[Input, Shape]], shape: Shape) -> ColumnRanges | None:
    """The range of indices that are moved into the dense shape ``shape``.

    It is known only if they were in range before, since the kernels pass on invalid ones.
    """
    for indices, old in sources:
        if not old.rank or indices.shape.rank != 2 or lies_inside(indices.type, old) is not True:
            return None
    return coordinates_in(shape, is_ordered=all(is_ordered(indices.type) for indices, _ in sources))


# Checking them


def check_room(c: InferenceContext, entries: Dim, shape: Shape) -> None:
    message = "there are {} entries, but the dense shape {} has no elements"
    c.require(any_of(eq(entries, 0), ge(shape.size, 1)), message, entries, shape)


def check_indices(c: InferenceContext, indices: Input, shape: Shape, *, ordered: bool = False) -> None:
    """Check that known indices lie within ``shape`` and, if ``ordered``, that they strictly increase."""
    check_room(c, indices.shape[0], shape)
    if not shape.rank or not (flat := indices.constants()):
        return
    listed = [list(flat[start : start + len(shape)]) for start in range(0, len(flat), len(shape))]
    for size, column in zip(shape, zip(*listed)):
        for extreme in (min(column), max(column)):
            index = listed[column.index(extreme)]
            c.require(extreme >= 0 and lt(extreme, size), "the index {} is outside the dense shape {}", index, shape)
    for before, after in pairwise(listed if ordered else ()):
        if before >= after:
            c.fail("the indices must increase, but {} follows {}", after, before, hint="SparseReorder sorts them")


def prove_indices(c: InferenceContext, indices: Input, shape: Shape, *, ordered: bool = False) -> None:
    """Prove, by their ranges, what `check_indices` checks of the indices that it knows."""
    if not shape.rank or indices.shape.rank != 2:
        c.cannot_prove("the dense shape of the sparse tensor is not known", concern=Concern.UNKNOWN_CONTENT)
        return
    c.prove(lies_inside(indices.type, shape), "an index may lie outside the dense shape {}", shape)
    if ordered and not is_ordered(indices.type):
        c.cannot_prove("the indices may be out of order, or repeated", concern=Concern.VALUES)


def assume_countable(c: InferenceContext, shape: Shape, most: int = MAX_INT) -> None:
    """Require a dense shape's product not to overflow. No real tensor has that shape, so nothing else limits it."""
    if shape.rank is None:
        return
    is_fed = any(name.kind is SymbolKind.VALUE for name in shape.symbols)
    if is_fed or math.prod(size for size in shape if isinstance(size, int)) > MAX_INT32:
        c.assume(le(shape.size, most), "the kernel may not count the elements of {}", shape, concern=Concern.OVERFLOW)


def prove_valid(c: InferenceContext, *tensors: Sparse, ordered: bool = False) -> None:
    for sparse in tensors:
        prove_indices(c, sparse.indices, sparse.shape, ordered=ordered)
        assume_countable(c, sparse.shape)


def prove_first_valid(c: InferenceContext, results: Results, sparse: Sparse = derived(sparse_input)) -> None:
    """The check of a proof for an op whose first three inputs are a sparse tensor, in any order of its entries."""
    prove_valid(c, sparse)

"""Arrays of sets, whose members lie along the last dim of a dense or sparse tensor."""

from shapelint.ops.common.attrs import one_of
from shapelint.ops.common.coverage import BOOLEANS, PLAIN
from shapelint.ops.common.sizes import at_least
from shapelint.ops.common.sparse import (
    Sparse,
    check_indices,
    longest_row,
    made_indices,
    prove_indices,
    sparse_named,
    sparse_result,
)
from shapelint.registry import Outputs, Proof, Ranges, Results, any_value, checked, define, defines, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape, ValueRange, ge, range_of

Sets = Input | Sparse
_COVERS = {"T": PLAIN, "validate_indices": BOOLEANS}
_SETS = sparse_named("set_")


def _groups(c: InferenceContext, sets: Sets, validate_indices: bool) -> Shape:
    """The shape of the array."""
    if isinstance(sets, Input):
        return sets.ranked(min_rank=2)[:-1]
    at_least(c, sets.rank, 2, "the rank of an array of sets")
    shape = sets.checked_shape(c)
    if validate_indices:
        check_indices(c, sets.indices, shape, ordered=True)
    return shape[:-1]


def _members(sets: Sets) -> Input:
    return sets if isinstance(sets, Input) else sets.values


def _prove_sets(c: InferenceContext, sets: Sets) -> None:
    """The kernels count on the order of the indices, whether or not they are asked to validate it."""
    if isinstance(sets, Sparse):
        prove_indices(c, sets.indices, sets.shape, ordered=True)
    c.assume(ge(sets.shape[:-1].size, 1), "the array of sets of shape {} may be empty", sets.shape)


def _size_range(c: InferenceContext, results: Results, sets: Sparse = _SETS) -> Ranges:
    return ValueRange.between(0, sets.entries)


def _prove_size(c: InferenceContext, results: Results, sets: Sparse = _SETS) -> None:
    _prove_sets(c, sets)


@defines("SetSize", ranges=_size_range, proof=Proof(data="set_indices set_values", covers=_COVERS, check=_prove_size))
def set_size(c: InferenceContext, validate_indices: bool, sets: Sparse = _SETS) -> Shape:
    return _groups(c, sets, validate_indices)


def _define_operation(op: str, first: Sets, second: Sets, data: str) -> None:
    """``first`` and ``second`` are the defaults of the parameters that read the operands."""

    def operate(
        c: InferenceContext,
        validate_indices: bool,
        set_operation: str = checked(one_of("a-b", "b-a", "intersection", "union", any_case=True)),
        a: Sets = first,
        b: Sets = second,
    ) -> Outputs:
        shapes = [_groups(c, sets, validate_indices) for sets in (a, b)]
        groups = c.merge_all(shapes, "the shapes of the arrays of sets")
        entries = c.fresh(most=_members(a).shape.size + _members(b).shape.size)
        return sparse_result(entries, groups + Shape(longest_row(c, entries)))

    def ranges(c: InferenceContext, results: Results, a: Sets = first, b: Sets = second) -> Ranges:
        members = range_of(_members(a).type).union(range_of(_members(b).type))
        return [made_indices(results[2]), members.weakened(), None]

    def prove(c: InferenceContext, results: Results, a: Sets = first, b: Sets = second) -> None:
        _prove_sets(c, a)
        _prove_sets(c, b)

    define(
        op, operate, ranges=ranges, proof=Proof(data=data, covers={**_COVERS, "set_operation": any_value}, check=prove)
    )


_define_operation("DenseToDenseSetOperation", named("set1"), named("set2"), "set1 set2")
_define_operation("DenseToSparseSetOperation", named("set1"), sparse_named("set2_"), "set1 set2_indices set2_values")
_define_operation(
    "SparseToSparseSetOperation",
    sparse_named("set1_"),
    sparse_named("set2_"),
    "set1_indices set1_values set2_indices set2_values",
)

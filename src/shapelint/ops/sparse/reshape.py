"""Giving the entries of a sparse tensor another dense shape."""

from shapelint.diagnostics import Code
from shapelint.ops.common.elements import addressed, coordinates
from shapelint.ops.common.inputs import spelt_shape
from shapelint.ops.common.ranges import spelt
from shapelint.ops.common.sizes import at_least, equal_shapes
from shapelint.ops.common.sparse import check_room, moved_indices, prove_indices, sparse_result
from shapelint.registry import Outputs, Proof, Ranges, Results, defines
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Shape, all_of, divides, eq, ge, gt, valued


def _solve(c: InferenceContext, old: Shape, new: Shape) -> Shape:
    """``new`` with its -1 worked out. A symbolic size that may be negative may also be that -1."""
    for size in new:
        at_least(c, size, -1, "a size of the new shape")
    if new.count(-1) > 1:
        c.fail("the new shape {} has more than one -1", new)
    doubtful = [axis for axis, size in enumerate(new) if ge(size, 0) is not True]
    if not doubtful:
        c.same(old.size, new.size, f"the numbers of elements of {old} and {new}")
    elif len(doubtful) == 1:
        rest = new.without(*doubtful).size
        if -1 in new:
            fits = all_of(gt(rest, 0), divides(rest, old.size))
            c.require(fits, "the dense shape {} cannot be reshaped to {}", old, new, code=Code.SHAPE_MISMATCH)
        if -1 in new or gt(rest, 0) is True:
            return new.replaced(doubtful[0], old.size // rest)
    return Shape.of(UNKNOWN if axis in doubtful else size for axis, size in enumerate(new))


def _ranges(c: InferenceContext, results: Results, input_indices: Input, input_shape: Input) -> Ranges:
    return [moved_indices([(input_indices, spelt(input_shape.type))], spelt(results[1])), None]


def _prove(c: InferenceContext, results: Results, input_indices: Input, input_shape: Input, new_shape: Input) -> None:
    """Only a literal -1 may be left for the kernel to work out."""
    old, new, solved = spelt(input_shape.type), spelt(new_shape.type), spelt(results[1])
    prove_indices(c, input_indices, old)
    if solved.rank is None or UNKNOWN in solved:
        c.cannot_prove("the new dense shape is not known", concern=Concern.UNKNOWN_CONTENT)
        return
    for size in new:
        c.assume(size == -1 or ge(size, 0), "input 'new_shape' may hold a negative size")
    if -1 not in new:
        c.assume(eq(old.size, new.size), "{} and {} may differ in their numbers of elements", old, new)


@defines("SparseReshape", ranges=_ranges, proof=Proof(data="input_indices", check=_prove))
def sparse_reshape(c: InferenceContext, input_indices: Input, input_shape: Input, new_shape: Input) -> Outputs:
    entries, rank = input_indices.ranked(2)
    c.same(rank, input_shape.ranked(1)[0], "the lengths of an index and of the dense shape")
    (new_rank,) = new_shape.ranked(1)
    old, new = input_shape.as_shape(), spelt_shape(c, new_shape, new_rank)
    new = new if new is UNKNOWN_SHAPE else _solve(c, old, new)
    if c.effects.is_proving or equal_shapes(old, new) is False:
        check_room(c, entries, old)  # the kernel hands on the entries unread if the shape stays the same
    indices, _, shape = sparse_result(entries, new, new_rank)
    if new.static and new.size and (offsets := addressed(input_indices.type, old)):
        indices = valued(Shape(entries, len(new)), [i for offset in offsets for i in coordinates(offset, new.static)])
    return indices, shape

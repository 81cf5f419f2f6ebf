"""Giving the entries of a sparse tensor another dense shape."""

from shapelint.diagnostics import Code
from shapelint.ops.common.elements import addressed, coordinates
from shapelint.ops.common.inputs import spelt_shape
from shapelint.ops.common.sizes import at_least, equal_shapes
from shapelint.ops.common.sparse import check_room, sparse_result
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Shape, all_of, divides, ge, gt, valued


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


@shape_fn("SparseReshape")
def sparse_reshape(c: InferenceContext) -> Outputs:
    entries, rank = c.input("input_indices", 2)
    c.same(rank, c.input("input_shape", 1)[0], "the lengths of an index and of the dense shape")
    (new_rank,) = c.input("new_shape", 1)
    old, new = c.shape_from("input_shape"), spelt_shape(c, "new_shape", new_rank)
    new = new if new is UNKNOWN_SHAPE else _solve(c, old, new)
    if c.effects.is_proving or equal_shapes(old, new) is False:
        check_room(c, entries, old)  # the kernel hands on the entries unread if the shape stays the same
    indices, _, shape = sparse_result(entries, new, new_rank)
    if new.static and new.size and (offsets := addressed(c.tensor("input_indices"), old)):
        indices = valued(Shape(entries, len(new)), [i for offset in offsets for i in coordinates(offset, new.static)])
    return indices, shape

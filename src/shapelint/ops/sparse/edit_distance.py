"""The distance between sequences that are held in sparse tensors."""

from shapelint.ops.common.sparse import sparse_input
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape, maximum


def _dense_shape(c: InferenceContext, side: str) -> Shape:
    sparse = sparse_input(c, f"{side}_indices", f"{side}_values", f"{side}_shape")
    return c.ranked(sparse.checked_shape(c), f"the {side}", min_rank=2)


@shape_fn("EditDistance")
def edit_distance(c: InferenceContext) -> Shape:
    """The result has the greater of the two sizes on each axis but the last, along which the sequences lie."""
    hypothesis, truth = _dense_shape(c, "hypothesis"), _dense_shape(c, "truth")
    rank = truth.rank if hypothesis.rank is None else hypothesis.rank
    truth = c.ranked(truth, "the truth", rank)
    return Shape.of([maximum(hypothesis[axis], truth[axis]) for axis in range(len(truth) - 1)])

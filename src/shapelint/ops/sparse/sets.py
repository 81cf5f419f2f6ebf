"""Arrays of sets, whose members lie along the last dim of a dense or sparse tensor."""

from shapelint.ops.common.attrs import attr_choice
from shapelint.ops.common.sizes import at_least
from shapelint.ops.common.sparse import check_indices, sparse_input, sparse_result
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape


def _sparse_sets(c: InferenceContext, name: str) -> Shape:
    sparse = sparse_input(c, f"{name}_indices", f"{name}_values", f"{name}_shape")
    at_least(c, sparse.rank, 2, "the rank of an array of sets")
    shape = sparse.checked_shape(c)
    if c.attr("validate_indices"):
        check_indices(c, f"{name}_indices", shape, ordered=True)
    return shape


@shape_fn("SetSize")
def set_size(c: InferenceContext) -> Shape:
    return _sparse_sets(c, "set")[:-1]


@shape_fn("DenseToDenseSetOperation", "DenseToSparseSetOperation", "SparseToSparseSetOperation")
def set_operation(c: InferenceContext) -> Outputs:
    attr_choice(c, "set_operation", ("a-b", "b-a", "intersection", "union"), any_case=True)
    a, b = (c.input(name, min_rank=2) if c.has_input(name) else _sparse_sets(c, name) for name in ("set1", "set2"))
    return sparse_result(c.fresh(), c.merge(a[:-1], b[:-1], "the shapes of the arrays of sets") + Shape(c.fresh()))

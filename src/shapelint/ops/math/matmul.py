"""Matrix products."""

from shapelint.ops.common.matrices import matrix_product
from shapelint.registry import Results, shape_fn
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape, simpler


def product_cost(
    c: InferenceContext, results: Results, a: Input, b: Input, /, transpose_a: bool = False, transpose_b: bool = False
) -> Shape:
    left, right = a.ranked(2).transposed(transpose_a), b.ranked(2).transposed(transpose_b)
    return Shape(left[0], simpler(left[1], right[0]), right[1])


@shape_fn("MatMul", "SparseMatMul", "_MklMatMul")
def matmul(c: InferenceContext) -> Shape:
    a = c.input("a", 2).transposed(c.attr("transpose_a"))
    b = c.input("b", 2).transposed(c.attr("transpose_b"))
    return matrix_product(c, a, b)


def _batched_operands(c: InferenceContext) -> tuple[Shape, Shape]:
    return c.input("x", min_rank=2).transposed(c.attr("adj_x")), c.input("y", min_rank=2).transposed(c.attr("adj_y"))


@shape_fn("BatchMatMul", "_MklBatchMatMul")
def batch_matmul(c: InferenceContext) -> Shape:
    x, y = _batched_operands(c)
    return c.merge(x[:-2], y[:-2], "batch shapes") + matrix_product(c, x, y)


@shape_fn("BatchMatMulV2", "BatchMatMulV3", "_MklBatchMatMulV2", "_MklFusedBatchMatMulV2")
def broadcasting_batch_matmul(c: InferenceContext) -> Shape:
    x, y = _batched_operands(c)
    return c.broadcast(x[:-2], y[:-2], "batch shapes") + matrix_product(c, x, y)

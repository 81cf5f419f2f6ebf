"""Matrix products."""

from shapelint.refiner import InferenceContext
from shapelint.registry import shape_fn
from shapelint.types import Shape


def matrix_product(c: InferenceContext, a: Shape, b: Shape) -> Shape:
    """The last two dims of ``a @ b``."""
    c.same(a[-1], b[-2], "inner sizes")
    return Shape(a[-2], b[-1])


@shape_fn("MatMul", "SparseMatMul", "_MklMatMul")
def matmul(c: InferenceContext) -> Shape:
    a = c.input("a", rank=2).transposed(c.attr("transpose_a"))
    b = c.input("b", rank=2).transposed(c.attr("transpose_b"))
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

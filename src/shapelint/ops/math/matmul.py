"""Matrix products. Each element of the result costs a sum along the inner axis."""

from shapelint.ops.common.coverage import BOOLEANS, NUMBERS
from shapelint.ops.common.matrices import matrix_product
from shapelint.ops.floats import reductions
from shapelint.registry import ALL, Proof, Results, define, defines, derived
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape, simpler


def product_cost(
    c: InferenceContext, results: Results, a: Input, b: Input, /, transpose_a: bool = False, transpose_b: bool = False
) -> Shape:
    left, right = a.ranked(2).transposed(transpose_a), b.ranked(2).transposed(transpose_b)
    return Shape(left[0], simpler(left[1], right[0]), right[1])


_PRODUCT = Proof(
    data=ALL,
    covers={
        **dict.fromkeys(["T", "Ta", "Tb"], NUMBERS),
        **dict.fromkeys(["transpose_a", "transpose_b", "grad_a", "grad_b", "a_is_sparse", "b_is_sparse"], BOOLEANS),
    },
)


@defines("MatMul SparseMatMul", proof=_PRODUCT, cost=product_cost, floats=reductions.LAYER)
def matmul(c: InferenceContext, a: Input, b: Input, transpose_a: bool, transpose_b: bool) -> Shape:
    return matrix_product(c, a.ranked(2).transposed(transpose_a), b.ranked(2).transposed(transpose_b))


define("_MklMatMul", matmul, cost=product_cost)

# Batches of matrices


def _factors(c: InferenceContext, x: Input, y: Input, adj_x: bool, adj_y: bool) -> tuple[Shape, Shape]:
    return x.ranked(min_rank=2).transposed(adj_x), y.ranked(min_rank=2).transposed(adj_y)


def _batched_cost(c: InferenceContext, results: Results, x: Input, y: Input, adj_x: bool, adj_y: bool) -> Shape:
    return results[0].shape + Shape(simpler(x.shape.transposed(adj_x)[-1], y.shape.transposed(adj_y)[-2]))


_BATCHED = Proof(
    data=ALL,
    covers={
        **dict.fromkeys(["T", "Ta", "Tb", "Tout"], NUMBERS),
        **dict.fromkeys(["adj_x", "adj_y", "grad_x", "grad_y"], BOOLEANS),
    },
)


@defines("BatchMatMul", proof=_BATCHED, cost=_batched_cost, floats=reductions.LAYER)
def batch_matmul(c: InferenceContext, factors: tuple[Shape, Shape] = derived(_factors)) -> Shape:
    x, y = factors
    return c.merge(x[:-2], y[:-2], "batch shapes") + matrix_product(c, x, y)


@defines("BatchMatMulV2 BatchMatMulV3", proof=_BATCHED, cost=_batched_cost, floats=reductions.LAYER)
def broadcasting_batch_matmul(c: InferenceContext, factors: tuple[Shape, Shape] = derived(_factors)) -> Shape:
    x, y = factors
    return c.broadcast(x[:-2], y[:-2], "batch shapes") + matrix_product(c, x, y)


define("_MklBatchMatMul", batch_matmul, cost=_batched_cost)
define("_MklBatchMatMulV2 _MklFusedBatchMatMulV2", broadcasting_batch_matmul, cost=_batched_cost)

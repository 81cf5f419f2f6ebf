"""Matrices, which lie along a tensor's last two axes. The others are a batch."""

from shapelint.rules import InferenceContext, Input
from shapelint.types import Dim, Shape


def matrices(c: InferenceContext, operand: Input) -> tuple[Shape, Dim, Dim]:
    """An input's batch shape, rows and columns."""
    shape = operand.ranked(min_rank=2)
    return shape[:-2], shape[-2], shape[-1]


def square_matrices(c: InferenceContext, operand: Input) -> tuple[Shape, Dim]:
    batch, rows, columns = matrices(c, operand)
    return batch, c.same(rows, columns, f"the numbers of rows and columns of {operand}")


def matrix_product(c: InferenceContext, a: Shape, b: Shape) -> Shape:
    """The last two dims of ``a @ b``."""
    c.same(a[-1], b[-2], "inner sizes")
    return Shape(a[-2], b[-1])

"""The LAPACK routines that JAX calls on the CPU. None fails: a result called ``info`` says what went wrong."""

from shapelint.ops.stablehlo.algebra import square_matrices
from shapelint.ops.stablehlo.operands import one_for_each_result
from shapelint.ops.stablehlo.signatures import declare, define_op
from shapelint.registry import OpDef, Outputs, derived
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape, minimum


def _routines(names: str, inputs: str = "a", attrs: str = "") -> list[OpDef]:
    return [declare(f"lapack.{name}", f"{inputs} *result_shapes", attrs) for name in names.split()]


def _with_pivots(a: Input) -> list[Shape]:
    """The matrices, then an element for each place on their diagonals, and then one for each matrix."""
    shape = a.ranked(min_rank=2)
    return [shape, shape[:-2] + Shape(minimum(shape[-2], shape[-1])), shape[:-2]]


def factors(c: InferenceContext, a: Input) -> Outputs:
    return one_for_each_result(c, _with_pivots(a)[: c.output_count])


def cholesky(c: InferenceContext, shape: Shape = derived(square_matrices)) -> Outputs:
    return one_for_each_result(c, [shape, shape[:-2]])


def symmetric_eigenvalues(c: InferenceContext, shape: Shape = derived(square_matrices)) -> Outputs:
    return one_for_each_result(c, [shape, shape[:-1], shape[:-2]])


def eigenvalues(c: InferenceContext, shape: Shape = derived(square_matrices)) -> Outputs:
    """A real matrix has the real and the imaginary parts of its eigenvalues in two results."""
    return one_for_each_result(c, [*[shape[:-1]] * (c.output_count - 3), shape, shape, shape[:-2]])


def singular_values(c: InferenceContext, a: Input, mode: int) -> Outputs:
    shape, diagonal, batch = _with_pivots(a)
    rows, columns = (shape[-2], shape[-1]) if mode == ord("A") else (diagonal[-1], diagonal[-1])
    left, right = batch + Shape(shape[-2], rows), batch + Shape(columns, shape[-1])
    return one_for_each_result(c, [shape, diagonal, left, right, batch])


def solve_triangular(c: InferenceContext, b: Input, side: int, matrices: Shape = derived(square_matrices)) -> Shape:
    wanted = b.ranked(min_rank=2)
    c.merge(matrices[:-2], wanted[:-2], "the batch shapes")
    c.same(matrices[-1], wanted[-2 if side == ord("L") else -1], "the sizes of the matrix and of the right-hand side")
    return wanted


define_op(_routines("getrf geqrf"), factors)
define_op(_routines("orgqr ungqr", "a tau"), lambda c, a: a.shape)
define_op(_routines("potrf"), cholesky)
define_op(_routines("syevd heevd"), symmetric_eigenvalues)
define_op(_routines("geev"), eigenvalues)
define_op(_routines("gesdd gesvd", attrs="mode: int"), singular_values)
define_op(_routines("trsm", "a b", "side: int"), solve_triangular)

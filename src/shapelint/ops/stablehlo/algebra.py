"""Products, factorizations, transforms, normalization and random bits."""

from shapelint.ops.floats.reductions import LAYER
from shapelint.ops.stablehlo.operands import Numbers, check_axes, one_for_each_result, sizes
from shapelint.ops.stablehlo.signatures import declare, define_op
from shapelint.registry import Outputs, Results
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape, all_of, ge


def _along(shape: Shape, axes: tuple[int, ...]) -> Shape:
    return Shape.of([shape[axis] for axis in axes])


def dot_general(
    c: InferenceContext,
    lhs: Input,
    rhs: Input,
    lhs_batching_dimensions: tuple[int, ...],
    rhs_batching_dimensions: tuple[int, ...],
    lhs_contracting_dimensions: tuple[int, ...],
    rhs_contracting_dimensions: tuple[int, ...],
) -> Shape:
    a, b = lhs.shape, rhs.shape
    check_axes(c, used_of_a := (*lhs_batching_dimensions, *lhs_contracting_dimensions), len(a))
    check_axes(c, used_of_b := (*rhs_batching_dimensions, *rhs_contracting_dimensions), len(b))
    c.merge(_along(a, lhs_contracting_dimensions), _along(b, rhs_contracting_dimensions), "the contracted sizes")
    batch = c.merge(_along(a, lhs_batching_dimensions), _along(b, rhs_batching_dimensions), "the batch sizes")
    return batch + a.without(*used_of_a) + b.without(*used_of_b)


def _contraction_cost(
    c: InferenceContext, results: Results, lhs: Input, lhs_contracting_dimensions: tuple[int, ...] = (-1,)
) -> Shape:
    return results[0].shape + _along(lhs.shape, lhs_contracting_dimensions)


_AXES = ";".join(
    f"{side}_{role}_dimensions: list(int)" for side in ("lhs", "rhs") for role in ("batching", "contracting")
)
define_op(declare("dot_general", "lhs rhs", _AXES), dot_general, cost=_contraction_cost, floats=LAYER)


def dot(c: InferenceContext, lhs: Input, rhs: Input) -> Shape:
    a, b = (each.ranked(min_rank=1, max_rank=2) for each in (lhs, rhs))
    c.same(a[-1], b[0], "the contracted sizes")
    return a[:-1] + b[1:]


define_op(declare("dot", "lhs rhs"), dot, cost=_contraction_cost, floats=LAYER)


def square_matrices(c: InferenceContext, a: Input, /) -> Shape:
    shape = a.ranked(min_rank=2)
    c.same(shape[-2], shape[-1], "the numbers of rows and of columns")
    return shape


def triangular_solve(c: InferenceContext, a: Input, b: Input, left_side: bool) -> Shape:
    matrices, wanted = square_matrices(c, a), b.ranked(min_rank=2)
    c.merge(matrices[:-2], wanted[:-2], "the batch shapes")
    c.same(matrices[-1], wanted[-2 if left_side else -1], "the sizes of the matrix and of the right-hand side")
    return wanted


define_op(declare("cholesky", "a"), square_matrices)  # of a matrix that has none, it gives NaNs
define_op(declare("triangular_solve", "a b", "left_side: bool"), triangular_solve)


def fft(c: InferenceContext, operand: Input, fft_type: str, fft_length: tuple[int, ...]) -> Shape:
    shape, lengths = operand.ranked(min_rank=len(fft_length)), sizes(c, fft_length)
    c.ranked(lengths, "attr 'fft_length'", min_rank=1, max_rank=3)
    c.assume(all_of(*(ge(length, 1) for length in lengths)), "the transform is empty")
    frequencies = lengths[:-1] + Shape(lengths[-1] // 2 + 1)
    taken, given = {"RFFT": (lengths, frequencies), "IRFFT": (frequencies, lengths)}.get(fft_type, (lengths, lengths))
    c.merge(shape[-len(lengths) :], taken, "the last sizes of the operand and those that the transform takes")
    return shape[: -len(lengths)] + given


define_op(declare("fft", "operand", "fft_type: string; fft_length: list(int)"), fft)


def batch_norm(c: InferenceContext, operand: Input, feature_index: int, grad_output: Input | None = None) -> Outputs:
    """The other operands, and the results after the first, have an element for each feature."""
    check_axes(c, [feature_index], len(operand.shape))
    features = Shape(operand.shape[feature_index])
    for each in c.operands[1:]:
        is_whole = grad_output is not None and each.port == grad_output.port
        c.merge(each.shape, operand.shape if is_whole else features, f"the shapes of {each} and of what it is for")
    return one_for_each_result(c, [operand.shape, features, features][: c.output_count])


define_op(
    [
        declare("batch_norm_inference", "operand scale offset mean variance", "feature_index: int"),
        declare("batch_norm_training", "operand scale offset", "feature_index: int"),
        declare("batch_norm_grad", "operand scale mean variance grad_output", "feature_index: int"),
    ],
    batch_norm,
)


def random_bits(c: InferenceContext, initial_state: Input, shape: Numbers) -> Outputs:
    return one_for_each_result(c, [initial_state.ranked(1), sizes(c, shape)])


define_op(declare("rng", "a b shape"), lambda c, shape: sizes(c, shape))
define_op(
    [
        declare("rng_bit_generator", "initial_state", "shape: list(int)"),
        declare("dynamic_rng_bit_generator", "initial_state shape"),
    ],
    random_bits,
)

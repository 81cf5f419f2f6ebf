"""Ops that compute each element of their result from the corresponding elements of their inputs."""

from itertools import groupby, pairwise, zip_longest

from shapelint.diagnostics import Code, Restriction
from shapelint.ops.common.elements import is_small, spread
from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.ops.common.sizes import merge_unless_scalar
from shapelint.ops.math.folding import check_overflow, constant_fold
from shapelint.registry import Output, Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    UNKNOWN_SHAPE,
    Expr,
    Shape,
    Truth,
    Value,
    all_of,
    any_of,
    eq,
    ge,
    ne,
    valued,
)

_MAX_BROADCAST_RANK = 5


@shape_fn(
    "Abs", "Acos", "Acosh", "Angle", "Asin", "Asinh", "Atan", "Atanh", "BesselI0", "BesselI0e", "BesselI1", "BesselI1e",
    "BesselJ0", "BesselJ1", "BesselK0", "BesselK0e", "BesselK1", "BesselK1e", "BesselY0", "BesselY1", "Ceil",
    "ComplexAbs", "Conj", "Cos", "Cosh", "Dawsn", "Digamma", "Elu", "Erf", "Erfc", "Erfinv", "Exp", "Expint", "Expm1",
    "Floor", "FresnelCos", "FresnelSin", "Imag", "Inv", "Invert", "IsFinite", "IsInf", "IsNan", "LeakyRelu", "Lgamma",
    "Log", "Log1p", "LogicalNot", "Ndtri", "Neg", "PopulationCount", "Real", "Reciprocal", "Relu", "Relu6", "Rint",
    "Round", "Rsqrt", "Selu", "Sigmoid", "Sign", "Sin", "Sinh", "Softplus", "Softsign", "Spence", "Sqrt", "Square",
    "Tan", "Tanh", "_MklFusedMish", "_MklSwish", "_UnaryOpsComposition",
)  # fmt: skip
def unary(c: InferenceContext) -> Output:
    x = c.arguments[0]
    return x.shape if x.value is None else constant_fold(c.op.name, x.shape, x)


@shape_fn(
    "Add", "AddV2", "Atan2", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Complex", "DivNoNan", "Greater", "GreaterEqual",
    "Igamma", "IgammaGradA", "Igammac", "LeftShift", "Less", "LessEqual", "LogicalAnd", "LogicalOr", "Maximum",
    "Minimum", "Mul", "MulNoNan", "NextAfter", "Polygamma", "RandomGammaGrad", "RealDiv", "RightShift",
    "SquaredDifference", "Sub", "Xdivy", "Xlog1py", "Xlogy", "Zeta",
)  # fmt: skip
def binary(c: InferenceContext) -> Output:
    x, y = c.arguments
    shape = c.broadcast(x.shape, y.shape)
    if shape is not UNKNOWN_SHAPE and len(shape) > _MAX_BROADCAST_RANK and shape.static and shape.size:
        _check_broadcast_rank(c, x.shape, y.shape)
    if x.shape.rank != y.shape.rank:
        _check_column_against_vector(c, x.shape, y.shape)
    if x.value and y.value and is_small(shape):
        for operands in zip(spread(x, shape), spread(y, shape)):
            check_overflow(c, c.op.name, operands)
    return shape if x.value is None and y.value is None else constant_fold(c.op.name, shape, x, y)


def _check_column_against_vector(c: InferenceContext, a: Shape, b: Shape) -> None:
    """Warn of a column and a vector of as many elements. The check of the whole graph sees if that is meant."""
    column, vector = (a, b) if a.rank == 2 else (b, a)
    if column.rank != 2 or vector.rank != 1 or column[1] != 1 or UNKNOWN in (column[0], vector[0]):
        return
    rows, length = column[0], vector[0]
    both_vary = isinstance(rows, Expr) and isinstance(length, Expr)
    if rows != 1 and (rows == length or both_vary):
        message = "the column {} and the vector {} broadcast to a matrix {}, instead of being paired one to one"
        hint = "squeeze the column, or give the vector a last axis of 1"
        c.warn(message, column, vector, Shape(rows, length), code=Code.ACCIDENTAL_BROADCAST, hint=hint)


def _check_broadcast_rank(c: InferenceContext, a: Shape, b: Shape) -> None:
    """The kernels join neighbouring axes that broadcast alike, and handle only so many of what is left."""
    if a.static is not None and b.static is not None:
        pairs = zip_longest(a.static[::-1], b.static[::-1], fillvalue=1)
        if len(list(groupby((x == 1, y == 1) for x, y in pairs if (x, y) != (1, 1)))) > _MAX_BROADCAST_RANK:
            message = "only XLA can broadcast {} and {}, which takes more than {} separate axes"
            c.error_under(Restriction.BROADCAST_RANK, message, a, b, _MAX_BROADCAST_RANK)


@shape_fn("Div", "FloorDiv", "FloorMod", "Mod", "TruncateDiv", "TruncateMod")
def division(c: InferenceContext) -> Output:
    for divisor in _second_integers(c):
        _require_unless_empty(c, ne(divisor, 0), "an integer is divided by zero")
    return binary(c)


@shape_fn("Pow")
def power(c: InferenceContext) -> Output:
    for exponent in _second_integers(c):
        _require_unless_empty(c, ge(exponent, 0), "an integer is raised to the negative power {}", exponent)
    return binary(c)


def _second_integers(c: InferenceContext) -> Value:
    y = c.arguments[1]
    return y.value if y.value and y.dtype and y.dtype.is_integer else ()


def _require_unless_empty(c: InferenceContext, truth: Truth, message: str, *args: object) -> None:
    if truth is not True:
        c.require(any_of(truth, eq(c.input(0).size, 0)), message, *args)


@shape_fn("Equal", "NotEqual")
def equality(c: InferenceContext) -> Output:
    """Without ``incompatible_shape_error``, shapes that do not broadcast give a scalar."""
    x, y = c.input("x"), c.input("y")
    if c.attr("incompatible_shape_error"):
        return binary(c)
    if x is UNKNOWN_SHAPE or y is UNKNOWN_SHAPE:
        return UNKNOWN_SHAPE
    compatible = all_of(*(any_of(eq(a, b), eq(a, 1), eq(b, 1)) for a, b in zip(x[::-1], y[::-1])))
    if compatible is False:
        return valued(SCALAR, [c.op.name == "NotEqual"])
    return binary(c) if compatible is True else UNKNOWN_SHAPE


@shape_fn(
    "ApproximateEqual", "EluGrad", "LeakyReluGrad", "Relu6Grad", "ReluGrad", "SeluGrad", "SoftplusGrad", "SoftsignGrad"
)  # fmt: skip
def same_shapes(c: InferenceContext) -> Shape:
    return c.merge(c.arguments[0].shape, c.arguments[1].shape, "the inputs' shapes")


@shape_fn("InvGrad", "ReciprocalGrad", "RsqrtGrad", "SigmoidGrad", "SqrtGrad", "TanhGrad")
def gradient_from_output(c: InferenceContext) -> Shape:
    """These kernels see their inputs as flat."""
    y, dy = c.arguments[0].shape, c.arguments[1].shape
    if y != dy:
        message = "inputs 'y' and 'dy' must have equally many elements, but have shapes {} and {}"
        c.require(eq(y.size, dy.size), message, y, dy, code=Code.SHAPE_MISMATCH)
    return y


@shape_fn("_MklElu", "_MklLeakyRelu", "_MklRelu", "_MklRelu6", "_MklTanh")
def activation_with_layout(c: InferenceContext) -> Outputs:
    return with_workspace_outputs(c, c.input("features"))


@shape_fn("_MklEluGrad", "_MklLeakyReluGrad", "_MklRelu6Grad", "_MklReluGrad", "_MklTanhGrad")
def gradient_with_layout(c: InferenceContext) -> Outputs:
    return with_workspace_outputs(c, same_shapes(c))


@shape_fn("Betainc")
def betainc(c: InferenceContext) -> Shape:
    return merge_unless_scalar(c, [tensor.shape for tensor in c.arguments], "the shapes of the inputs that have axes")


@shape_fn("ClipByValue")
def clip_by_value(c: InferenceContext) -> Output:
    shape = c.input("t")
    for bound in ("clip_value_min", "clip_value_max"):
        if c.input(bound).rank:
            shape = c.merge(shape, c.input(bound), f"the shapes of inputs 't' and '{bound}'")
    return shape if c.tensor("t").value is None else constant_fold(c.op.name, shape, *c.arguments)


@shape_fn("Bucketize")
def bucketize(c: InferenceContext) -> Shape:
    boundaries = c.attr("boundaries")
    if any(b < a for a, b in pairwise(boundaries)):
        c.fail("attr 'boundaries' must be sorted, but is {}", list(boundaries), code=Code.INVALID_ATTR)
    return c.input("input")

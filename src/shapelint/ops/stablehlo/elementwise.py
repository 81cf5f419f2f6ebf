"""Ops that compute each element of their result from the corresponding elements of their operands."""

from shapelint.graph import FunctionRef
from shapelint.ops.stablehlo.operands import run_on_elements
from shapelint.ops.stablehlo.signatures import declare, define_like, define_op
from shapelint.registry import Trait, named
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import DType, Shape

_COUNTERPARTS = {
    "abs": "Abs", "add": "AddV2", "atan2": "Atan2", "ceil": "Ceil", "clamp": "ClipByValue", "convert": "Cast",
    "cosine": "Cos", "divide": "Div", "exponential": "Exp", "exponential_minus_one": "Expm1", "floor": "Floor",
    "is_finite": "IsFinite", "log": "Log", "log_plus_one": "Log1p", "logistic": "Sigmoid", "maximum": "Maximum",
    "minimum": "Minimum", "multiply": "Mul", "negate": "Neg", "power": "Pow", "remainder": "TruncateMod",
    "round_nearest_even": "Round", "rsqrt": "Rsqrt", "select": "SelectV2", "sign": "Sign", "sine": "Sin",
    "sqrt": "Sqrt", "subtract": "Sub", "tan": "Tan", "tanh": "Tanh",
    "compare.EQ": "Equal", "compare.NE": "NotEqual", "compare.LT": "Less", "compare.LE": "LessEqual",
    "compare.GT": "Greater", "compare.GE": "GreaterEqual",
    "and": "BitwiseAnd", "or": "BitwiseOr", "xor": "BitwiseXor", "not": "Invert",
    "and.bool": "LogicalAnd", "or.bool": "LogicalOr", "xor.bool": "NotEqual", "not.bool": "LogicalNot",
    "add.bool": "LogicalOr", "multiply.bool": "LogicalAnd", "maximum.bool": "LogicalOr", "minimum.bool": "LogicalAnd",
}  # fmt: skip
"""A name's suffix is the direction of a comparison, or the kind of dtype that the op means something else for."""
for _name, _like in _COUNTERPARTS.items():
    define_like(_name, _like)


def same_shape(c: InferenceContext) -> Shape:
    return c.merge_all([operand.shape for operand in c.arguments], "the operands' shapes")


_UNARY = "abs.complex cbrt count_leading_zeros imag popcnt real reduce_precision round_nearest_afz"
_BINARY = "complex shift_left shift_right_arithmetic shift_right_logical"
define_op([declare(name, "operand") for name in _UNARY.split()], same_shape, traits=[Trait.ELEMENTWISE])
define_op([declare(name, "lhs rhs") for name in _BINARY.split()], same_shape, traits=[Trait.ELEMENTWISE])


def bitcast(
    c: InferenceContext, operand: Input, old: DType = named("Toperand"), new: tuple[DType] = named("Tout")
) -> Shape:
    """A wider element is spread over a new last axis; narrower ones are gathered from theirs."""
    if old.bits >= new[0].bits:
        return operand.shape if old.bits == new[0].bits else operand.shape + Shape(old.bits // new[0].bits)
    c.same(operand.ranked(min_rank=1)[-1], new[0].bits // old.bits, "the last size and the ratio of the types' widths")
    return operand.shape[:-1]


define_op(declare("bitcast_convert", "operand"), bitcast)


def mapped(c: InferenceContext, inputs: Inputs, captures: Inputs, computation: FunctionRef) -> Shape:
    run_on_elements(c, computation, inputs, captures)
    return c.merge_all([each.shape for each in inputs], "the operands' shapes")


define_op(declare("map", "*inputs *captures", "computation: func"), mapped)

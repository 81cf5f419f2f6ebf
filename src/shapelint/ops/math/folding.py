"""The values that element-wise ops compute, for each kind of dtype."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TypeAlias

from shapelint.diagnostics import Code
from shapelint.ops.common.elements import is_small, spread
from shapelint.ops.math import floats, integers, rounding
from shapelint.ops.math.precision import as_float, as_integer
from shapelint.rules import InferenceContext
from shapelint.types import MAYBE, UNKNOWN, Dim, DType, Element, Shape, TensorType, Truth, dtypes, valued
from shapelint.types.conditions import all_of, any_of, eq, ge, gt, le, lt, ne, negation

Operation: TypeAlias = Callable[..., Element]

_COMPARISONS: dict[str, Callable[[Dim, Dim], Truth]] = {
    "Equal": eq, "NotEqual": ne, "Greater": gt, "GreaterEqual": ge, "Less": lt, "LessEqual": le,
}  # fmt: skip
_LOGIC: dict[str, Callable[..., Truth]] = {
    "LogicalAnd": all_of,
    "LogicalOr": any_of,
    "LogicalNot": negation,
    "Equal": lambda x, y: any_of(all_of(x, y), all_of(negation(x), negation(y))),
    "NotEqual": lambda x, y: any_of(all_of(x, negation(y)), all_of(negation(x), y)),
}
_GROWING: dict[str, Callable[[Sequence[int]], int]] = {"Add": sum, "AddV2": sum, "Mul": math.prod}


@cache
def operation(op: str, dtype: DType | None) -> Operation | None:
    """What ``op`` computes from single elements of ``dtype``, if that is followed."""
    if dtype is None:
        return None
    dtype = dtype.base
    if dtype.is_integer:
        if on_integers := integers.OPERATIONS.get(op):
            return lambda *operands: as_integer(on_integers(*operands), dtype)
        return _COMPARISONS.get(op)
    if dtype.kind == "float":
        if op in _COMPARISONS:
            return partial(_compare_floats, _COMPARISONS[op], dtype)
        return partial(rounding.apply, op, dtype) if op in floats.OPERATIONS else None
    if dtype.kind == "bool" and op in _LOGIC:
        return lambda *operands: _LOGIC[op](*map(_as_truth, operands))
    if dtype.kind == "string" and op in ("Equal", "NotEqual"):
        return lambda x, y: UNKNOWN if UNKNOWN in (x, y) else (x == y) == (op == "Equal")
    return None


def _as_truth(element: Element) -> Truth:
    return MAYBE if element is UNKNOWN else element


def _compare_floats(compare: Callable[[Dim, Dim], Truth], dtype: DType, *operands: Element) -> Element:
    x, y = (floats.exact(as_float(each, dtype) if isinstance(each, float) else each) for each in operands)
    return compare(*floats.aligned(x, y)[:2])


def check_overflow(c: InferenceContext, op: str, operands: Sequence[Element]) -> None:
    """Warn of a sum or a product of sizes that wraps around. The check of the whole graph sees that they are sizes."""
    combine = _GROWING.get(op)
    if combine and c.attr("T", None) is dtypes.INT32 and all(type(each) is int and each >= 0 for each in operands):
        report_overflow(c, combine(operands), dtypes.INT32)


def report_overflow(c: InferenceContext, exact: int, dtype: DType) -> None:
    if dtype.wrap(exact) != exact and not c.diagnostics:
        hint = "compute sizes in int64, as with tf.shape(x, out_type=tf.int64)"
        c.warn(
            "the size {} overflows {}, and becomes {}",
            exact,
            dtype,
            dtype.wrap(exact),
            code=Code.SIZE_OVERFLOW,
            hint=hint,
        )


def constant_fold(op: str, shape: Shape, *operands: TensorType) -> Shape | TensorType:
    """The result of an element-wise op of which some operand has a value."""
    dtype = operands[0].dtype
    if dtype and dtype.kind == "float" and any(operand.value is None for operand in operands):
        return shape
    if (compute := operation(op, dtype)) is None or not is_small(shape):
        return shape
    return valued(shape, list(map(compute, *(spread(operand, shape) for operand in operands))))

"""What element-wise ops make of integers, which may be formulas. Results are exact, and not yet wrapped."""

import operator
from collections.abc import Callable

from shapelint.types import UNKNOWN, Dim, floor_div, ge, le, maximum, minimum, product

_MAX_SYMBOLIC_POWER = 4
_MODULUS = 1 << 64
"""Every integer type wraps at a divisor of this."""


def _sign(x: Dim) -> Dim:
    return minimum(maximum(x, -1), 1)


def absolute(x: Dim) -> Dim:
    return maximum(x, -x)


def truncated_quotient(x: Dim, y: Dim) -> Dim:
    """``x / y`` rounded towards zero."""
    if ge(y, 0) is not True:
        return truncated_quotient(-x, -y) if le(y, 0) is True else UNKNOWN
    return floor_div(maximum(x, 0), y) - floor_div(maximum(-x, 0), y)


def _truncated_remainder(x: Dim, y: Dim) -> Dim:
    return x - y * truncated_quotient(x, y)


def _power(x: Dim, y: Dim) -> Dim:
    if not isinstance(y, int) or y < 0:
        return UNKNOWN
    if isinstance(x, int):
        return pow(x, y, _MODULUS)
    return product([x] * y) if y <= _MAX_SYMBOLIC_POWER else UNKNOWN


def _on_numbers(function: Callable[[int, int], int]) -> Callable[[Dim, Dim], Dim]:
    return lambda x, y: function(x, y) if isinstance(x, int) and isinstance(y, int) else UNKNOWN


OPERATIONS: dict[str, Callable[..., Dim]] = {
    "Abs": absolute,
    "Add": operator.add,
    "AddV2": operator.add,
    "BitwiseAnd": _on_numbers(operator.and_),
    "BitwiseOr": _on_numbers(operator.or_),
    "BitwiseXor": _on_numbers(operator.xor),
    "ClipByValue": lambda x, low, high: maximum(minimum(x, high), low) if le(low, high) is True else UNKNOWN,
    "Div": truncated_quotient,
    "FloorDiv": floor_div,
    "FloorMod": lambda x, y: x - y * floor_div(x, y),
    "Invert": lambda x: -x - 1,
    "Maximum": maximum,
    "Minimum": minimum,
    "Mod": _truncated_remainder,
    "Mul": operator.mul,
    "Neg": operator.neg,
    "Pow": _power,
    "Relu": lambda x: maximum(x, 0),
    "Round": lambda x: x,
    "Sign": _sign,
    "Square": lambda x: x * x,
    "SquaredDifference": lambda x, y: (x - y) * (x - y),
    "Sub": operator.sub,
    "TruncateDiv": truncated_quotient,
    "TruncateMod": _truncated_remainder,
}

"""Steps on integers, which may be formulas, that several ops share. Results are exact, and not yet wrapped."""

from shapelint.types import UNKNOWN, Dim, floor_div, ge, le, maximum


def absolute(x: Dim) -> Dim:
    return maximum(x, -x)


def truncated_quotient(x: Dim, y: Dim) -> Dim:
    """``x / y`` rounded towards zero."""
    if ge(y, 0) is not True:
        return truncated_quotient(-x, -y) if le(y, 0) is True else UNKNOWN
    return floor_div(maximum(x, 0), y) - floor_div(maximum(-x, 0), y)

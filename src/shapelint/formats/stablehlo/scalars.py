"""From the bit pattern of a number to its value."""

from __future__ import annotations

import math
from enum import Enum, auto
from typing import NamedTuple

from shapelint.formats.stablehlo.types import ScalarType


class _Specials(Enum):
    """Which patterns of a float are not finite."""

    IEEE = auto()
    """Those with the highest exponent."""
    ALL_ONES = auto()
    """Those whose exponent and fraction are all ones are NaN."""
    NEGATIVE_ZERO = auto()
    """What would be minus zero is NaN."""
    NONE = auto()


class _Layout(NamedTuple):
    bits: int
    exponent_bits: int
    fraction_bits: int
    bias: int
    specials: _Specials


_LAYOUTS = {
    "float64": _Layout(64, 11, 52, 1023, _Specials.IEEE),
    "float32": _Layout(32, 8, 23, 127, _Specials.IEEE),
    "tfloat32": _Layout(19, 8, 10, 127, _Specials.IEEE),
    "float16": _Layout(16, 5, 10, 15, _Specials.IEEE),
    "bfloat16": _Layout(16, 8, 7, 127, _Specials.IEEE),
    "float8_e3m4": _Layout(8, 3, 4, 3, _Specials.IEEE),
    "float8_e4m3": _Layout(8, 4, 3, 7, _Specials.IEEE),
    "float8_e4m3fn": _Layout(8, 4, 3, 7, _Specials.ALL_ONES),
    "float8_e4m3fnuz": _Layout(8, 4, 3, 8, _Specials.NEGATIVE_ZERO),
    "float8_e4m3b11fnuz": _Layout(8, 4, 3, 11, _Specials.NEGATIVE_ZERO),
    "float8_e5m2": _Layout(8, 5, 2, 15, _Specials.IEEE),
    "float8_e5m2fnuz": _Layout(8, 5, 2, 16, _Specials.NEGATIVE_ZERO),
    "float8_e8m0fnu": _Layout(8, 8, 0, 127, _Specials.ALL_ONES),
    "float6_e2m3fn": _Layout(6, 2, 3, 1, _Specials.NONE),
    "float6_e3m2fn": _Layout(6, 3, 2, 3, _Specials.NONE),
    "float4_e2m1fn": _Layout(4, 2, 1, 1, _Specials.NONE),
}

FLOATS = {name: ScalarType(name, "float", layout.bits) for name, layout in _LAYOUTS.items()}
COMPLEX_PARTS = {
    ScalarType("complex64", "complex", 64): FLOATS["float32"],
    ScalarType("complex128", "complex", 128): FLOATS["float64"],
}


def decode(scalar: ScalarType, pattern: int) -> complex:
    """The `bool`, `int`, `float` or `complex` in the low bits of ``pattern``."""
    pattern %= 1 << scalar.bits
    match scalar.kind:
        case "bool":
            return bool(pattern)
        case "uint":
            return pattern
        case "int":
            is_negative = pattern >> (scalar.bits - 1)
            return pattern - (is_negative << scalar.bits)
        case "float":
            return decode_float(scalar, pattern)
        case "complex":
            part = COMPLEX_PARTS[scalar]
            imaginary, real = divmod(pattern, 1 << part.bits)
            return complex(decode_float(part, real), decode_float(part, imaginary))


def decode_float(scalar: ScalarType, pattern: int) -> float:
    layout = _LAYOUTS[scalar.name]
    sign_bit = 1 << (layout.exponent_bits + layout.fraction_bits)
    is_negative, magnitude = divmod(pattern, sign_bit)
    exponent, fraction = divmod(magnitude, 1 << layout.fraction_bits)
    sign = -1.0 if is_negative else 1.0
    if layout.specials is _Specials.IEEE and exponent == (1 << layout.exponent_bits) - 1:
        return math.nan if fraction else sign * math.inf
    if layout.specials is _Specials.ALL_ONES and magnitude == sign_bit - 1:
        return math.nan
    if layout.specials is _Specials.NEGATIVE_ZERO and pattern == sign_bit:
        return math.nan
    is_subnormal = exponent == 0 and layout.fraction_bits > 0
    significand = 2 * fraction if is_subnormal else fraction + (1 << layout.fraction_bits)
    return sign * math.ldexp(significand, exponent - layout.bias - layout.fraction_bits)

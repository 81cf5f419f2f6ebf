"""Ops on the bits of integers."""

import operator
from collections.abc import Callable

from shapelint.ops.math.elementwise import define_binary, define_unary
from shapelint.ops.math.folding import Computation, never
from shapelint.ops.math.intervals import is_natural
from shapelint.registry import Ranges, Results, Trait
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN, ValueRange, range_of


def _on_numbers(function: Callable[[int, int], int]) -> Computation:
    """The bits of a formula are not followed."""
    return Computation(on_integers=lambda x, y: function(x, y) if type(x) is type(y) is int else UNKNOWN)


def _masked_range(c: InferenceContext, results: Results, x: Input, y: Input) -> Ranges:
    natural = list(filter(is_natural, (range_of(x.type), range_of(y.type))))
    highs = [each.high.value for each in natural if each.high.value is not UNKNOWN]
    return ValueRange.between(0, highs[0] if highs else UNKNOWN) if natural else None


define_binary("BitwiseAnd", _on_numbers(operator.and_), traits=[Trait.COMMUTATIVE], ranges=_masked_range)
define_binary("BitwiseOr", _on_numbers(operator.or_), traits=[Trait.COMMUTATIVE])
define_binary("BitwiseXor", _on_numbers(operator.xor), traits=[Trait.COMMUTATIVE])
define_binary("LeftShift RightShift")
define_unary("Invert", Computation(on_integers=lambda x: -x - 1, may_wrap=never))
define_unary("PopulationCount")

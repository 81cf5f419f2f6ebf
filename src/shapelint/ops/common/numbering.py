"""Value numbering, so that two nodes which count the same thing agree about a size.

Each ``tf.boolean_mask`` reshapes its mask and has a `Where` of its own, yet one mask keeps as many boxes as scores.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from shapelint.registry import Operator, Trait
from shapelint.rules import InferenceContext, Input
from shapelint.rules.matching import MIRRORED
from shapelint.rules.upstream import Upstream
from shapelint.types import UNKNOWN, Dim, Ratio

_MAX_DEPTH = 4
_COMPARING = (Operator.EQUAL, Operator.NOT_EQUAL, *MIRRORED)
_EXACT = frozenset([Trait.RESHAPE, Operator.CAST, *_COMPARING, Operator.AND, Operator.OR, Operator.NOT])
"""Equal operands give equal results to the last bit."""


def count_in(c: InferenceContext, operand: Input, what: str, most: Dim) -> Dim:
    """How many of ``what`` an input holds. In a proof, inputs with equal elements give one size."""
    if not c.effects.is_proving:
        return c.fresh(most=most)
    source = c.effects.sources()[operand.port]
    return c.effects.common_size((what, value_number(source)), partial(c.fresh, most=most))


def value_number(source: Upstream, depth: int = _MAX_DEPTH) -> Hashable:
    """Equal only for tensors that have the same elements in every run."""
    dtype, shape, value = source.type[:3]
    if dtype is None or dtype.is_ref:  # a variable may be assigned between two reads
        return object()
    if value and not any(element is UNKNOWN or isinstance(element, Ratio) for element in value):
        return dtype, shape, value
    if not depth or source.traits.isdisjoint(_EXACT):
        return source
    return source.traits, *sorted(source.attrs.items()), *(value_number(each, depth - 1) for each in source.operands)

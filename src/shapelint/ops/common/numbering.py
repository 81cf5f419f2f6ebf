"""Value numbering, so that two nodes which count the same thing agree about a size.

Each ``tf.boolean_mask`` reshapes its mask and has a `Where` of its own, yet one mask keeps as many boxes as scores.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from shapelint.rules import InferenceContext, Key
from shapelint.rules.effects import Source
from shapelint.types import UNKNOWN, Dim, Ratio

_MAX_DEPTH = 4
_RESHAPING = ("ExpandDims", "Identity", "Reshape", "Squeeze")
_COMPARING = ("Equal", "Greater", "GreaterEqual", "Less", "LessEqual", "NotEqual")
_EXACT_OPS = frozenset([*_RESHAPING, *_COMPARING, "Cast", "LogicalAnd", "LogicalNot", "LogicalOr"])
"""Equal operands give equal results to the last bit."""


def count_in(c: InferenceContext, operand: Key, what: str, most: Dim) -> Dim:
    """How many of ``what`` an input holds. In a proof, inputs with equal elements give one size."""
    if not c.effects.is_proving:
        return c.fresh(most=most)
    source = c.effects.sources()[c.operand(operand).port]
    return c.effects.common_size((what, value_number(source)), partial(c.fresh, most=most))


def value_number(source: Source, depth: int = _MAX_DEPTH) -> Hashable:
    """Equal only for tensors that have the same elements in every run."""
    dtype, shape, value = source.type[:3]
    if dtype is None or dtype.is_ref:  # a variable may be assigned between two reads
        return object()
    if value and not any(element is UNKNOWN or isinstance(element, Ratio) for element in value):
        return dtype, shape, value
    if not depth or source.op not in _EXACT_OPS:
        return source
    return source.op, *sorted(source.attrs.items()), *(value_number(each, depth - 1) for each in source.operands)

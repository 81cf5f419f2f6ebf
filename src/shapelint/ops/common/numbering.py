"""Value numbering, so that two nodes which count the same thing agree about a size.

Each ``tf.boolean_mask`` reshapes its mask and has a `Where` of its own, yet one mask keeps as many boxes as scores.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from shapelint.rules import InferenceContext, Key
from shapelint.rules.effects import Source
from shapelint.types import UNKNOWN, Dim, Ratio, range_of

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


def sum_of(c: InferenceContext, lengths: Source) -> Dim:
    """The sum of some integers that are not negative."""
    most = range_of(lengths.type).high.value * lengths.type.shape.size
    return c.effects.common_size(("sum", value_number(before_reshaping(lengths))), partial(c.fresh, most=most))


def before_reshaping(source: Source) -> Source:
    """The earliest tensor that has the same elements, in whatever shape or wider type."""
    for _ in range(_MAX_DEPTH):
        if source.op not in _RESHAPING and not (source.op == "Cast" and _widens(source)):
            break
        source = source.operands[0]
    return source


def _widens(cast: Source) -> bool:
    narrow, wide = cast.attrs["SrcT"], cast.attrs["DstT"]
    return bool(narrow.kind == wide.kind == "int" and narrow.bits <= wide.bits)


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

"""The sums of lengths, as sizes that the nodes of a proof agree about.

``tf.repeat`` counts its result twice: by the true elements of a mask, and by adding up the repeats.
"""

from __future__ import annotations

from functools import partial
from itertools import zip_longest

from shapelint.ops.common.coverage import INDICES
from shapelint.ops.common.numbering import value_number
from shapelint.ops.common.order import with_neighbours
from shapelint.ops.common.ragged import covered_by
from shapelint.registry import Operator, Trait
from shapelint.rules import InferenceContext, Input
from shapelint.rules.upstream import Upstream
from shapelint.types import (
    UNKNOWN,
    Attained,
    Dim,
    Shape,
    SymbolKind,
    TensorType,
    ValueRange,
    dtypes,
    ge,
    product,
    range_of,
)

_MAX_STEPS = 16


def sum_of(c: InferenceContext, lengths: Upstream) -> Dim:
    """The sum of some integers that are not negative."""
    terms, copies = before_repeating(lengths)
    if (covered := sum_of_row_lengths(terms)) is not UNKNOWN:
        return covered * copies
    if (inner := _summed(terms)) is not None:
        return sum_of(c, inner) * copies
    if Operator.CAST in terms.traits and terms.operands[0].type.dtype is dtypes.BOOL:
        return true_count(c, terms.operands[0]) * copies
    most = range_of(terms.type).high.value * terms.type.shape.size
    return c.effects.common_size(("sum", value_number(terms)), partial(c.fresh, most=most)) * copies


def _summed(terms: Upstream) -> Upstream | None:
    """The zeros and ones that ``terms`` are the sums of, as ``tf.math.count_nonzero`` has them."""
    is_by_segments = Operator.SEGMENT_SUM in terms.traits and ge(range_of(terms.operands[1].type).low.value, 0) is True
    if not (Operator.SUM in terms.traits or is_by_segments) or terms.type.dtype not in INDICES:
        return None
    least, greatest = range_of(terms.operands[0].type)
    return terms.operands[0] if (least.value, greatest.value) == (0, 1) else None


def true_count(c: InferenceContext, mask: Upstream) -> Dim:
    """How many elements of a mask are true, whatever shape it has been given."""
    most = mask.type.shape.size
    for _ in range(_MAX_STEPS):
        if Trait.RESHAPE not in mask.traits:
            break
        mask = mask.operands[0]
    return c.effects.common_size(("true elements", value_number(mask)), partial(c.fresh, most=most))


def shared_total(c: InferenceContext, terms: Input, total: TensorType, bounds: ValueRange) -> ValueRange:
    """The range of the ``total`` of all ``terms``: the shared size from `sum_of`, unless ``bounds`` is more precise."""
    limits_an_input = any(name.kind is SymbolKind.VALUE for name in bounds.symbols)
    if total.shape not in ((), (1,)) or bounds.low.value != 0 or bounds.high.value in (0, UNKNOWN) or limits_an_input:
        return bounds
    size = sum_of(c, c.effects.sources()[terms.port])
    return ValueRange.between(size, size, Attained.ALWAYS)


def before_repeating(integers: Upstream) -> tuple[Upstream, Dim]:
    """The earliest tensor that has the same elements, and how many copies of each have been made since."""
    copies: Dim = 1
    for _ in range(_MAX_STEPS):
        if Operator.BROADCAST in integers.traits:
            if (more := _copies(integers.operands[0].type.shape, integers.type.shape)) is UNKNOWN:
                break
            copies *= more
        elif Trait.RESHAPE not in integers.traits and not _is_exact_cast(integers):
            break
        integers = integers.operands[0]
    return integers, copies


def _copies(old: Shape, new: Shape) -> Dim:
    if old.rank is None or new.rank is None:
        return UNKNOWN
    pairs = zip_longest(old[::-1], new[::-1], fillvalue=1)
    return product(after if before == 1 else 1 if before == after else UNKNOWN for before, after in pairs)


def _is_exact_cast(integers: Upstream) -> bool:
    """A cast to fewer bits keeps its operand's bounds only where the elements fit."""
    if Operator.CAST not in integers.traits:
        return False
    old, new = integers.operands[0].type, integers.type
    if not (old.dtype and new.dtype and old.dtype.kind == new.dtype.kind == "int"):
        return False
    before, after = ([end.value for end in range_of(each)] for each in (old, new))
    return old.dtype.bits <= new.dtype.bits or (before == after and UNKNOWN not in before)


def sum_of_row_lengths(lengths: Upstream) -> Dim:
    """The number of values in all the rows, if ``lengths`` is ``splits[1:] - splits[:-1]`` of valid row splits."""
    splits = with_neighbours(*lengths.operands) if Operator.SUBTRACT in lengths.traits else None
    return UNKNOWN if splits is None else covered_by(splits)

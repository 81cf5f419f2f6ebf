"""The sums of lengths, as sizes that the nodes of a proof agree about.

``tf.repeat`` counts its result twice: by the true elements of a mask, and by adding up the repeats.
"""

from __future__ import annotations

from functools import partial
from itertools import zip_longest

from shapelint.ops.common.numbering import value_number
from shapelint.ops.common.ragged import covered_by
from shapelint.registry import Operator, Trait
from shapelint.rules import InferenceContext, Input
from shapelint.rules.matching import capture, match, op
from shapelint.rules.upstream import Upstream
from shapelint.types import UNKNOWN, Attained, Dim, Shape, SymbolKind, TensorType, ValueRange, product, range_of

_MAX_STEPS = 16
_DIFFERENCES = op(
    Operator.SUBTRACT,
    capture("ends", op(Operator.STRIDED_SLICE, capture("splits"))),
    capture("starts", op(Operator.STRIDED_SLICE, capture("splits"))),
)


def sum_of(c: InferenceContext, lengths: Upstream) -> Dim:
    """The sum of some integers that are not negative."""
    terms, copies = before_repeating(lengths)
    if (covered := sum_of_row_lengths(terms)) is not UNKNOWN:
        return covered * copies
    most = range_of(terms.type).high.value * terms.type.shape.size
    return c.effects.common_size(("sum", value_number(terms)), partial(c.fresh, most=most)) * copies


def shared_total(c: InferenceContext, terms: Input, total: TensorType, bounds: ValueRange) -> ValueRange:
    """The range of a ``total`` of all the ``terms``: their `sum_of`, if that says no less than its ``bounds``."""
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
    found = match(lengths, _DIFFERENCES)
    if found and _drops_one_end(found["ends"], first=1) and _drops_one_end(found["starts"], first=0):
        return covered_by(found["splits"].type)
    return UNKNOWN


def _drops_one_end(part: Upstream, *, first: int) -> bool:
    """Whether a slice has all of a vector's elements but one, in order, from the position ``first`` on."""
    vector, begin, _, strides = (operand.type for operand in part.operands)
    if any(part.attrs[mask] for mask in ("ellipsis_mask", "new_axis_mask", "shrink_axis_mask")):
        return False
    start = (0,) if part.attrs["begin_mask"] & 1 else begin.value
    is_one_shorter = (
        vector.shape.rank == 1 and UNKNOWN not in vector.shape and part.type.shape == (vector.shape[0] - 1,)
    )
    return is_one_shorter and start == (first,) and strides.value == (1,)

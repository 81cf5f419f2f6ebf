"""Arithmetic on the number of elements of a dataset, which decides whether its last batch is full.

A length is a `Dim` that holds for every pass over the dataset, or one of the two constants below.
"""

from collections.abc import Iterable
from functools import reduce

from shapelint.types import UNKNOWN, Dim, ceil_div, ge, gt, lt, maximum, minimum

ENDLESS = -1
ENDLESS_OR_EMPTY = -2
"""A dataset that may give nothing, but never ends once it has given something."""


def never_ends(length: Dim) -> bool:
    return length in (ENDLESS, ENDLESS_OR_EMPTY)


def thinned(length: Dim) -> Dim:
    """The length after some elements are dropped. An endless dataset never ends, even if all of them are."""
    if never_ends(length):
        return ENDLESS_OR_EMPTY
    return 0 if length == 0 else UNKNOWN


def repeated(length: Dim, count: Dim) -> Dim:
    """A negative count repeats until a pass is empty. With an unknown length, that may be any pass."""
    if count == 0 or length == 0:
        return 0
    if never_ends(length):
        return length if isinstance(count, int) else ENDLESS_OR_EMPTY
    if lt(count, 0) is True and length is not UNKNOWN:
        return ENDLESS if gt(length, 0) is True else ENDLESS_OR_EMPTY
    return length * count if ge(count, 0) is True else UNKNOWN


def taken(length: Dim, count: Dim) -> Dim:
    if lt(count, 0) is True:
        return length
    return shortest([length, count]) if ge(count, 0) is True else UNKNOWN


def skipped(length: Dim, count: Dim) -> Dim:
    if lt(count, 0) is True:
        return 0
    if ge(count, 0) is not True:
        return thinned(length)
    return length if never_ends(length) else maximum(length - count, 0)


def every(length: Dim, step: Dim) -> Dim:
    """The number of elements at positions 0, ``step``, twice ``step`` and so on."""
    return length if never_ends(length) else ceil_div(length, step)


def concatenated(first: Dim, second: Dim) -> Dim:
    if ENDLESS in (first, second):
        return ENDLESS
    if never_ends(first) or never_ends(second):
        return ENDLESS_OR_EMPTY if first == second else UNKNOWN
    return first + second


def shortest(lengths: Iterable[Dim]) -> Dim:
    bounded = [length for length in lengths if length != ENDLESS]
    if 0 in bounded:
        return 0
    if ENDLESS_OR_EMPTY in bounded:
        return ENDLESS_OR_EMPTY if set(bounded) == {ENDLESS_OR_EMPTY} else UNKNOWN
    return reduce(minimum, bounded) if bounded else ENDLESS


def flattened(outer: Dim, inner: Dim) -> Dim:
    """The length after each of ``outer`` elements gives way to ``inner`` of them."""
    if 0 in (outer, inner):
        return 0
    if never_ends(outer):
        return outer if inner == ENDLESS or gt(inner, 0) is True else ENDLESS_OR_EMPTY
    if never_ends(inner):
        return inner if gt(outer, 0) is True else ENDLESS_OR_EMPTY
    return outer * inner

"""Row splits: the offsets, from 0 to the number of values, at which rows start and end."""

from itertools import pairwise

from shapelint.diagnostics import Code
from shapelint.ops.common.sizes import at_least, exactly
from shapelint.rules import InferenceContext, Key
from shapelint.types import Dim, Shape, eq, le


def check_splits_within(c: InferenceContext, key: Key, values: Dim) -> None:
    """Check that an input's splits never go back, nor beyond ``values`` values."""
    splits, name = [split for split in c.value(key) or () if isinstance(split, int)], c.label(key)
    for start, end in pairwise((0, *splits)):
        if start > end:
            c.fail("the splits in input '{}' must not decrease, but go from {} to {}", name, start, end)
    last = max(splits, default=0)
    c.require(le(last, values), "the splits in input '{}' reach {}, but there are {} values", name, last, values)


def check_ends(c: InferenceContext, key: Key, values: Dim) -> None:
    """Check that an input's splits cover all of ``values`` values."""
    if splits := c.value(key):
        exactly(c, splits[0], 0, f"the first split in input '{c.label(key)}'")
        message = "the splits in input '{}' end at {}, but there are {} values"
        c.require(eq(splits[-1], values), message, c.label(key), splits[-1], values, code=Code.SHAPE_MISMATCH)


def row_count(c: InferenceContext, key: Key, values: Dim) -> Dim:
    """The number of rows that an input's splits make of ``values`` values."""
    length = at_least(c, c.input(key, 1)[0], 1, f"the length of input '{c.label(key)}'")
    check_ends(c, key, values)
    check_splits_within(c, key, values)
    return length - 1


def nested_row_counts(c: InferenceContext, name: str, values: Dim) -> list[Dim]:
    """The number of rows at each level of a list input of splits, outermost first, and lastly ``values``."""
    counts = [values]
    for port in reversed(c.ports(name)):
        counts.append(row_count(c, port, counts[-1]))
    return counts[::-1]


def uniform_splits(outer: Shape) -> list[Shape]:
    """The shapes of the splits that divide ever more of the dims of ``outer`` into rows."""
    return [Shape(outer[: axis + 1].size + 1) for axis in range(len(outer))]

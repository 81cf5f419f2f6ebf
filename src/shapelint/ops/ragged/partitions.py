"""Row splits: the offsets, from 0 to the number of values, at which rows start and end."""

from itertools import pairwise

from shapelint.diagnostics import Code
from shapelint.ops.operands import at_least, exactly
from shapelint.refiner import InferenceContext, Key
from shapelint.types import Dim, eq


def row_count(c: InferenceContext, key: Key, values: Dim) -> Dim:
    """The number of rows that an input's splits make of ``values`` values, all of which they must cover."""
    name = f"input '{c.label(key)}'"
    rows = at_least(c, c.input(key, 1)[0], 1, f"the length of {name}") - 1
    if splits := c.value(key):
        exactly(c, splits[0], 0, f"the first split in {name}")
        message = "the splits in {} end at {}, but there are {} values"
        c.require(eq(splits[-1], values), message, name, splits[-1], values, code=Code.SHAPE_MISMATCH)
        for start, end in pairwise(split for split in splits if isinstance(split, int)):
            if start > end:
                c.fail("the splits in {} must not decrease, but go from {} to {}", name, start, end)
    return rows

"""Row splits: the offsets, from 0 to the number of values, at which rows start and end."""

from collections.abc import Sequence
from itertools import pairwise

from shapelint.diagnostics import Code
from shapelint.ops.common.ranges import ends_of, if_there_are_any, is_ascending, some_of_them
from shapelint.ops.common.sizes import at_least, exactly
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import UNKNOWN, Attained, Dim, Shape, TensorType, ValueRange, all_of, eq, le, range_of
from shapelint.types.ranges import Ascending, Ranged

# Checking those that are known


def check_splits_within(c: InferenceContext, splits: Input, values: Dim) -> None:
    """Check that splits never go back, nor beyond ``values`` values."""
    known = [split for split in splits.value() or () if isinstance(split, int)]
    for start, end in pairwise((0, *known)):
        if start > end:
            c.fail("the splits in {} must not decrease, but go from {} to {}", str(splits), start, end)
    last = max(known, default=0)
    c.require(le(last, values), "the splits in {} reach {}, but there are {} values", str(splits), last, values)


def check_ends(c: InferenceContext, splits: Input, values: Dim) -> None:
    """Check that splits cover all of ``values`` values. Ends that are not known are left to `prove_splits`."""
    first, *_, last = (splits.value() or (UNKNOWN,)) * 2
    if first is not UNKNOWN:
        exactly(c, first, 0, f"the first split in {splits}")
    if last is not UNKNOWN:
        message = "the splits in {} end at {}, but there are {} values"
        c.require(eq(last, values), message, str(splits), last, values, code=Code.SHAPE_MISMATCH)


def row_count(c: InferenceContext, splits: Input, values: Dim) -> Dim:
    """The number of rows that splits make of ``values`` values."""
    length = at_least(c, splits.ranked(1)[0], 1, f"the length of {splits}")
    check_ends(c, splits, values)
    check_splits_within(c, splits, values)
    return length - 1


def nested_row_counts(c: InferenceContext, nested: Inputs, values: Dim) -> list[Dim]:
    """The number of rows at each level of splits, outermost first, and lastly ``values``."""
    counts = [values]
    for splits in reversed(nested):
        counts.append(row_count(c, splits, counts[-1]))
    return counts[::-1]


# Proving them valid


def covered_by(splits: TensorType) -> Dim:
    """The number of values that splits divide, if they are known to rise from 0 to it."""
    first, last = ends_of(splits)
    are_attained = first.attained is last.attained is Attained.ALWAYS
    return last.value if are_attained and first.value == 0 and is_ascending(splits) else UNKNOWN


def prove_splits(c: InferenceContext, splits: Input, values: Dim, *, covers_all: bool = True) -> None:
    first, last = ends_of(splits.type)
    starts_at_zero = first.attained is Attained.ALWAYS and eq(first.value, 0)
    ends_well = (last.attained is Attained.ALWAYS and eq(last.value, values)) if covers_all else le(last.value, values)
    are_valid = all_of(is_ascending(splits.type), starts_at_zero, ends_well)
    c.prove(are_valid, "the row splits may not rise from 0 to the number of values")


def prove_nested_splits(c: InferenceContext, nested: Inputs, values: Dim) -> None:
    for splits in reversed(nested):
        prove_splits(c, splits, values)
        values = splits.shape[0] - 1


# Making them


def uniform_splits(outer: Shape) -> list[Shape]:
    """The shapes of the splits that divide ever more of the dims of ``outer`` into rows."""
    return [Shape(outer[: axis + 1].size + 1) for axis in range(len(outer))]


def made_splits(values: Dim) -> Ascending:
    """The range of the splits that an op makes for its own ``values``, and so makes valid."""
    return Ascending(ValueRange.between(0, values, Attained.ALWAYS))


def made_nested_splits(results: Sequence[TensorType]) -> list[Ranged | None]:
    """`made_splits` for each level of a ragged result, which is its splits and lastly its values."""
    *nested, values = results
    counts = [*(splits.shape[0] - 1 for splits in nested[1:]), values.shape[0]]
    return [made_splits(count) for count, _ in zip(counts, nested)]


def padded_range(values: Input, default: Input) -> ValueRange:
    """The range of values whose gaps are filled. Whether there are any depends on the data, and they may be masked."""
    given = if_there_are_any(some_of_them(values.type))
    return given.union(range_of(default.type).weakened())

"""Making, picking and filling the rows of ragged tensors."""

from shapelint.ops.common.coverage import INDICES, PLAIN
from shapelint.ops.common.positions import check_positions
from shapelint.ops.common.ragged import (
    check_splits_within,
    made_nested_splits,
    made_splits,
    padded_range,
    prove_nested_splits,
    uniform_splits,
)
from shapelint.ops.common.ranges import picked_range
from shapelint.ops.common.sizes import at_least, fresh_if_unknown, range_length
from shapelint.ops.common.totals import sum_of
from shapelint.registry import ALL, Outputs, Proof, Ranges, Results, defines, named
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import UNKNOWN, Attained, Dim, DType, Shape, ValueRange, any_of, eq, ge, le, range_of, total
from shapelint.types.ranges import Ascending

# Ranges


def _range_total(c: InferenceContext, rows: Dim, bounds: Inputs, dtype: DType) -> Dim:
    """The number of values in all the ranges, if their starts, limits and deltas are known integers."""
    starts, limits, deltas = (each.value() for each in bounds)
    if 0 in (deltas or ()):
        c.require(eq(rows, 0), "input 'deltas' must not hold 0")
        return 0
    if not dtype.is_integer:
        return UNKNOWN
    if not (starts and limits and deltas and isinstance(rows, int)):
        return _sum_of_limits(c, *bounds) if c.effects.is_proving else UNKNOWN
    columns = [column * rows if len(column) == 1 else column for column in (starts, limits, deltas)]
    return total(map(range_length, *columns))


def _sum_of_limits(c: InferenceContext, starts: Input, limits: Input, deltas: Input) -> Dim:
    """The number of values, if each range counts from 0 to a limit of its own."""
    count_from_zero = all(each.shape == () and each.type.value == (n,) for each, n in ((starts, 0), (deltas, 1)))
    are_natural = ge(range_of(limits.type).low.value, 0) is True
    return sum_of(c, c.effects.sources()[limits.port]) if count_from_zero and are_natural else UNKNOWN


def _range_ranges(c: InferenceContext, results: Results, starts: Input, limits: Input, deltas: Input) -> Ranges:
    values = None
    if ge(deltas.least(), 1) is True:
        values = ValueRange.between(starts.least(), limits.greatest() - 1)
    return [made_splits(results[1].shape[0]), values]


def _prove_steps(c: InferenceContext, results: Results, deltas: Input, dtype: DType = named("T")) -> None:
    if not dtype.is_integer:
        c.cannot_prove("a bound may not be finite, or a step may be 0")
        return
    least, greatest = range_of(deltas.type)
    c.prove(any_of(ge(least.value, 1), le(greatest.value, -1)), "a step may be 0")


@defines(
    "RaggedRange",
    ranges=_range_ranges,
    proof=Proof(data=ALL, covers={"T": PLAIN, "Tsplits": INDICES}, check=_prove_steps),
)
def ragged_range(
    c: InferenceContext, starts: Input, limits: Input, deltas: Input, dtype: DType = named("T")
) -> Outputs:
    """A scalar input applies to every row. If all three are scalars, there is one row."""
    bounds = starts, limits, deltas
    vectors = [shape for each in bounds if (shape := each.ranked(max_rank=1)).rank != 0]
    rows = c.merge_all(vectors, "the numbers of starts, limits and deltas")[0] if vectors else 1
    count = _range_total(c, rows, bounds, dtype)
    return Shape(rows + 1), Shape(fresh_if_unknown(c, count))


# Picking rows


def _gathered_ranges(c: InferenceContext, results: Results, params_dense_values: Input) -> Ranges:
    """The kernel refuses splits that go back, so those that it makes from them are valid."""
    return [*made_nested_splits(results), picked_range(params_dense_values.type).weakened()]


def _prove_gather(
    c: InferenceContext, results: Results, params_nested_splits: Inputs, params_dense_values: Input
) -> None:
    prove_nested_splits(c, params_nested_splits, params_dense_values.shape[0])


@defines(
    "RaggedGather",
    ranges=_gathered_ranges,
    proof=Proof(data=ALL, covers={"Tvalues": PLAIN, "Tindices": INDICES, "Tsplits": INDICES}, check=_prove_gather),
)
def ragged_gather(
    c: InferenceContext,
    params_nested_splits: Inputs,
    params_dense_values: Input,
    indices: Input,
    levels: int = named("OUTPUT_RAGGED_RANK"),
) -> Outputs:
    """The dims of the indices take the place of the outermost dim, and all but the first become ragged."""
    lengths = [splits.ranked(1)[0] for splits in params_nested_splits]
    values = params_dense_values.ranked(min_rank=1)
    at_least(c, levels, len(lengths) - 1, "attr 'OUTPUT_RAGGED_RANK'")
    outer = indices.ranked(levels - len(lengths) + 1)
    check_positions(c, indices, at_least(c, lengths[0], 1, "the length of the outermost splits") - 1)
    for splits, limit in zip(params_nested_splits, [*lengths[1:], values[0]]):
        check_splits_within(c, splits, limit)
    inner = [Shape(c.fresh() + 1) for _ in lengths[1:]]
    return [*uniform_splits(outer), *inner, Shape(c.fresh()) + values[1:]]


# Filling empty rows


def _filled_ranges(c: InferenceContext, results: Results, values: Input, nrows: Input, default_value: Input) -> Ranges:
    """The values come out row by row, and every row has one."""
    row_ids = Ascending(ValueRange.between(0, nrows.element() - 1, Attained.ALWAYS))
    return [row_ids, padded_range(values, default_value), None, ValueRange.between(0, results[1].shape[0] - 1)]


@defines(
    "RaggedFillEmptyRows",
    ranges=_filled_ranges,
    proof=Proof(data="value_rowids values default_value", covers={"T": PLAIN}),
)
def ragged_fill_empty_rows(
    c: InferenceContext, value_rowids: Input, values: Input, nrows: Input, default_value: Input
) -> Outputs:
    entries = c.merge(value_rowids.ranked(1), values.ranked(1), "the numbers of row ids and of values")
    default_value.ranked(0)
    rows = at_least(c, nrows.scalar(), 0, "the number of rows")
    check_positions(c, value_rowids, rows)
    filled = Shape(rows if entries == Shape(0) else c.fresh(rows, rows + entries[0]))
    return filled, filled, Shape(rows), entries

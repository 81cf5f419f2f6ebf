"""Making, picking and filling the rows of ragged tensors."""

from shapelint.ops.common.positions import check_positions
from shapelint.ops.common.ragged import check_splits_within, uniform_splits
from shapelint.ops.common.sizes import at_least, fresh_if_unknown, range_length
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Dim, Shape, eq, total


def _range_total(c: InferenceContext, rows: Dim) -> Dim:
    """The number of values in all the ranges, if their bounds are known integers."""
    starts, limits, deltas = c.value("starts"), c.value("limits"), c.value("deltas")
    if 0 in (deltas or ()):
        c.require(eq(rows, 0), "input 'deltas' must not hold 0")
        return 0
    if not (starts and limits and deltas and isinstance(rows, int) and c.attr("T").is_integer):
        return UNKNOWN
    columns = [column * rows if len(column) == 1 else column for column in (starts, limits, deltas)]
    return total(map(range_length, *columns))


@shape_fn("RaggedRange")
def ragged_range(c: InferenceContext) -> Outputs:
    """A scalar input applies to every row. If all three are scalars, there is one row."""
    vectors = [shape for port in range(3) if (shape := c.input(port, max_rank=1)).rank != 0]
    rows = c.merge_all(vectors, "the numbers of starts, limits and deltas")[0] if vectors else 1
    count = _range_total(c, rows)
    return Shape(rows + 1), Shape(fresh_if_unknown(c, count))


@shape_fn("RaggedGather")
def ragged_gather(c: InferenceContext) -> Outputs:
    """The dims of the indices take the place of the outermost dim, and all but the first become ragged."""
    splits, values = c.inputs("params_nested_splits", 1), c.input("params_dense_values", min_rank=1)
    levels = c.attr("OUTPUT_RAGGED_RANK")
    at_least(c, levels, len(splits) - 1, "attr 'OUTPUT_RAGGED_RANK'")
    indices = c.input("indices", levels - len(splits) + 1)
    rows = at_least(c, splits[0][0], 1, "the length of the outermost splits") - 1
    check_positions(c, "indices", rows)
    for level, port in enumerate(c.ports("params_nested_splits"), 1):
        check_splits_within(c, port, splits[level][0] if level < len(splits) else values[0])
    inner = [Shape(c.fresh() + 1) for _ in splits[1:]]
    return [*uniform_splits(indices), *inner, Shape(c.fresh()) + values[1:]]


@shape_fn("RaggedFillEmptyRows")
def ragged_fill_empty_rows(c: InferenceContext) -> Outputs:
    entries = c.merge(c.input("value_rowids", 1), c.input("values", 1), "the numbers of row ids and of values")
    c.scalars("default_value")
    rows = Shape(at_least(c, c.scalar("nrows"), 0, "the number of rows"))
    check_positions(c, "value_rowids", rows[0])
    filled = rows if entries == Shape(0) else Shape(c.fresh())
    return filled, filled, rows, entries

"""Dealing rows out to several tensors by index, and merging them again."""

from collections.abc import Sequence
from functools import partial

from shapelint.ops.common.elements import picked_along, tracked
from shapelint.ops.common.kernel_limits import MOVABLE
from shapelint.ops.common.numbering import count_in
from shapelint.ops.common.positions import check_positions_on_cpu
from shapelint.ops.common.ranges import (
    is_empty,
    picked_range,
)
from shapelint.ops.common.sizes import fresh_if_unknown
from shapelint.ops.math.select import choose
from shapelint.registry import (
    Operator,
    Output,
    Outputs,
    Proof,
    Ranges,
    Results,
    define,
    defines,
)
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.rules.upstream import Upstream
from shapelint.types import (
    UNKNOWN,
    UNKNOWN_SHAPE,
    Attained,
    Dim,
    Element,
    Shape,
    TensorType,
    any_of,
    ge,
    maximum,
    range_of,
    valued,
)


def _dealt_range(c: InferenceContext, results: Results, data: Input) -> Ranges:
    return picked_range(data.type)


@defines(
    "DynamicPartition",
    traits=[Operator.PARTITION],
    ranges=_dealt_range,
    proof=Proof(data="data partitions", covers={"T": MOVABLE}),
)
def dynamic_partition(c: InferenceContext, data: Input, partitions: Input, num_partitions: int) -> Outputs:
    what = "the leading sizes of the data and the shape of the partitions"
    if partitions.shape.rank is not None:
        c.merge(data.shape[: len(partitions.shape)], partitions.shape, what)
    check_positions_on_cpu(c, partitions, [num_partitions])
    rest = data.shape[len(partitions.shape) :]
    if (chosen := partitions.constants()) is not None and all(0 <= index < num_partitions for index in chosen):
        rows: list[list[int]] = [[] for _ in range(num_partitions)]
        for row, index in enumerate(chosen):
            rows[index].append(row)
        table = TensorType(None, Shape(len(chosen)) + rest, data.type.value)
        return [picked_along(table, 0, taken, Shape(len(taken)) + rest) for taken in rows]
    most = partitions.shape.size
    sizes = [count_in(c, partitions, f"elements equal to {index}", most) for index in range(num_partitions)]
    return [Shape(size) + rest for size in sizes]


def dynamic_stitch(c: InferenceContext, indices: Inputs, data: Inputs, *, is_parallel: bool) -> Output:
    row = UNKNOWN_SHAPE
    for places, part in zip(indices, data):
        if (rank := places.shape.rank) is not None:
            c.merge(part.shape[:rank], places.shape, "the leading sizes of the data and the shape of its indices")
            row = c.merge(row, part.shape[rank:], "the shapes of the rows")
    rows: Dim = 0
    for places in indices:
        for index in places.value() or ():
            if index is not UNKNOWN:
                c.require(ge(index, 0), "input '{}' holds the negative index {}", places.name, index)
        rows = maximum(rows, _rows_addressed(places.type))
    if rows is UNKNOWN and c.effects.is_proving:
        rows = _rows_before_partition(c.effects.sources()[: len(indices)])
    shape = Shape(fresh_if_unknown(c, rows)) + row
    return valued(shape, _stitched(indices, data, shape, is_parallel))


def _rows_addressed(indices: TensorType) -> Dim:
    """One more than the greatest index, and 0 if there is none."""
    greatest, count = range_of(indices).high, indices.shape.size
    if count == 0:
        return 0
    return choose(ge(count, 1), greatest.value + 1, 0) if greatest.attained is Attained.ALWAYS else UNKNOWN


def _rows_before_partition(indices: Sequence[Upstream]) -> Dim:
    """The rows that are addressed, if the indices are all the parts of one tensor, as in a sharded embedding."""
    first = indices[0]
    if any(Operator.PARTITION not in part.traits for part in indices):
        return UNKNOWN
    are_of_one_tensor = all([*part.operands] == [*first.operands] for part in indices)
    counts = {part.attrs["num_partitions"] for part in indices}
    are_all_there = counts == {len({part.index for part in indices})}
    return _rows_addressed(first.operands[0].type) if are_of_one_tensor and are_all_there else UNKNOWN


def _stitched(indices: Inputs, data: Inputs, shape: Shape, is_parallel: bool) -> list[Element] | None:
    """The last write to a row wins, unless the writes are parallel."""
    if not (dims := tracked(shape)) or not isinstance(width := shape[1:].size, int):
        return None
    written: dict[int, Element] = {}
    for places, part in zip(indices, data):
        rows, elements = places.constants(), part.value()
        if rows is None or elements is None:
            return None
        for position, element in enumerate(elements):
            at = rows[position // width] * width + position % width
            races = is_parallel and written.get(at, element) != element
            written[at] = UNKNOWN if races else element
    return [written.get(at, UNKNOWN) for at in range(dims[0] * width)]


def _prove_stitch(c: InferenceContext, results: Results, indices: Inputs) -> None:
    for places in indices:
        c.prove(any_of(ge(range_of(places.type).low.value, 0), is_empty(places.shape)), "an index may be negative")


_STITCH = Proof(data="indices data", covers={"T": MOVABLE}, check=_prove_stitch)
define("DynamicStitch", partial(dynamic_stitch, is_parallel=False), proof=_STITCH)
define("ParallelDynamicStitch", partial(dynamic_stitch, is_parallel=True), proof=_STITCH)

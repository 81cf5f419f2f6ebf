"""Ragged tensors to dense and sparse ones."""

from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import check_length
from shapelint.ops.common.coverage import INDICES, PLAIN
from shapelint.ops.common.inputs import spelt_shape
from shapelint.ops.common.ragged import covered_by, nested_row_counts, padded_range, prove_nested_splits, prove_splits
from shapelint.ops.common.ranges import is_ascending, is_empty
from shapelint.ops.common.sizes import at_least
from shapelint.ops.common.sparse import longest_row, made_indices, sparse_result
from shapelint.registry import ALL, Operator, Outputs, Proof, Ranges, Results, Trait, any_value, defines, derived
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.rules.matching import ANYTHING, capture, equal_to, match, op
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, Dim, Shape, all_of, any_of, eq, ge, lt, minimum, range_of

_ROW_COUNT, _SPLITS, _ROW_IDS = "FIRST_DIM_SIZE", "ROW_SPLITS", "VALUE_ROWIDS"
_EVEN_SPLITS = op(Operator.MULTIPLY, op(Operator.RANGE, equal_to(0), ANYTHING, equal_to(1)), capture("length"))
"""The splits of rows that all have one length, as ``tf.RaggedTensor.from_tensor`` makes them."""

# To sparse


def _sparse_ranges(c: InferenceContext, results: Results, rt_nested_splits: Inputs, rt_dense_values: Input) -> Ranges:
    are_valid = all(covered_by(splits.type) is not UNKNOWN for splits in rt_nested_splits)
    return [made_indices(results[2]) if are_valid else None, range_of(rt_dense_values.type), None]


def _prove_sparse(c: InferenceContext, results: Results, rt_nested_splits: Inputs, rt_dense_values: Input) -> None:
    prove_nested_splits(c, rt_nested_splits, rt_dense_values.shape[0])


@defines(
    "RaggedTensorToSparse",
    ranges=_sparse_ranges,
    proof=Proof(data=ALL, covers={"T": PLAIN, "Tsplits": INDICES}, check=_prove_sparse),
)
def to_sparse(c: InferenceContext, rt_nested_splits: Inputs, rt_dense_values: Input) -> Outputs:
    values = rt_dense_values.ranked(min_rank=1)
    rows, *_ = nested_row_counts(c, rt_nested_splits, values[0])
    widths = [longest_row(c, covered_by(splits.type)) for splits in rt_nested_splits]
    return sparse_result(values.size, Shape(rows, *widths) + values[1:])


# To dense


class _Partition(NamedTuple):
    """One level of rows, given by its splits or by the row of each value."""

    tensor: Input
    has_splits: bool

    @property
    def values(self) -> Dim:
        """How many it divides into rows."""
        return covered_by(self.tensor.type) if self.has_splits else self.tensor.shape[0]

    def width(self, c: InferenceContext) -> Dim:
        """The length of the longest row."""
        if self.has_splits and c.effects.is_proving and self.values is not UNKNOWN:
            found = match(c.effects.sources()[self.tensor.port], _EVEN_SPLITS)
            if found and (length := range_of(found["length"].type).only_value) is not UNKNOWN:
                return length * minimum(self.tensor.shape[0] - 1, 1)
        return longest_row(c, self.values)


class _Partitions(NamedTuple):
    rows: Dim
    levels: list[_Partition]


def _partitions(
    c: InferenceContext, row_partition_tensors: Inputs, row_partition_types: tuple[str, ...]
) -> _Partitions:
    kinds = check_length(c, "row_partition_types", row_partition_types, len(row_partition_tensors))
    for kind, tensor in zip(kinds, row_partition_tensors):
        if kind not in (_ROW_COUNT, _SPLITS, _ROW_IDS):
            c.fail("the kind of row partition {!r} is not supported", kind, code=Code.INVALID_ATTR)
        tensor.ranked(0 if kind == _ROW_COUNT else 1)
    levels = [_Partition(tensor, kind == _SPLITS) for kind, tensor in zip(kinds, row_partition_tensors)]
    first = row_partition_tensors[0]
    if kinds[0] == _SPLITS:
        return _Partitions(at_least(c, first.shape[0], 1, "the length of the outermost splits") - 1, levels)
    if kinds[0] != _ROW_COUNT or len(kinds) == 1:
        c.fail("the row partitions {} do not say how many rows there are", list(kinds), code=Code.INVALID_ATTR)
    return _Partitions(first.element(), levels[1:])


def _dense_range(c: InferenceContext, results: Results, values: Input, default_value: Input) -> Ranges:
    return padded_range(values, default_value)


def _prove_dense(
    c: InferenceContext, results: Results, shape: Input, values: Input, partitions: _Partitions = derived(_partitions)
) -> None:
    """The values of each level are the rows of the next."""
    rows, levels = partitions
    if shape.shape == SCALAR and Trait.CONSTANT not in c.effects.sources()[shape.port].traits:
        c.cannot_prove("the importer takes a scalar in input 'shape' only from a constant", concern=Concern.VALUES)
    c.prove(ge(rows, 0), "the number of rows may be negative")
    for level in levels:
        is_last = level is levels[-1]
        count = values.shape[0] if is_last else level.values
        if level.has_splits:
            c.prove(eq(level.tensor.shape[0], rows + 1), "its row partitions may not fit each other")
            prove_splits(c, level.tensor, count, covers_all=not is_last)
        else:
            _prove_row_ids(c, level.tensor, rows, count)
        rows = count


def _prove_row_ids(c: InferenceContext, ids: Input, rows: Dim, values: Dim) -> None:
    least, greatest = range_of(ids.type)
    are_inside = any_of(is_empty(ids.shape), all_of(ge(least.value, 0), lt(greatest.value, rows)))
    are_valid = all_of(ids.shape.rank == 1, is_ascending(ids.type), are_inside)
    c.prove(eq(ids.shape.size, values), "there may not be one row id for each value")
    c.prove(are_valid, "the row ids may not be sorted, or not less than the number of rows")


def _chosen(wanted: Dim, natural: Dim) -> Dim:
    """A size of the dense result: ``wanted``, or if that is -1 the size that the data gives."""
    if wanted in (-1, natural):
        return natural
    return wanted if ge(wanted, 0) is True else UNKNOWN


def _check_default(c: InferenceContext, default: Shape, element: Shape) -> None:
    if UNKNOWN_SHAPE not in (default, element):
        message = "the default value's shape {} does not broadcast to an element's, {}"
        c.require(len(default) <= len(element), message, default, element, code=Code.SHAPE_MISMATCH)
        for size, target in zip(default, element):
            c.require(any_of(eq(size, 1), eq(size, target)), message, default, element, code=Code.SHAPE_MISMATCH)


@defines(
    "RaggedTensorToTensor",
    ranges=_dense_range,
    proof=Proof(
        data="values default_value row_partition_tensors",
        covers={"T": PLAIN, "Tindex": INDICES, "Tshape": INDICES, "row_partition_types": any_value},
        check=_prove_dense,
    ),
)
def to_dense(
    c: InferenceContext,
    shape: Input,
    values: Input,
    default_value: Input,
    partitions: _Partitions = derived(_partitions),
) -> Shape:
    """Where ``shape`` gives a size other than -1, rows are cut or padded to it. A scalar -1 means -1 on every axis."""
    inner = values.ranked(min_rank=1)[1:]
    outer = Shape(partitions.rows, *[level.width(c) for level in partitions.levels])
    _check_default(c, default_value.shape, inner)
    if (sizes := shape.ranked(max_rank=1)).rank == 0:
        c.require(eq(shape.element(), -1), "a scalar in input 'shape' must be -1, but is {}", shape.element())
        return outer + inner
    rank = None if inner is UNKNOWN_SHAPE else len(outer + inner)
    wanted = c.ranked(spelt_shape(c, shape, sizes[0]), "the dense result", rank, min_rank=len(outer))
    for size in wanted:
        at_least(c, size, -1, "a size of the dense result")
    given = Shape.of(_chosen(size, UNKNOWN) for size in wanted[len(outer) :])
    return Shape.of(map(_chosen, wanted, outer)) + c.merge(inner, given, "the shapes of an element")

"""Diagonals and bands of matrices."""

from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.array.moved import with_padding
from shapelint.ops.common.coverage import INDICES, NUMBERS, PLAIN
from shapelint.ops.common.ranges import (
    picked_range,
)
from shapelint.ops.floats import moves
from shapelint.registry import (
    Proof,
    Ranges,
    Results,
    any_value,
    defines,
    derived,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import (
    SCALAR,
    UNKNOWN,
    UNKNOWN_SHAPE,
    Dim,
    Shape,
    Truth,
    ValueRange,
    all_of,
    any_of,
    eq,
    ge,
    gt,
    le,
    lt,
    maximum,
    minimum,
)

_DIAGONAL = Proof(data="input diagonal", covers={"T": NUMBERS})


def _on_the_diagonal(
    c: InferenceContext, results: Results, source: Input, /, padding_value: Input | None = None
) -> Ranges:
    elements = picked_range(source.type)
    return elements.union(picked_range(padding_value.type)).weakened() if padding_value else elements


@defines("Diag", ranges=with_padding, proof=_DIAGONAL)
def diag(c: InferenceContext, diagonal: Input) -> Shape:
    shape = diagonal.ranked(min_rank=1)
    return shape + shape


@defines("DiagPart", ranges=_on_the_diagonal, proof=_DIAGONAL)
def diag_part(c: InferenceContext, source: Input, /) -> Shape:
    shape = source.ranked(min_rank=2)
    half, odd = divmod(len(shape), 2)
    c.require(not odd, "input 'input' must have an even rank, but has shape {}", shape, code=Code.RANK_MISMATCH)
    return c.merge(shape[:half], shape[half:], "the two halves of the input's shape")


class _Band(NamedTuple):
    """The diagonals that a node deals with. The main one is 0, and those above it are positive."""

    low: Dim
    high: Dim
    stack: Shape
    """The axis that lists the diagonals. It is absent if there is only one."""


def _band(c: InferenceContext, k: Input | None = None) -> _Band:
    if k is None:
        return _Band(0, 0, SCALAR)
    count = k.ranked(max_rank=1).size
    c.require(all_of(ge(count, 1), le(count, 2)), "input 'k' must hold one or two elements, but holds {}", count)
    ends = k.constants() or k.type.value or (UNKNOWN,)  # a proof needs numbers
    low, high = ends[0], ends[-1]
    c.require(le(low, high), "the lowest diagonal, {}, is above the highest, {}", low, high)
    is_single = count == 1 or eq(low, high)
    if not isinstance(is_single, bool):
        return _Band(low, high, UNKNOWN_SHAPE)
    return _Band(low, high, SCALAR if is_single else Shape(high - low + 1))


def _has_diagonal(rows: Dim, columns: Dim, k: Dim) -> Truth:
    """The main diagonal exists even where it is empty."""
    if gt(k, 0) is True:
        return lt(k, columns)
    return lt(k, 0) is not True or lt(-k, rows)


def _longest(c: InferenceContext, matrices: Shape, band: _Band) -> Dim:
    """The length of the longest diagonal in the band."""
    rows, columns = matrices[-2], matrices[-1]
    for k in (band.low, band.high):
        c.require(_has_diagonal(rows, columns, k), "matrices of shape {} have no diagonal {}", Shape(rows, columns), k)
    return minimum(rows + minimum(band.high, 0), columns - maximum(band.low, 0))


_BANDED = Proof(data="input diagonal padding_value", covers={"T": PLAIN, "align": any_value})


@defines("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3 BatchMatrixDiagPart", ranges=_on_the_diagonal, proof=_BANDED)
def matrix_diag_part(
    c: InferenceContext, source: Input, /, padding_value: Input | None = None, band: _Band = derived(_band)
) -> Shape:
    matrices = source.ranked(min_rank=2)
    if padding_value:
        padding_value.ranked(0)
    return matrices[:-2] + band.stack + Shape(_longest(c, matrices, band))


def _batch_of_diagonals(c: InferenceContext, diagonal: Input, band: _Band) -> Shape:
    own_rank = len(band.stack) + 1
    diagonals = diagonal.ranked(min_rank=own_rank)
    c.merge(diagonals[-own_rank:-1], band.stack, "the numbers of diagonals given and in the band")
    return diagonals[:-own_rank]


@defines("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3 BatchMatrixSetDiag", proof=_BANDED)
def matrix_set_diag(c: InferenceContext, source: Input, /, diagonal: Input, band: _Band = derived(_band)) -> Shape:
    matrices, diagonals = source.ranked(min_rank=2), diagonal.ranked(min_rank=1)
    c.same(diagonals[-1], _longest(c, matrices, band), "the lengths of the new diagonals and of the longest old one")
    if band.stack.rank is not None:
        batch = _batch_of_diagonals(c, diagonal, band)
    else:
        rank = len(matrices)
        batch = diagonal.ranked(min_rank=rank - 1, max_rank=rank)[: rank - 2]
    if band.stack.rank == 1 and matrices.rank and diagonals.rank and matrices.static is None:
        # To complete an open shape, the importer takes the axis that lists the diagonals for one of the batch.
        c.import_error("to set several diagonals, the input's shape must be fixed, but is {}", matrices)
    return c.merge(matrices[:-2], batch, "batch shapes") + Shape(matrices[-2], matrices[-1])


@defines("MatrixDiag BatchMatrixDiag", ranges=with_padding, proof=_BANDED)
def matrix_diag(c: InferenceContext, diagonal: Input) -> Shape:
    shape = diagonal.ranked(min_rank=1)
    return shape + shape[-1:]


@defines("MatrixDiagV2 MatrixDiagV3", proof=_BANDED)
def banded_matrix(
    c: InferenceContext,
    diagonal: Input,
    num_rows: Input,
    num_cols: Input,
    padding_value: Input,
    band: _Band = derived(_band),
) -> Shape:
    """A size of -1 is the least that holds the band; if both are -1, the matrices are square."""
    diagonals = diagonal.ranked(min_rank=1)
    rows, columns = num_rows.scalar(), num_cols.scalar()
    padding_value.ranked(0)
    batch = _batch_of_diagonals(c, diagonal, band)
    _check_fixed_for_import(c, diagonals, band, Shape(rows, columns))
    least_rows, least_columns = diagonals[-1] - minimum(band.high, 0), diagonals[-1] + maximum(band.low, 0)
    if rows == columns == -1:
        side = maximum(least_rows, least_columns)
        return batch + Shape(side, side)
    rows, columns = (
        _side(c, "rows", rows, least_rows, may_be_square=eq(columns, -1) is not False),
        _side(c, "columns", columns, least_columns, may_be_square=eq(rows, -1) is not False),
    )
    message = "the longest diagonal has {} elements, too few for matrices of shape {}"
    c.require(any_of(eq(rows, least_rows), eq(columns, least_columns)), message, diagonals[-1], Shape(rows, columns))
    return batch + Shape(rows, columns)


def _check_fixed_for_import(c: InferenceContext, diagonals: Shape, band: _Band, sides: Shape) -> None:
    """The importer computes with an open size as if it were -1."""
    if diagonals.rank is None or not isinstance(band.low, int):
        return
    if band.stack.rank == 1 and not isinstance(diagonals[-2], int):
        c.import_error("the number of diagonals must be fixed, but input 'diagonal' has shape {}", diagonals)
    elif sides.static and -1 not in sides and not isinstance(diagonals[-1], int):
        c.import_error("for matrices of shape {}, the diagonals of shape {} must have a fixed length", sides, diagonals)


def _side(c: InferenceContext, what: str, given: Dim, least: Dim, *, may_be_square: bool) -> Dim:
    if given == -1:
        return UNKNOWN if may_be_square else least
    if eq(given, -1) is not False:
        return UNKNOWN
    c.require(ge(given, least), "the diagonals need {} {}, but there are {}", least, what, given)
    return given


def _band_or_zero(c: InferenceContext, results: Results, source: Input, /) -> Ranges:
    return picked_range(source.type).union(ValueRange.between(0, 0)).weakened()


@defines(
    "MatrixBandPart BatchMatrixBandPart",
    ranges=_band_or_zero,
    floats=moves.BANDED,
    proof=Proof(data="input", covers={"T": PLAIN, "Tindex": INDICES}),
)
def matrix_band_part(c: InferenceContext, source: Input, /, num_lower: Input, num_upper: Input) -> Shape:
    shape = source.ranked(min_rank=2)
    for kept, size in ((num_lower, shape[-2]), (num_upper, shape[-1])):
        count = kept.scalar()
        c.require(le(count, size), "input '{}' is {}, which is too many for shape {}", kept.name, count, shape)
    return shape

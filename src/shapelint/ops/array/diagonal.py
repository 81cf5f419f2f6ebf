"""Diagonals and bands of matrices."""

from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import optional_scalars
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, UNKNOWN_SHAPE, Dim, Shape, Truth, maximum, minimum
from shapelint.types.conditions import all_of, any_of, eq, ge, gt, le, lt


@shape_fn("Diag")
def diag(c: InferenceContext) -> Shape:
    shape = c.input("diagonal", min_rank=1)
    return shape + shape


@shape_fn("DiagPart")
def diag_part(c: InferenceContext) -> Shape:
    shape = c.input("input", min_rank=2)
    half, odd = divmod(len(shape), 2)
    c.require(not odd, "input 'input' must have an even rank, but has shape {}", shape, code=Code.RANK_MISMATCH)
    return c.merge(shape[:half], shape[half:], "the two halves of the input's shape")


class _Band(NamedTuple):
    """The diagonals that a node deals with. The main one is 0, and those above it are positive."""

    low: Dim
    high: Dim
    stack: Shape
    """The axis that lists the diagonals, which a single one goes without."""


def _band(c: InferenceContext) -> _Band:
    if not c.has_input("k"):
        return _Band(0, 0, SCALAR)
    count = c.input("k", max_rank=1).size
    c.require(all_of(ge(count, 1), le(count, 2)), "input 'k' must hold one or two elements, but holds {}", count)
    k = c.tensor("k").value or (UNKNOWN,)
    low, high = k[0], k[-1]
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


@shape_fn("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3", "BatchMatrixDiagPart")
def matrix_diag_part(c: InferenceContext) -> Shape:
    matrices, band = c.input("input", min_rank=2), _band(c)
    optional_scalars(c, "padding_value")
    return matrices[:-2] + band.stack + Shape(_longest(c, matrices, band))


def _batch_of_diagonals(c: InferenceContext, band: _Band) -> Shape:
    own_rank = len(band.stack) + 1
    diagonals = c.input("diagonal", min_rank=own_rank)
    c.merge(diagonals[-own_rank:-1], band.stack, "the numbers of diagonals given and in the band")
    return diagonals[:-own_rank]


@shape_fn("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3", "BatchMatrixSetDiag")
def matrix_set_diag(c: InferenceContext) -> Shape:
    matrices, diagonals, band = c.input("input", min_rank=2), c.input("diagonal", min_rank=1), _band(c)
    c.same(diagonals[-1], _longest(c, matrices, band), "the lengths of the new diagonals and of the longest old one")
    if band.stack.rank is not None:
        batch = _batch_of_diagonals(c, band)
    else:
        rank = len(matrices)
        batch = c.input("diagonal", min_rank=rank - 1, max_rank=rank)[: rank - 2]
    return c.merge(matrices[:-2], batch, "batch shapes") + Shape(matrices[-2], matrices[-1])


@shape_fn("MatrixDiag", "BatchMatrixDiag")
def matrix_diag(c: InferenceContext) -> Shape:
    shape = c.input("diagonal", min_rank=1)
    return shape + shape[-1:]


@shape_fn("MatrixDiagV2", "MatrixDiagV3")
def banded_matrix(c: InferenceContext) -> Shape:
    """A size of -1 is the least that holds the band; if both are -1, the matrices are square."""
    diagonals, band = c.input("diagonal", min_rank=1), _band(c)
    rows, columns = c.scalar("num_rows"), c.scalar("num_cols")
    c.scalars("padding_value")
    batch = _batch_of_diagonals(c, band)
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


def _side(c: InferenceContext, what: str, given: Dim, least: Dim, *, may_be_square: bool) -> Dim:
    if given == -1:
        return UNKNOWN if may_be_square else least
    if eq(given, -1) is not False:
        return UNKNOWN
    c.require(ge(given, least), "the diagonals need {} {}, but there are {}", least, what, given)
    return given


@shape_fn("MatrixBandPart", "BatchMatrixBandPart")
def matrix_band_part(c: InferenceContext) -> Shape:
    shape = c.input("input", min_rank=2)
    for name, size in (("num_lower", shape[-2]), ("num_upper", shape[-1])):
        count = c.scalar(name)
        c.require(le(count, size), "input '{}' is {}, which is too many for shape {}", name, count, shape)
    return shape

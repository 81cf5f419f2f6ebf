"""Diagonals and bands of matrices."""

from shapelint.diagnostics import Code
from shapelint.refiner import InferenceContext
from shapelint.registry import shape_fn
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Dim, Shape, all_of, any_of, eq, ge, gt, le, lt, maximum, minimum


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


def _band(c: InferenceContext) -> tuple[int, int] | None:
    """The lowest and highest of the diagonals that the node deals with; 0 is the main one."""
    if not c.has_input("k"):
        return 0, 0
    count = c.input("k", max_rank=1).size
    c.require(all_of(ge(count, 1), le(count, 2)), "input 'k' must hold one or two elements, but holds {}", count)
    if not (k := c.constants("k")):
        return None
    c.require(k[0] <= k[-1], "the lowest diagonal, {}, is above the highest, {}", k[0], k[-1])
    return k[0], k[-1]


def _packed(c: InferenceContext, matrices: Shape, low: int, high: int) -> Shape:
    """The shape that holds a band of ``matrices``: a row for each diagonal, if several, as long as the longest."""
    rows, columns = matrices[-2], matrices[-1]
    for k in {low, high} - {0}:
        inside = lt(k, columns) if k > 0 else gt(k, -rows)
        c.require(inside, "matrices of shape {} have no diagonal {}", Shape(rows, columns), k)
    longest = minimum(rows + min(high, 0), columns - max(low, 0))
    return matrices[:-2] + (Shape(longest) if low == high else Shape(high - low + 1, longest))


@shape_fn("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3", "BatchMatrixDiagPart")
def matrix_diag_part(c: InferenceContext) -> Shape:
    matrices, band = c.input("input", min_rank=2), _band(c)
    if c.has_input("padding_value"):
        c.scalars("padding_value")
    return UNKNOWN_SHAPE if band is None else _packed(c, matrices, *band)


@shape_fn("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3", "BatchMatrixSetDiag")
def matrix_set_diag(c: InferenceContext) -> Shape:
    matrices, diagonals, band = c.input("input", min_rank=2), c.input("diagonal", min_rank=1), _band(c)
    if band is None:
        return matrices
    own_axes = 1 if band[0] == band[1] else 2
    merged = c.merge(_packed(c, matrices, *band), diagonals, "the shapes of the band and of its new diagonals")
    return c.ranked(merged, "input 'diagonal'", min_rank=own_axes)[:-own_axes] + Shape(matrices[-2], matrices[-1])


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
    if band is None:
        return UNKNOWN_SHAPE
    low, high = band
    batch = diagonals[:-1]
    if low < high:
        c.same(c.input("diagonal", min_rank=2)[-2], high - low + 1, "the numbers of diagonals given and in the band")
        batch = diagonals[:-2]
    least_rows, least_columns = diagonals[-1] - min(high, 0), diagonals[-1] + max(low, 0)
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

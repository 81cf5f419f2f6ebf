"""Counting values into bins."""

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import check_empty_or_shaped, size_from
from shapelint.ops.common.sparse import sparse_input
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN_SHAPE, Shape, any_of, eq, ge


@shape_fn("Bincount")
def bincount(c: InferenceContext) -> Shape:
    """The kernel reads the values and their weights flat."""
    values, weights = c.input("arr"), c.input("weights")
    fits = any_of(eq(values.size, weights.size), eq(weights.size, 0))
    message = "input 'weights' must be empty or match the shape {} of input 'arr', but has shape {}"
    c.require(fits, message, values, weights, code=Code.SHAPE_MISMATCH)
    return Shape(size_from(c, "size"))


@shape_fn("DenseBincount")
def dense_bincount(c: InferenceContext) -> Shape:
    values = c.input("input", max_rank=2)
    check_empty_or_shaped(c, "weights", values, "the weights", "the values'")
    return values[:-1] + Shape(size_from(c, "size"))


@shape_fn("SparseBincount")
def sparse_bincount(c: InferenceContext) -> Shape:
    rank = sparse_input(c, "indices", "values", "dense_shape").rank
    c.require(ge(rank, 1), "input 'dense_shape' must not be empty")
    bins = Shape(size_from(c, "size"))
    if not isinstance(rank, int):
        return UNKNOWN_SHAPE
    return bins if rank == 1 else Shape(c.shape_from("dense_shape")[0]) + bins


@shape_fn("RaggedBincount")
def ragged_bincount(c: InferenceContext) -> Shape:
    rows, splits = c.input("splits").size - 1, c.value("splits")
    c.require(ge(rows, 0), "input 'splits' must not be empty")
    if splits:
        c.require(eq(splits[0], 0), "input 'splits' must start with 0, but starts with {}", splits[0])
        c.same(splits[-1], c.input("values").size, "the last split and the number of values")
    return Shape(rows, size_from(c, "size"))


@shape_fn("HistogramFixedWidth")
def histogram_fixed_width(c: InferenceContext) -> Shape:
    c.merge(c.input("value_range", 1), Shape(2), "the shape of input 'value_range' and that of a pair")
    match c.value("value_range"):
        case (int() | float() as low, int() | float() as high) if not low < high:
            c.fail("input 'value_range' must be increasing, but goes from {} to {}", low, high)
    return Shape(size_from(c, "nbins", least=1))

"""Counting values into bins."""

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import size_from
from shapelint.refiner import InferenceContext
from shapelint.registry import shape_fn
from shapelint.types import UNKNOWN_SHAPE, Shape, Truth, all_of, any_of, eq, ge


def _weighted_bins(c: InferenceContext, values: str, alike: Truth) -> Shape:
    """The shape of one row of counts. The weights are ``alike`` to the values, or there are none."""
    shape, weights = c.input(values), c.input("weights")
    message = "input 'weights' must be empty or match the shape {} of input '{}', but has shape {}"
    c.require(any_of(alike, eq(weights.size, 0)), message, shape, values, weights, code=Code.SHAPE_MISMATCH)
    return Shape(size_from(c, "size"))


@shape_fn("Bincount")
def bincount(c: InferenceContext) -> Shape:
    return _weighted_bins(c, "arr", eq(c.input("arr").size, c.input("weights").size))


@shape_fn("DenseBincount")
def dense_bincount(c: InferenceContext) -> Shape:
    shape, weights = c.input("input", max_rank=2), c.input("weights")
    alike = UNKNOWN_SHAPE in (shape, weights) or (len(shape) == len(weights) and all_of(*map(eq, shape, weights)))
    return shape[:-1] + _weighted_bins(c, "input", alike)


@shape_fn("SparseBincount")
def sparse_bincount(c: InferenceContext) -> Shape:
    count, rank = c.input("indices", rank=2)
    c.same(count, c.input("values", rank=1)[0], "the numbers of indices and of values")
    rank = c.same(rank, c.input("dense_shape", rank=1)[0], "the ranks of the indices and of the dense shape")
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
    c.merge(c.input("value_range", rank=1), Shape(2), "the shape of input 'value_range' and that of a pair")
    match c.value("value_range"):
        case (int() | float() as low, int() | float() as high) if not low < high:
            c.fail("input 'value_range' must be increasing, but goes from {} to {}", low, high)
    return Shape(size_from(c, "nbins", least=1))

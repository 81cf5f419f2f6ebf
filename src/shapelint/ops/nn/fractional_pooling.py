"""Pooling by a ratio that need not be whole."""

import math
import struct

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import check_not_empty, shape_of_rank
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape, ge, gt

_EXACT_DENOMINATOR = 16
"""With a greater denominator, single-precision division may round up, so the size has no exact formula."""


def _single(number: float) -> float:
    """``number`` rounded to single precision, in which the kernels divide."""
    return float(struct.unpack("f", struct.pack("f", number))[0])


def _shrunk(c: InferenceContext, size: Dim, ratio: float) -> Dim:
    c.require(ge(size, math.ceil(ratio)), "a size of {} cannot be pooled by the ratio {:g}", size, ratio)
    if isinstance(size, int):
        return math.floor(_single(_single(size) / _single(ratio)))
    numerator, denominator = ratio.as_integer_ratio()
    return size * denominator // numerator if denominator <= _EXACT_DENOMINATOR else c.fresh()


@shape_fn("FractionalAvgPool", "FractionalMaxPool")
def fractional_pool(c: InferenceContext) -> list[Shape]:
    ratios = c.attr_list("pooling_ratio", 4)
    if not all(1 <= ratio < math.inf for ratio in ratios) or ratios[0] != 1 or ratios[3] != 1:
        message = "attr 'pooling_ratio' must be 1 on the batch and channel axes and at least 1 between, but is {}"
        c.fail(message, list(ratios), code=Code.INVALID_ATTR)
    pooled = Shape.of([_shrunk(c, size, ratio) for size, ratio in zip(c.input("value", 4), ratios)])
    return [pooled, Shape(pooled[1] + 1), Shape(pooled[2] + 1)]  # the sequences hold the edges of the cells


@shape_fn("FractionalAvgPoolGrad")
def fractional_average_grad(c: InferenceContext) -> Shape:
    backprop = c.input("out_backprop", 4)
    for name, cells in zip(("row_pooling_sequence", "col_pooling_sequence"), backprop[1:3]):
        edges = c.input(name).size
        c.require(gt(edges, cells), "'{}' has {} edges, too few for {} cells", name, edges, cells)
    return shape_of_rank(c, "orig_input_tensor_shape", 4)


@shape_fn("FractionalMaxPoolGrad")
def fractional_max_grad(c: InferenceContext) -> Shape:
    for name in ("orig_input", "orig_output"):
        c.input(name, 4)
        check_not_empty(c, name)
    return c.input("orig_input", 4)

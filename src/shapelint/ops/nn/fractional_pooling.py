"""Pooling by a ratio that need not be whole."""

import math
import struct

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import of_length
from shapelint.ops.common.coverage import BOOLEANS, REALS
from shapelint.ops.common.inputs import check_not_empty, shape_of_rank
from shapelint.registry import ALL, INT64, Proof, Results, Unprovable, any_value, checked, defines
from shapelint.rules import Concern, InferenceContext, Input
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


def _prove_seeds(c: InferenceContext, results: Results, deterministic: bool, seed: int, seed2: int) -> None:
    takes_seeds = deterministic or seed == seed2 == 0
    c.prove(takes_seeds, "the kernel takes seeds only with attr 'deterministic'", concern=Concern.ATTR)


_BY_SHAPES = Proof(
    data=ALL,
    covers={
        "T": REALS,
        **dict.fromkeys(("pseudo_random", "overlapping", "deterministic"), BOOLEANS),
        **dict.fromkeys(("seed", "seed2"), INT64),
        "pooling_ratio": any_value,
    },
    check=_prove_seeds,
)


@defines("FractionalAvgPool FractionalMaxPool", proof=_BY_SHAPES)
def fractional_pool(
    c: InferenceContext, value: Input, pooling_ratio: tuple[float, ...] = checked(of_length(4))
) -> list[Shape]:
    if not all(1 <= ratio < math.inf for ratio in pooling_ratio) or pooling_ratio[0] != 1 or pooling_ratio[3] != 1:
        message = "attr 'pooling_ratio' must be 1 on the batch and channel axes and at least 1 between, but is {}"
        c.fail(message, list(pooling_ratio), code=Code.INVALID_ATTR)
    pooled = Shape.of([_shrunk(c, size, ratio) for size, ratio in zip(value.ranked(4), pooling_ratio)])
    return [pooled, Shape(pooled[1] + 1), Shape(pooled[2] + 1)]  # the sequences hold the edges of the cells


@defines("FractionalAvgPoolGrad", proof=Unprovable("the edges of the cells may not rise through the input"))
def fractional_average_grad(
    c: InferenceContext,
    orig_input_tensor_shape: Input,
    out_backprop: Input,
    row_pooling_sequence: Input,
    col_pooling_sequence: Input,
) -> Shape:
    for sequence, cells in zip((row_pooling_sequence, col_pooling_sequence), out_backprop.ranked(4)[1:3]):
        edges = sequence.shape.size
        c.require(gt(edges, cells), "'{}' has {} edges, too few for {} cells", sequence.name, edges, cells)
    return shape_of_rank(c, orig_input_tensor_shape, 4)


@defines("FractionalMaxPoolGrad", proof=Unprovable("the maxima that it is given may differ from those that it finds"))
def fractional_max_grad(c: InferenceContext, orig_input: Input, orig_output: Input) -> Shape:
    for images in (orig_input, orig_output):
        images.ranked(4)
        check_not_empty(c, images)
    return orig_input.ranked(4)

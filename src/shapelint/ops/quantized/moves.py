"""Quantized ops that only move or resample elements."""

from shapelint.ops.array.join import concat
from shapelint.ops.array.reshape import reshape
from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.ops.common.sizes import assume_elements
from shapelint.ops.image.resize import resized
from shapelint.ops.quantized.ranges import check_scalars_after, with_range
from shapelint.registry import Output, Proof, Results, define, defines, derived
from shapelint.rules import InferenceContext, Input
from shapelint.rules.inputs import Inputs
from shapelint.types import SCALAR, Shape, dtypes


def _prove_concat(c: InferenceContext, results: Results, concat_dim: Input, values: Inputs) -> None:
    axis = concat_dim.constant()
    c.prove(axis is not None and axis >= 0, "the kernel counts no axis from the end")
    for part in values:
        assume_elements(c, part.shape, "a part")


@defines(
    "QuantizedConcat",
    proof=Proof(
        data="values input_mins input_maxes", covers={"T": (dtypes.QUINT8, dtypes.QINT32)}, check=_prove_concat
    ),
)
def quantized_concat(
    c: InferenceContext, input_mins: Inputs, input_maxes: Inputs, joined: Output = derived(concat)
) -> list[Output]:
    c.scalars(*input_mins, *input_maxes)
    return with_workspace_outputs(c, joined, SCALAR, SCALAR)


define("QuantizedConcatV2 _MklQuantizedConcatV2", quantized_concat)


@defines("QuantizedReshape")
def quantized_reshape(
    c: InferenceContext, input_min: Input, input_max: Input, reshaped: Output = derived(reshape)
) -> list[Output]:
    c.scalars(input_min, input_max)
    return [reshaped, SCALAR, SCALAR]


@defines("QuantizedResizeBilinear")
def quantized_resize(c: InferenceContext, size: Input, result: Shape = derived(resized)) -> list[Shape]:
    check_scalars_after(c, size)
    return with_range(result)

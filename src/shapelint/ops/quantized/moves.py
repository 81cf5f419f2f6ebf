"""Quantized ops that only move or resample elements."""

from shapelint.ops.array.join import concat
from shapelint.ops.array.reshape import reshape
from shapelint.ops.common.inputs import scalars_from
from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.ops.image.resize import resized
from shapelint.ops.quantized.ranges import with_range
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.rules.arguments import apply_rule
from shapelint.types import SCALAR, Shape


@shape_fn("QuantizedConcat", "QuantizedConcatV2", "_MklQuantizedConcatV2")
def quantized_concat(c: InferenceContext) -> list[Output]:
    c.scalars(*c.ports("input_mins"), *c.ports("input_maxes"))
    return with_workspace_outputs(c, apply_rule(concat, c, {}), SCALAR, SCALAR)


@shape_fn("QuantizedReshape")
def quantized_reshape(c: InferenceContext) -> list[Output]:
    scalars_from(c, "input_min")
    return [apply_rule(reshape, c, {}), SCALAR, SCALAR]


@shape_fn("QuantizedResizeBilinear")
def quantized_resize(c: InferenceContext) -> list[Shape]:
    scalars_from(c, "min")
    return with_range(resized(c))

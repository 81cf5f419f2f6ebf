"""Ops that watch a tensor: printing, checks, the debugger's probes, and calibration for quantization."""

from shapelint.ops.common.attrs import attr_choice
from shapelint.ops.common.patterns import patterned
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, Shape, TensorType

_STATISTICS = 14
"""How many numbers a numeric summary has before the tensor's dims."""
_SUMMARY_LENGTH_BY_MODE = {2: 2, 3: 5, 4: 11, 5: 10, 8: 3}

patterned({
    "PrintV2": "input[]",
    "DebugNanCount": "-> [1]",  # TensorFlow's static answer is a scalar, which its kernel contradicts
    "DumpTensor CalibrationStatisticsSaver": "",
})  # fmt: skip


@shape_fn(
    "Print", "Copy", "CopyHost", "DebugIdentity", "DebugIdentityV2", "DebugIdentityV3", "DebugGradientIdentity",
    "DebugGradientRefIdentity", "CheckPinned",
)  # fmt: skip
def watch(c: InferenceContext) -> TensorType:
    return c.tensor(0)


@shape_fn("CheckNumerics", "CheckNumericsV2")
def check_numerics(c: InferenceContext) -> Shape:
    return c.input("tensor")


@shape_fn("DebugNumericSummary")
def numeric_summary(c: InferenceContext) -> Shape:
    rank = c.input("input").rank
    return Shape(UNKNOWN if rank is None else _STATISTICS + rank)


@shape_fn("DebugNumericSummaryV2")
def numeric_summary_v2(c: InferenceContext) -> Shape:
    mode = attr_choice(c, "tensor_debug_mode", list(_SUMMARY_LENGTH_BY_MODE))
    return Shape(_SUMMARY_LENGTH_BY_MODE[mode])


@shape_fn("CustomAggregator")
def custom_aggregator(c: InferenceContext) -> Outputs:
    """The tensor, its least and greatest element, and a histogram that some calibration methods leave empty."""
    return c.input("input"), SCALAR, SCALAR, Shape(UNKNOWN)

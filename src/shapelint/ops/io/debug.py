"""Ops that watch a tensor: printing, checks, the debugger's probes, and calibration for quantization."""

from shapelint.ops.common.attrs import one_of
from shapelint.ops.common.patterns import patterned
from shapelint.registry import (
    ALL,
    Outputs,
    Proof,
    Storage,
    Trait,
    Unprovable,
    any_value,
    checked,
    define,
    defines,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, Shape, TensorType

_STATISTICS = 14
"""How many numbers a numeric summary has before the tensor's dims."""
_SUMMARY_LENGTH_BY_MODE = {2: 2, 3: 5, 4: 11, 5: 10, 8: 3}
_STREAMS = ("stdout", "stderr", "log(info)", "log(warning)", "log(error)")

patterned({
    "DebugNanCount": "-> [1]",  # TensorFlow's static answer is a scalar, which its kernel contradicts
    "DumpTensor CalibrationStatisticsSaver": "",
})  # fmt: skip
patterned({"PrintV2": "input[]"}, proof=Proof(data=ALL, covers={"output_stream": _STREAMS, "end": any_value}))


def watch(c: InferenceContext, watched: Input, /) -> TensorType:
    return watched.type


define(
    "Print",
    watch,
    traits=[Trait.COPY],
    proof=Proof(
        data=ALL, any_shape=ALL, covers=dict.fromkeys(["T", "U", "message", "first_n", "summarize"], any_value)
    ),
)
define(
    """
    Copy CopyHost DebugIdentity DebugIdentityV2 DebugIdentityV3 DebugGradientIdentity DebugGradientRefIdentity
    CheckPinned
    """,
    watch,
    traits=[Trait.COPY],
)


@defines(
    "CheckNumerics CheckNumericsV2",
    traits=[Trait.COPY, Storage.ALIAS],
    proof=Unprovable("an element may be infinite or not a number"),
)
def check_numerics(c: InferenceContext, tensor: Input) -> Shape:
    return tensor.shape


@defines("DebugNumericSummary")
def numeric_summary(c: InferenceContext, watched: Input, /) -> Shape:
    rank = watched.shape.rank
    return Shape(UNKNOWN if rank is None else _STATISTICS + rank)


@defines("DebugNumericSummaryV2")
def numeric_summary_v2(
    c: InferenceContext, tensor_debug_mode: int = checked(one_of(*_SUMMARY_LENGTH_BY_MODE))
) -> Shape:
    return Shape(_SUMMARY_LENGTH_BY_MODE[tensor_debug_mode])


@defines("CustomAggregator")
def custom_aggregator(c: InferenceContext, watched: Input, /) -> Outputs:
    """The tensor, its least and greatest element, and a histogram that some calibration methods leave empty."""
    return watched.shape, SCALAR, SCALAR, Shape(UNKNOWN)

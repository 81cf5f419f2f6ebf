"""Summaries for TensorBoard: those that are returned as strings, and those that go to a writer."""

from shapelint.diagnostics import Code
from shapelint.ops.common.patterns import Sizes, patterned
from shapelint.ops.common.sizes import check_channels
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Shape, le

patterned({
    "HistogramSummary": "tag[] -> []",
    "TensorSummaryV2": "tag(1) serialized_summary_metadata(1) -> []",
    "TensorSummary MergeSummary SummaryWriter": "-> []",
    "CloseSummaryWriter FlushSummaryWriter": "",
    "CreateSummaryDbWriter CreateSummaryFileWriter": "writer[...] *(1)",
    "ImportEvent": "event(1)",
    "WriteGraphSummary": "step(1) tensor(1)",
    "WriteRawProtoSummary": "step[]",
    "WriteHistogramSummary": "step(1) tag(1)",
    "WriteSummary": "step(1) tag(1) summary_metadata(1)",
})  # fmt: skip


def _check_labels(c: InferenceContext) -> None:
    Sizes(c, "step(1) tag(1)" if c.has_input("writer") else "tag[]")


@shape_fn("ScalarSummary")
def scalar_summary(c: InferenceContext) -> Shape:
    c.merge(c.input("tags"), c.input("values"), "the shapes of the tags and of the values")
    return SCALAR


@shape_fn("WriteScalarSummary")
def write_scalar_summary(c: InferenceContext) -> None:
    _check_labels(c)
    value = c.input("value")
    if le(value.size, 1) is False:
        c.warn("input 'value' has shape {}, but only its first element is written", value, code=Code.SHAPE_MISMATCH)


@shape_fn("ImageSummary", "WriteImageSummary")
def image_summary(c: InferenceContext) -> Shape:
    _check_labels(c)
    check_channels(c, c.input("tensor", 4)[3], (1, 3, 4))
    return SCALAR


@shape_fn("AudioSummary", "AudioSummaryV2", "WriteAudioSummary")
def audio_summary(c: InferenceContext) -> Shape:
    _check_labels(c)
    if not c.has_input("writer"):
        c.input("tensor", min_rank=2, max_rank=3)
    if c.has_input("sample_rate"):
        Sizes(c, "sample_rate(1)")
    rate = c.element("sample_rate") if c.has_input("sample_rate") else c.attr("sample_rate")
    c.require(not isinstance(rate, float) or rate > 0, "the sample rate must be positive, but is {}", rate)
    return SCALAR

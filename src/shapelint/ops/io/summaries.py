"""Summaries for TensorBoard: those that are returned as strings, and those that go to a writer."""

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import PLAIN, REALS
from shapelint.ops.common.patterns import Sizes, matching, patterned
from shapelint.ops.common.sizes import check_channels, exactly
from shapelint.registry import (
    ALL,
    Proof,
    Unprovable,
    any_value,
    defines,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, Shape, le

_WRITES = Unprovable("the writer may be closed, or its file not writable")
_ENCODES = Unprovable("the encoder may refuse the data")

patterned({"HistogramSummary": "tag[] -> []"}, proof=Unprovable("an element may be infinite or not a number"))
patterned({"MergeSummary": "-> []"}, proof=Unprovable("an input may not be a summary, or two may share a tag"))
patterned(
    {"TensorSummaryV2": "tag[] serialized_summary_metadata(1) -> []", "TensorSummary SummaryWriter": "-> []"},
    proof=Proof(
        data=ALL,
        covers={"T": PLAIN, **dict.fromkeys(["description", "labels", "display_name", "shared_name"], any_value)},
    ),
)
patterned({
    "CloseSummaryWriter FlushSummaryWriter": "",
    "CreateSummaryDbWriter CreateSummaryFileWriter": "writer[...] *(1)",
    "ImportEvent": "event(1)",
    "WriteGraphSummary": "step(1) tensor(1)",
    "WriteRawProtoSummary": "step[]",
    "WriteHistogramSummary": "step(1) tag(1)",
    "WriteSummary": "step(1) tag(1) summary_metadata(1)",
}, proof=_WRITES)  # fmt: skip

_LABELLED, _WRITTEN = matching("tag[]"), matching("step(1) tag(1)")


@defines("ScalarSummary", proof=Proof(data=ALL, covers={"T": REALS}))
def scalar_summary(c: InferenceContext, tags: Input, values: Input) -> Shape:
    c.merge(tags.shape, values.shape, "the shapes of the tags and of the values")
    return SCALAR


@defines("WriteScalarSummary", proof=_WRITES)
def write_scalar_summary(c: InferenceContext, value: Input, labels: Sizes = _WRITTEN) -> None:
    if le(value.shape.size, 1) is False:
        message = "input 'value' has shape {}, but only its first element is written"
        c.warn(message, value.shape, code=Code.SHAPE_MISMATCH)


def _check_images(c: InferenceContext, tensor: Input) -> None:
    check_channels(c, tensor.ranked(4)[3], (1, 3, 4))


@defines("ImageSummary", proof=_ENCODES)
def image_summary(c: InferenceContext, tensor: Input, labels: Sizes = _LABELLED) -> Shape:
    _check_images(c, tensor)
    return SCALAR


@defines("WriteImageSummary", proof=_WRITES)
def write_image_summary(c: InferenceContext, tensor: Input, labels: Sizes = _WRITTEN) -> None:
    _check_images(c, tensor)


def _check_rate(c: InferenceContext, sample_rate: Input | float) -> None:
    if isinstance(sample_rate, Input):
        exactly(c, sample_rate.shape.size, 1, f"the number of elements of {sample_rate}")
    rate = sample_rate.element() if isinstance(sample_rate, Input) else sample_rate
    c.require(not isinstance(rate, float) or rate > 0, "the sample rate must be positive, but is {}", rate)


@defines("AudioSummary AudioSummaryV2", proof=_ENCODES)
def audio_summary(c: InferenceContext, tensor: Input, sample_rate: Input | float, labels: Sizes = _LABELLED) -> Shape:
    tensor.ranked(min_rank=2, max_rank=3)
    _check_rate(c, sample_rate)
    return SCALAR


@defines("WriteAudioSummary", proof=_WRITES)
def write_audio_summary(c: InferenceContext, sample_rate: Input, labels: Sizes = _WRITTEN) -> None:
    _check_rate(c, sample_rate)

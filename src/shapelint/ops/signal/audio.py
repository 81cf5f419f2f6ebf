"""Audio files and features."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_at_least
from shapelint.ops.common.inputs import scalar_at_least
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Dim, Shape, ceil_div, ge, maximum, ne


def _frames(samples: Dim, window: int, step: int) -> Dim:
    return maximum((samples - window) // step + 1, 0)


@shape_fn("DecodeWav")
def decode_wav(c: InferenceContext) -> Outputs:
    c.scalars("contents")
    sizes = (attr_at_least(c, attr, -1) for attr in ("desired_samples", "desired_channels"))
    return Shape.of([c.fresh() if size == -1 else size for size in sizes]), SCALAR


@shape_fn("EncodeWav")
def encode_wav(c: InferenceContext) -> Shape:
    c.require(ge(c.input("audio", 2)[1], 1), "input 'audio' must have at least one channel")
    c.require(ne(c.scalar("sample_rate"), 0), "input 'sample_rate' must not be 0")
    return SCALAR


@shape_fn("AudioSpectrogram")
def audio_spectrogram(c: InferenceContext) -> Shape:
    samples, channels = c.input("input", 2)
    window, stride = attr_at_least(c, "window_size", 2), attr_at_least(c, "stride", 1)
    fft_length = 1 << (window - 1).bit_length()  # the window, rounded up to a power of 2
    return Shape(channels, _frames(samples, window, stride), fft_length // 2 + 1)


@shape_fn("Mfcc")
def mfcc(c: InferenceContext) -> Shape:
    channels, frames, bins = c.input("spectrogram", 3)
    scalar_at_least(c, "sample_rate", 1)
    low, high = c.attr("lower_frequency_limit"), c.attr("upper_frequency_limit")
    c.require(0 <= low < high, "the frequency limits {} and {} enclose no band", low, high, code=Code.INVALID_ATTR)
    count = attr_at_least(c, "dct_coefficient_count", 1)
    attr_at_least(c, "filterbank_channel_count", count)
    c.require(ge(bins, 2), "input 'spectrogram' must have at least 2 frequency bins, but has {}", bins)
    return Shape(channels, frames, count)


@shape_fn("AudioMicrofrontend")
def audio_microfrontend(c: InferenceContext) -> Shape:
    (samples,) = c.input("audio", 1)
    window, step = (c.attr(attr) * c.attr("sample_rate") // 1000 for attr in ("window_size", "window_step"))
    c.require(step > 0, "attr 'window_step' must span at least one sample", code=Code.INVALID_ATTR)
    frames = ceil_div(_frames(samples, window, step), attr_at_least(c, "frame_stride", 1))
    return Shape(frames, c.attr("num_channels") * (c.attr("left_context") + 1 + c.attr("right_context")))

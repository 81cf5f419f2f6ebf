"""Audio files and features."""

import math

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import check_not_below, not_below
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.common.inputs import scalar_at_least
from shapelint.ops.common.sizes import assume_elements
from shapelint.registry import ALL, Outputs, Proof, Results, Unprovable, any_value, checked, defines
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, Dim, Shape, ceil_div, ge, le, maximum, ne

_MAX_WAV_CHANNELS = 2**16 - 1
_MAX_WAV_SAMPLES = 2**31 - 23
"""At two bytes each, and with the header, a file of more is too long to state its own length."""
_COUNTS = range(1, 2**24)


def _frames(samples: Dim, window: int, step: int) -> Dim:
    return maximum((samples - window) // step + 1, 0)


@defines("DecodeWav", proof=Unprovable("its input may not be a WAV file that it can decode"))
def decode_wav(
    c: InferenceContext,
    contents: Input,
    desired_samples: int = checked(not_below(-1)),
    desired_channels: int = checked(not_below(-1)),
) -> Outputs:
    contents.ranked(0)
    return Shape.of([c.fresh() if size == -1 else size for size in (desired_samples, desired_channels)]), SCALAR


def _prove_wav(c: InferenceContext, results: Results, audio: Input, sample_rate: Input) -> None:
    shape = audio.ranked(2)
    c.assume(ge(sample_rate.scalar(), 1), "the sample rate may not be positive")
    c.assume(le(shape[1], _MAX_WAV_CHANNELS), "the audio may have more channels than a WAV file can")
    c.assume(le(shape.size, _MAX_WAV_SAMPLES), "the audio may be too long for a WAV file")


@defines("EncodeWav", proof=Proof(data="audio", check=_prove_wav))
def encode_wav(c: InferenceContext, audio: Input, sample_rate: Input) -> Shape:
    c.require(ge(audio.ranked(2)[1], 1), "input 'audio' must have at least one channel")
    c.require(ne(sample_rate.scalar(), 0), "input 'sample_rate' must not be 0")
    return SCALAR


@defines(
    "AudioSpectrogram",
    proof=Proof(data=ALL, covers={"window_size": _COUNTS, "stride": _COUNTS, "magnitude_squared": BOOLEANS}),
)
def audio_spectrogram(
    c: InferenceContext, audio: Input, /, window_size: int = checked(not_below(2)), stride: int = checked(not_below(1))
) -> Shape:
    samples, channels = audio.ranked(2)
    fft_length = 1 << (window_size - 1).bit_length()  # the window, rounded up to a power of 2
    return Shape(channels, _frames(samples, window_size, stride), fft_length // 2 + 1)


def _prove_mfcc(
    c: InferenceContext, results: Results, spectrogram: Input, sample_rate: Input, upper_frequency_limit: float
) -> None:
    assume_elements(c, spectrogram.shape, "the spectrogram")
    is_sampled = math.isfinite(upper_frequency_limit) and ge(sample_rate.scalar(), math.ceil(2 * upper_frequency_limit))
    c.assume(is_sampled, "the band up to {:g} Hz may reach past half the sample rate", upper_frequency_limit)


@defines(
    "Mfcc",
    proof=Proof(
        data="spectrogram",
        covers={
            "lower_frequency_limit": any_value,
            "upper_frequency_limit": any_value,
            "filterbank_channel_count": _COUNTS,
            "dct_coefficient_count": _COUNTS,
        },
        check=_prove_mfcc,
    ),
)
def mfcc(
    c: InferenceContext,
    spectrogram: Input,
    sample_rate: Input,
    lower_frequency_limit: float,
    upper_frequency_limit: float,
    filterbank_channel_count: int,
    dct_coefficient_count: int = checked(not_below(1)),
) -> Shape:
    channels, frames, bins = spectrogram.ranked(3)
    scalar_at_least(c, sample_rate, 1)
    low, high = lower_frequency_limit, upper_frequency_limit
    c.require(0 <= low < high, "the frequency limits {} and {} enclose no band", low, high, code=Code.INVALID_ATTR)
    check_not_below(c, "filterbank_channel_count", filterbank_channel_count, dct_coefficient_count)
    c.require(ge(bins, 2), "input 'spectrogram' must have at least 2 frequency bins, but has {}", bins)
    return Shape(channels, frames, dct_coefficient_count)


@defines("AudioMicrofrontend")
def audio_microfrontend(
    c: InferenceContext,
    audio: Input,
    sample_rate: int,
    window_size: int,
    window_step: int,
    num_channels: int,
    left_context: int,
    right_context: int,
    frame_stride: int = checked(not_below(1)),
) -> Shape:
    (samples,) = audio.ranked(1)
    window, step = (milliseconds * sample_rate // 1000 for milliseconds in (window_size, window_step))
    c.require(step > 0, "attr 'window_step' must span at least one sample", code=Code.INVALID_ATTR)
    frames = ceil_div(_frames(samples, window, step), frame_stride)
    return Shape(frames, num_channels * (left_context + 1 + right_context))

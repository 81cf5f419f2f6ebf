"""Discrete Fourier transforms."""

from functools import partial

from shapelint.ops.common.coverage import COMPLEX, FLOATS
from shapelint.ops.common.sizes import assume_elements
from shapelint.registry import ALL, Proof, Results, define, named
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import Dim, DType, Shape, any_of, eq, ge, le, minimum

_SUFFIXES = {1: "", 2: "2D", 3: "3D"}
"""How an op's name ends, by the number of trailing axes that it transforms."""


def _frequencies(length: Dim) -> Dim:
    """The number of distinct terms in the spectrum of a real signal."""
    return length // 2 + minimum(length, 1)  # an empty signal has none


def complex_transform(c: InferenceContext, source: Input, /, *, count: int) -> Shape:
    return source.ranked(min_rank=count)


def real_transform(c: InferenceContext, source: Input, /, fft_length: Input, *, count: int, is_inverse: bool) -> Shape:
    shape = source.ranked(min_rank=count)
    c.same(fft_length.ranked(1)[0], count, "the numbers of lengths and of transformed axes")
    signal = c.merge(fft_length.as_shape(), Shape.unknown(count), "the lengths")
    needed = signal.replaced(-1, signal[-1] // 2 + 1) if is_inverse else signal
    for axis in range(-count, 0):
        message = "input 'fft_length' needs {} elements along axis {}, but the input has shape {}"
        c.require(any_of(ge(shape[axis], needed[axis]), eq(shape[axis], 0)), message, needed[axis], axis, shape)
    return shape[:-count] + (signal if is_inverse else signal.replaced(-1, _frequencies(signal[-1])))


def _prove_real(
    c: InferenceContext,
    results: Results,
    source: Input,
    /,
    fft_length: Input,
    real: DType = named("Treal"),
    spectral: DType = named("Tcomplex"),
) -> None:
    count = len(fft_length.as_shape())
    assume_elements(c, source.shape[-count:], "a signal")
    assume_elements(c, results[0].shape[-count:], "a result")
    c.prove(spectral.bits == 2 * real.bits, "its real and complex dtypes differ in precision", concern=Concern.ATTR)


_COMPLEX = Proof(data=ALL, covers={"Tcomplex": COMPLEX})
_REAL = Proof(data="input", covers={"Treal": FLOATS, "Tcomplex": COMPLEX}, check=_prove_real)

for _count, _suffix in _SUFFIXES.items():
    define(f"FFT{_suffix} IFFT{_suffix}", partial(complex_transform, count=_count), proof=_COMPLEX)
    define(f"BatchFFT{_suffix} BatchIFFT{_suffix}", partial(complex_transform, count=_count))
    define(f"RFFT{_suffix}", partial(real_transform, count=_count, is_inverse=False), proof=_REAL)
    define(f"IRFFT{_suffix}", partial(real_transform, count=_count, is_inverse=True), proof=_REAL)


def transform_along_axes(
    c: InferenceContext, source: Input, /, fft_length: Input, axes: Input, *, is_from_real: bool = False
) -> Shape:
    shape = source.ranked(min_rank=1)
    count = c.same(fft_length.ranked(1)[0], axes.ranked(1)[0], "the numbers of lengths and of axes")
    if shape.rank is None:
        return shape
    c.require(le(count, shape.rank), "there are {} axes to transform, but the input has shape {}", count, shape)
    chosen, lengths = axes.constants(), fft_length.value()
    if not chosen or not lengths:
        return Shape.unknown(shape.rank)
    for axis, length in zip(chosen, lengths):
        shape = shape.replaced(c.axis(axis, shape.rank), length)
    return shape.replaced(chosen[-1], _frequencies(lengths[-1])) if is_from_real else shape


define("FFTND IFFTND IRFFTND", transform_along_axes)
define("RFFTND", partial(transform_along_axes, is_from_real=True))

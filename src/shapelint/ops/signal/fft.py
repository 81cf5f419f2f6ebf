"""Discrete Fourier transforms."""

from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape, any_of, eq, ge, le, minimum


def _axis_count(c: InferenceContext) -> int:
    """How many trailing axes the op transforms, which its name tells."""
    return {"2D": 2, "3D": 3}.get(c.op.name[-2:], 1)


def _frequencies(length: Dim) -> Dim:
    """The number of distinct terms in the spectrum of a real signal."""
    return length // 2 + minimum(length, 1)  # an empty signal has none


@shape_fn(
    "BatchFFT", "BatchFFT2D", "BatchFFT3D", "BatchIFFT", "BatchIFFT2D", "BatchIFFT3D", "FFT", "FFT2D", "FFT3D", "IFFT",
    "IFFT2D", "IFFT3D",
)  # fmt: skip
def complex_transform(c: InferenceContext) -> Shape:
    return c.input("input", min_rank=_axis_count(c))


@shape_fn("IRFFT", "IRFFT2D", "IRFFT3D", "RFFT", "RFFT2D", "RFFT3D")
def real_transform(c: InferenceContext) -> Shape:
    count, is_inverse = _axis_count(c), c.op.name.startswith("I")
    shape = c.input("input", min_rank=count)
    c.same(c.input("fft_length", 1)[0], count, "the numbers of lengths and of transformed axes")
    signal = c.merge(c.shape_from("fft_length"), Shape.unknown(count), "the lengths")
    needed = signal.replaced(-1, signal[-1] // 2 + 1) if is_inverse else signal
    for axis in range(-count, 0):
        message = "input 'fft_length' needs {} elements along axis {}, but the input has shape {}"
        c.require(any_of(ge(shape[axis], needed[axis]), eq(shape[axis], 0)), message, needed[axis], axis, shape)
    return shape[:-count] + (signal if is_inverse else signal.replaced(-1, _frequencies(signal[-1])))


@shape_fn("FFTND", "IFFTND", "IRFFTND", "RFFTND")
def transform_of_any_rank(c: InferenceContext) -> Shape:
    shape = c.input("input", min_rank=1)
    count = c.same(c.input("fft_length", 1)[0], c.input("axes", 1)[0], "the numbers of lengths and of axes")
    if shape.rank is None:
        return shape
    c.require(le(count, shape.rank), "there are {} axes to transform, but the input has shape {}", count, shape)
    axes, lengths = c.constants("axes"), c.value("fft_length")
    if not axes or not lengths:
        return Shape.unknown(shape.rank)
    for axis, length in zip(axes, lengths):
        shape = shape.replaced(c.axis(axis, shape.rank), length)
    return shape.replaced(axes[-1], _frequencies(lengths[-1])) if c.op.name == "RFFTND" else shape

"""Decoding and encoding image files."""

from shapelint.ops.common.attrs import between, one_of
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.common.inputs import fixed_vector
from shapelint.ops.common.sizes import assume_elements, at_least, check_channels
from shapelint.registry import ALL, Proof, Results, Unprovable, any_value, checked, defines, derived, named
from shapelint.rules import InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN_SHAPE, Dim, Shape, TensorType, all_of, dtypes, ge, le, valued

_JPEG_CHANNELS = {"": (1, 3), "grayscale": (1,), "rgb": (3,)}
_MAX_SIDE = 65_500
"""A JPEG holds no more."""
_MAX_METADATA = 65_000
"""It must fit one segment of the file, after a header."""

# Decoding

_MAY_BE_NO_IMAGE = Unprovable("its input may not be an image that it can decode")


def _depth(c: InferenceContext, contents: Input, channels: int) -> Dim:
    """The channels of the result. If attr ``channels`` is 0, the file decides."""
    contents.ranked(0)
    return channels or c.fresh(least=1, most=4)


def _jpeg_options(
    c: InferenceContext,
    ratio: int = checked(one_of(1, 2, 4, 8)),
    dct_method: str = checked(one_of("", "INTEGER_FAST", "INTEGER_ACCURATE")),
) -> None:
    """Check the JPEG attrs. The parameters' defaults do the checking."""


@defines("DecodeBmp DecodeJxl DecodePng", proof=_MAY_BE_NO_IMAGE)
def decode_still(c: InferenceContext, contents: Input, channels: int = checked(one_of(0, 1, 3, 4))) -> Shape:
    """Most decoders also read the other image formats, so they all allow the same numbers of channels."""
    return Shape(c.fresh(least=1), c.fresh(least=1), _depth(c, contents, channels))


@defines("DecodeJpeg", proof=_MAY_BE_NO_IMAGE)
def decode_jpeg(
    c: InferenceContext, options: None = derived(_jpeg_options), image: Shape = derived(decode_still)
) -> Shape:
    return image


@defines("DecodeAndCropJpeg", proof=_MAY_BE_NO_IMAGE)
def decode_and_crop_jpeg(
    c: InferenceContext,
    contents: Input,
    crop_window: Input,
    options: None = derived(_jpeg_options),
    channels: int = checked(one_of(0, 1, 3)),
) -> Shape:
    top, left, height, width = fixed_vector(c, crop_window, 4)
    at_least(c, top, 0, "the crop's top")
    at_least(c, left, 0, "the crop's left")
    at_least(c, height, 1, "the crop's height")
    at_least(c, width, 1, "the crop's width")
    return Shape(height, width, _depth(c, contents, channels))


@defines("DecodeImage", proof=_MAY_BE_NO_IMAGE)
def decode_image(c: InferenceContext, expand_animations: bool, still: Shape = derived(decode_still)) -> Shape:
    """An animation that is expanded has one more dim than a still image."""
    return UNKNOWN_SHAPE if expand_animations else still


@defines("DecodeGif", proof=_MAY_BE_NO_IMAGE)
def decode_gif(c: InferenceContext, contents: Input) -> Shape:
    contents.ranked(0)
    return Shape(c.fresh(), c.fresh(), c.fresh(), 3)


@defines("DecodeWebP", proof=_MAY_BE_NO_IMAGE)
def decode_webp(c: InferenceContext, still: Shape = derived(decode_still)) -> Shape:
    """The rank is 4 for a WebP file, which has frames, and 3 for the other formats that the kernel reads."""
    return UNKNOWN_SHAPE


@defines("ExtractJpegShape", proof=_MAY_BE_NO_IMAGE)
def extract_jpeg_shape(c: InferenceContext, contents: Input) -> TensorType:
    contents.ranked(0)
    return valued(Shape(3), (c.fresh(), c.fresh(), c.fresh()))


# Encoding


def _check_encodable(c: InferenceContext, images: Shape, channels: tuple[int, ...]) -> None:
    check_channels(c, images[-1], channels)
    at_least(c, images[-3] * images[-2], 1, "the number of pixels")


def _prove_encoding(c: InferenceContext, results: Results, image: Input, /) -> None:
    shape = image.shape
    assume_elements(c, shape, "the image")
    c.assume(all_of(le(shape[-3], _MAX_SIDE), le(shape[-2], _MAX_SIDE)), "the image {} may be too large", shape)


_ENCODING = Proof(
    data=ALL,
    covers={
        "T": (dtypes.UINT8, dtypes.UINT16),
        **dict.fromkeys(("format", "quality", "compression", "density_unit"), any_value),
        **dict.fromkeys(("progressive", "optimize_size", "chroma_downsampling"), BOOLEANS),
        **dict.fromkeys(("x_density", "y_density"), range(2**16)),
        "xmp_metadata": lambda text: len(text.encode(errors="surrogateescape")) <= _MAX_METADATA,
    },
    check=_prove_encoding,
)


@defines("EncodeJpeg", proof=_ENCODING)
def encode_jpeg(
    c: InferenceContext, image: Input, colors: str = named("format"), quality: int = checked(between(0, 100))
) -> Shape:
    _check_encodable(c, image.ranked(3), _JPEG_CHANNELS[colors])
    return SCALAR


def _prove_variable_quality(c: InferenceContext, results: Results, images: Input, quality: Input) -> None:
    _prove_encoding(c, results, images)
    c.prove(all_of(ge(quality.least(), 0), le(quality.greatest(), 100)), "the quality may not be from 0 to 100")


@defines("EncodeJpegVariableQuality", proof=Proof(data=ALL, check=_prove_variable_quality))
def encode_jpeg_variable_quality(c: InferenceContext, images: Input, quality: Input) -> Shape:
    _check_encodable(c, images.ranked(3), _JPEG_CHANNELS[""])
    percent = quality.scalar()
    c.require(all_of(ge(percent, 0), le(percent, 100)), "input 'quality' must be from 0 to 100, but is {}", percent)
    return SCALAR


@defines("EncodePng", proof=_ENCODING)
def encode_png(c: InferenceContext, image: Input, compression: int = checked(between(-1, 9))) -> Shape:
    images = image.ranked(min_rank=3)
    _check_encodable(c, images, (1, 2, 3, 4))
    return images[:-3]

"""Decoding and encoding image files."""

from shapelint.ops.common.attrs import attr_between, attr_choice
from shapelint.ops.common.inputs import fixed_vector
from shapelint.ops.common.sizes import at_least, check_channels
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN_SHAPE, Dim, Shape, TensorType, valued

_JPEG_CHANNELS = {"": (1, 3), "grayscale": (1,), "rgb": (3,)}


def _decoded_channels(c: InferenceContext, choices: tuple[int, ...] = (0, 1, 3, 4)) -> Dim:
    """The channels of the result. If attr ``channels`` is 0, the file decides.

    Most decoders also read the other image formats, so they all allow the same numbers of channels.
    """
    c.scalars("contents")
    return attr_choice(c, "channels", choices) or c.fresh(least=1, most=4)


def _check_jpeg_options(c: InferenceContext) -> None:
    attr_choice(c, "ratio", (1, 2, 4, 8))
    attr_choice(c, "dct_method", ("", "INTEGER_FAST", "INTEGER_ACCURATE"))


@shape_fn("DecodeBmp", "DecodeJxl", "DecodePng")
def decode_still(c: InferenceContext) -> Shape:
    return Shape(c.fresh(least=1), c.fresh(least=1), _decoded_channels(c))


@shape_fn("DecodeJpeg")
def decode_jpeg(c: InferenceContext) -> Shape:
    _check_jpeg_options(c)
    return decode_still(c)


@shape_fn("DecodeAndCropJpeg")
def decode_and_crop_jpeg(c: InferenceContext) -> Shape:
    _check_jpeg_options(c)
    top, left, height, width = fixed_vector(c, "crop_window", 4)
    at_least(c, top, 0, "the crop's top")
    at_least(c, left, 0, "the crop's left")
    size = at_least(c, height, 1, "the crop's height"), at_least(c, width, 1, "the crop's width")
    return Shape(*size, _decoded_channels(c, (0, 1, 3)))


@shape_fn("DecodeImage")
def decode_image(c: InferenceContext) -> Shape:
    """An animation that is expanded has one more dim than a still image."""
    still = decode_still(c)
    return UNKNOWN_SHAPE if c.attr("expand_animations") else still


@shape_fn("DecodeGif")
def decode_gif(c: InferenceContext) -> Shape:
    c.scalars("contents")
    return Shape(c.fresh(), c.fresh(), c.fresh(), 3)


@shape_fn("DecodeWebP")
def decode_webp(c: InferenceContext) -> Shape:
    """The rank is 4 for a WebP file, which has frames, and 3 for the other formats that the kernel reads."""
    _decoded_channels(c)
    return UNKNOWN_SHAPE


@shape_fn("ExtractJpegShape")
def extract_jpeg_shape(c: InferenceContext) -> TensorType:
    c.scalars("contents")
    return valued(Shape(3), (c.fresh(), c.fresh(), c.fresh()))


def _check_encodable(c: InferenceContext, images: Shape, channels: tuple[int, ...]) -> None:
    check_channels(c, images[-1], channels)
    at_least(c, images[-3] * images[-2], 1, "the number of pixels")


@shape_fn("EncodeJpeg")
def encode_jpeg(c: InferenceContext) -> Shape:
    attr_between(c, "quality", 0, 100)
    _check_encodable(c, c.input("image", 3), _JPEG_CHANNELS[c.attr("format")])
    return SCALAR


@shape_fn("EncodeJpegVariableQuality")
def encode_jpeg_variable_quality(c: InferenceContext) -> Shape:
    _check_encodable(c, c.input("images", 3), _JPEG_CHANNELS[""])
    if isinstance(quality := c.scalar("quality"), int) and not 0 <= quality <= 100:
        c.fail("input 'quality' must be from 0 to 100, but is {}", quality)
    return SCALAR


@shape_fn("EncodePng")
def encode_png(c: InferenceContext) -> Shape:
    attr_between(c, "compression", -1, 9)
    images = c.input("image", min_rank=3)
    _check_encodable(c, images, (1, 2, 3, 4))
    return images[:-3]

"""Resampling batches of images: resizing, cropping and warping, with their gradients."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_choice, check_not_both
from shapelint.ops.common.inputs import fixed_vector, optional_scalars
from shapelint.ops.common.positions import check_positions
from shapelint.ops.common.sizes import at_least, exactly
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape, any_of, eq, le

_KERNELS = ("lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic")


def _images(c: InferenceContext, key: str) -> Shape:
    """A batch of images that have pixels to sample from."""
    images = c.input(key, 4)
    at_least(c, images[1], 1, f"the height of input '{key}'")
    at_least(c, images[2], 1, f"the width of input '{key}'")
    return images


def _new_size(c: InferenceContext, key: str, least: int = 1) -> tuple[Dim, Dim]:
    height, width = fixed_vector(c, key, 2)
    return at_least(c, height, least, "the new height"), at_least(c, width, least, "the new width")


def _check_scaling(c: InferenceContext) -> None:
    attr_choice(c, "kernel_type", _KERNELS, any_case=True)
    fixed_vector(c, "translation", 2)
    for scale in fixed_vector(c, "scale", 2):
        if isinstance(scale, float) and scale <= 0:
            c.fail("input 'scale' must be positive, but holds {}", scale)


def resized(c: InferenceContext) -> Shape:
    """The shape of the input ``images`` with the height and width in the input ``size``."""
    batch, _, _, channels = _images(c, "images")
    return Shape(batch, *_new_size(c, "size"), at_least(c, channels, 1, "the number of channels"))


@shape_fn("ResizeArea", "ResizeBicubic", "ResizeBilinear", "ResizeNearestNeighbor")
def resize(c: InferenceContext) -> Shape:
    check_not_both(c, "align_corners", "half_pixel_centers")
    return resized(c)


@shape_fn("ResizeBicubicGrad", "ResizeBilinearGrad")
def resize_grad(c: InferenceContext) -> Shape:
    """The kernels take only the height and width from the original image."""
    check_not_both(c, "align_corners", "half_pixel_centers")
    grads, original = _images(c, "grads"), _images(c, "original_image")
    return Shape(grads[0], *original[1:3], grads[3])


@shape_fn("ResizeNearestNeighborGrad")
def resize_nearest_grad(c: InferenceContext) -> Shape:
    batch, _, _, channels = c.input("grads", 4)
    return Shape(batch, *_new_size(c, "size"), channels)


@shape_fn("ScaleAndTranslate")
def scale_and_translate(c: InferenceContext) -> Shape:
    _check_scaling(c)
    return resized(c)


@shape_fn("ScaleAndTranslateGrad")
def scale_and_translate_grad(c: InferenceContext) -> Shape:
    _check_scaling(c)
    grads, original = c.input("grads", 4), c.input("original_image", 4)
    return Shape(grads[0], *original[1:3], grads[3])


@shape_fn("ImageProjectiveTransformV2", "ImageProjectiveTransformV3")
def projective_transform(c: InferenceContext) -> Shape:
    batch, _, _, channels = c.input("images", 4)
    count, parameters = c.input("transforms", 2)
    exactly(c, parameters, 8, "the number of parameters of a transform")
    message = "there must be one transform, or one for each of {} images, but there are {}"
    c.require(any_of(eq(count, 1), eq(count, batch)), message, batch, count, code=Code.SHAPE_MISMATCH)
    optional_scalars(c, "fill_value")
    return Shape(batch, *_new_size(c, "output_shape"), channels)


def _box_count(c: InferenceContext, batch: Dim) -> Dim:
    """The number of boxes to crop. Where there are none, the kernels do not count their coordinates."""
    boxes, coordinates = c.input("boxes", 2)
    count = c.same(boxes, c.input("box_ind", 1)[0], "the numbers of boxes and of their indices")
    if isinstance(coordinates, int) or eq(count, 0) is False:
        exactly(c, coordinates, 4, "the number of coordinates of a box")
    check_positions(c, "box_ind", batch)
    return count


@shape_fn("CropAndResize")
def crop_and_resize(c: InferenceContext) -> Shape:
    batch, _, _, channels = _images(c, "image")
    return Shape(_box_count(c, batch), *_new_size(c, "crop_size"), channels)


def _crop_gradients(c: InferenceContext, images: Shape) -> tuple[Dim, Dim]:
    """The numbers of boxes and of channels, which the gradients of the crops must agree with."""
    grads = _images(c, "grads")
    return (
        c.same(grads[0], _box_count(c, images[0]), "the numbers of gradients and of boxes"),
        c.same(grads[3], images[3], "the channels of the gradients and of the image"),
    )


@shape_fn("CropAndResizeGradBoxes")
def crop_and_resize_grad_boxes(c: InferenceContext) -> Shape:
    boxes, _ = _crop_gradients(c, _images(c, "image"))
    return Shape(boxes, 4)


@shape_fn("CropAndResizeGradImage")
def crop_and_resize_grad_image(c: InferenceContext) -> Shape:
    batch, height, width, channels = fixed_vector(c, "image_size", 4)
    return Shape(
        at_least(c, batch, 0, "the batch size"),
        at_least(c, height, 1, "the image's height"),
        at_least(c, width, 1, "the image's width"),
        _crop_gradients(c, Shape(batch, height, width, channels))[1],
    )


@shape_fn("ExtractGlimpse", "ExtractGlimpseV2")
def extract_glimpse(c: InferenceContext) -> Shape:
    attr_choice(c, "noise", ("", "uniform") if c.attr("uniform_noise") else ("", "uniform", "gaussian", "zero"))
    images, offsets = c.input("input", 4), c.input("offsets", 2)
    exactly(c, offsets[1], 2, "the number of coordinates of an offset")
    batch = c.same(images[0], offsets[0], "the numbers of images and of offsets")
    return Shape(batch, *_new_size(c, "size", least=0), images[3])


@shape_fn("RandomCrop")
def random_crop(c: InferenceContext) -> Shape:
    image, size = c.input("image", 3), _new_size(c, "size", least=0)
    for new, old in zip(size, image):
        c.require(le(new, old), "a crop of {} does not fit in an image of {}", Shape(*size), image[:2])
    return Shape(*size, image[2])

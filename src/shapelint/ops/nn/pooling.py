"""Max and average pooling, and their gradients."""

from collections.abc import Sequence

from shapelint.diagnostics import Code, Restriction
from shapelint.ops.common.inputs import shape_of_rank
from shapelint.ops.common.onednn import with_mkl_variants, with_workspace_outputs
from shapelint.ops.nn.layout import Layout
from shapelint.ops.nn.window import Slide, Window, check_padding_mode, named_rank, paddings
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext, Key
from shapelint.types import UNKNOWN, Dim, Shape, all_of, eq, gt, ne


def _images(c: InferenceContext, key: Key) -> Shape:
    return Layout.of(c).input(c, key, named_rank(c))


def _per_axis(c: InferenceContext, name: str) -> Sequence[Dim]:
    """``ksize`` or ``strides``, which is an attr or, for the V2 ops, an input."""
    rank, code = named_rank(c), Code.INVALID_ATTR
    if c.has_input(name):
        shape = c.input(name) if c.op.name == "MaxPoolGradV2" else c.input(name, 1)
        c.same(shape.size, rank + 2, f"the length of '{name}' and the number of axes")
        numbers, code = c.value(name) or (UNKNOWN,) * (rank + 2), Code.INVALID_ARGUMENT
    else:
        numbers = c.attr_list(name, rank + 2)
    for number in numbers if name == "ksize" else (numbers[0], *numbers[Layout.of(c).space(rank)]):
        c.require(gt(number, 0), "'{}' must be positive, but is {}", name, list(numbers), code=code)
    return numbers


def _only_on_xla(c: InferenceContext, what: str) -> None:
    """Report a form of pooling that no ordinary kernel has."""
    if not c.op.name.startswith(("Avg", "Max")) or c.op.name.endswith("WithArgmax"):
        c.fail("the op cannot pool {}", what, code=Code.INVALID_ATTR)
    hint = f"'ksize' and 'strides' list their axes in the order {Layout.of(c).name}"
    c.error_under(Restriction.POOLED_AXES, "only XLA can pool {}", what, code=Code.INVALID_ATTR, hint=hint)


def _check_explicit_padding(c: InferenceContext, sizes: Sequence[Dim]) -> None:
    ends = c.attr("explicit_paddings")
    for size, widest in zip(sizes, map(max, ends[::2], ends[1::2])):
        c.require(gt(size, widest), "a padding of {} fills a whole window of {}", widest, size, code=Code.INVALID_ATTR)


def _across(c: InferenceContext, axis: int, size: Dim) -> Dim:
    """The positions of the window along the batch or the channels."""
    sizes, strides = _per_axis(c, "ksize"), _per_axis(c, "strides")
    c.require(gt(strides[axis], 0), "'strides' must be positive, but is {}", list(strides))
    return Slide(strides[axis], 1, None if c.attr("padding") == "SAME" else 0).positions(c, size, sizes[axis])


def _pools_batch(c: InferenceContext) -> bool:
    return any(ne(_per_axis(c, name)[0], 1) is True for name in ("ksize", "strides"))


def _pool(c: InferenceContext, images: Shape, *, must_fit: bool = True) -> Shape:
    """The result of pooling ``images`` as the node says."""
    layout, rank = Layout.of(c), named_rank(c)
    sizes, strides, space = _per_axis(c, "ksize"), _per_axis(c, "strides"), layout.space(rank)
    slides = [Slide(stride, 1, padding) for stride, padding in zip(strides[space], paddings(c, layout, rank))]
    if c.attr("padding") == "EXPLICIT":
        _check_explicit_padding(c, sizes)
    positions = Window(layout, tuple(slides)).positions(c, images, sizes[space], must_fit=must_fit)

    if _pools_batch(c):
        _only_on_xla(c, "across the batch")
        images = images.replaced(0, _across(c, 0, images[0]))
    channels, depth = layout.channels(images), sizes[layout.channel_axis]
    if depth != 1:
        # A max pool may instead take whole groups of channels from each single cell. It then ignores spatial strides.
        by_groups = all_of(eq(depth, strides[layout.channel_axis]), *[eq(size, 1) for size in sizes[space]])
        if by_groups is not False and "MaxPool" in c.op.name and rank == 2 and strides[layout.channel_axis] != 1:
            positions = images[space] if by_groups is True else positions.relax(images[space])
        elif isinstance(depth, int):
            _only_on_xla(c, "across channels in this way")
        if not c.op.name.endswith("WithArgmax"):
            channels = _across(c, layout.channel_axis, channels)
    return layout.like(c, images, positions, channels)


def pooling(c: InferenceContext) -> Shape:
    """The result of any op that pools its first input."""
    check_padding_mode(c)
    return _pool(c, _images(c, 0))


@shape_fn(*with_mkl_variants("AvgPool", "AvgPool3D", "MaxPool", "MaxPool3D"), "MaxPoolV2")
def plain_pooling(c: InferenceContext) -> list[Shape]:
    return with_workspace_outputs(c, pooling(c))


shape_fn("MaxPoolWithArgmax")(pooling)


@shape_fn(*with_mkl_variants("AvgPoolGrad", "AvgPool3DGrad"))
def average_grad(c: InferenceContext) -> list[Shape]:
    images = shape_of_rank(c, "orig_input_shape", named_rank(c) + 2)
    grad = _images(c, "grad")  # the kernels spread a gradient of any size
    if named_rank(c) == 3:
        for axis in (0, Layout.of(c).channel_axis):
            size = c.same(images[axis], grad[axis], "the batch or channel sizes of the input and of 'grad'")
            images = images.replaced(axis, size)
    _per_axis(c, "ksize")
    _per_axis(c, "strides")
    return with_workspace_outputs(c, images)


def _forward(c: InferenceContext, *results: str, must_fit: bool) -> tuple[Shape, Shape]:
    """The input and the result of the forward op. The inputs named in ``results`` must have the latter's shape."""
    images = _images(c, 0)
    result = _pool(c, images, must_fit=must_fit)
    for name in results:
        result = c.merge(_images(c, name), result, f"the shapes of '{name}' and of the pooled input")
    return images if _pools_batch(c) else images.replaced(0, result[0]), result


@shape_fn(*with_mkl_variants("MaxPoolGrad", "MaxPool3DGrad"), "MaxPoolGradV2")
def max_grad(c: InferenceContext) -> list[Shape]:
    return with_workspace_outputs(c, _forward(c, "orig_output", "grad", must_fit=False)[0])


@shape_fn("MaxPoolGradWithArgmax")
def argmax_grad(c: InferenceContext) -> Shape:
    return _forward(c, "grad", "argmax", must_fit=False)[0]


@shape_fn("MaxPoolGradGrad", "MaxPoolGradGradV2", "MaxPool3DGradGrad", "MaxPoolGradGradWithArgmax")
def max_second_grad(c: InferenceContext) -> Shape:
    images, result = _forward(c, "argmax" if c.has_input("argmax") else "orig_output", must_fit=True)
    c.merge(_images(c, "grad"), images, "the shapes of 'grad' and of the input")
    return result

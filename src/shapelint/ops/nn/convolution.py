"""Convolutions: dense, grouped and depthwise."""

from shapelint.diagnostics import Code, Restriction
from shapelint.ops.common.attrs import not_below
from shapelint.ops.common.coverage import BOOLEANS, FLOATS
from shapelint.ops.common.onednn import define_with_onednn, onednn_forms, with_workspace_outputs
from shapelint.ops.floats import reductions
from shapelint.ops.nn.layout import UNPACKED, Layout, layout_of
from shapelint.ops.nn.window import (
    SLIDING,
    Geometry,
    Padding,
    Window,
    are_moderate,
    assume_nothing_empty,
    padding_of,
    spatial_rank,
    window_of,
)
from shapelint.registry import ALL, Proof, Results, checked, define, defines, derived, named
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import MAX_RANK, UNKNOWN, Dim, DType, Shape, divides, dtypes, eq, simpler

CONVOLUTION_ATTRS: dict[str, Coverage] = {
    **SLIDING,
    "T": FLOATS | {dtypes.INT32},
    "data_format": UNPACKED,
    "dilations": lambda rates: bool(rates) and are_moderate(rates),  # only some kernels take an empty list
    "explicit_paddings": are_moderate,
    "use_cudnn_on_gpu": BOOLEANS,
}
"""What the proofs of convolutions and of their gradients cover."""


def is_depthwise(c: InferenceContext) -> bool:
    return Geometry.DEPTHWISE in c.op.traits


def filter_of(c: InferenceContext, weights: Input = named("filter"), filter_format: str = "HWIO") -> Shape:
    """The filter's spatial dims, its input channels and its output channels, however it is stored."""
    if filter_format == "HWIO":
        return weights.ranked(spatial_rank(c) + 2)
    is_packed = filter_format == "OIHW_VECT_I"
    outputs, inputs, height, width, *pack = weights.ranked(4 + is_packed)
    return Shape(height, width, inputs * Shape(*pack).size, outputs)


def _output_channels(c: InferenceContext, layout: Layout, images: Shape, filter_shape: Shape) -> Dim:
    """Check the channels of an input against a filter, and give those of the result."""
    inputs, outputs = filter_shape[-2:]
    if is_depthwise(c):
        layout.fit_channels(c, images, inputs, "the filter")
        return simpler(layout.channels(images), inputs) * outputs
    # A filter with fewer channels than the input makes a grouped convolution.
    c.require(inputs != 0, "the filter {} has no input channels", filter_shape)
    layout.fit_channels(c, images, inputs, "the filter", divides)
    groups = layout.channels(images) // inputs
    if isinstance(groups, int) and groups > 1 and not c.constrain(divides(groups, outputs)):
        layout.fit_channels(c, images, inputs, f"the filter, whose {outputs} outputs cannot form {groups} groups,")
    return outputs


def convolve(
    c: InferenceContext,
    window: Window,
    images: Shape,
    filter_shape: Shape,
    *,
    must_fit: bool = True,
    takes_empty_filter: bool = False,
) -> Shape:
    """The result of sliding a filter over ``images``."""
    channels = _output_channels(c, window.layout, images, filter_shape)
    result = window.layout.like(c, images, window.positions(c, images, filter_shape, must_fit=must_fit), channels)
    if must_fit and not is_depthwise(c):
        c.require(window.layout.channels(images) != 0, "the input has no channels", code=Code.SHAPE_MISMATCH)
        if 0 in filter_shape[:-2] and not takes_empty_filter:
            c.require(eq(images.size * result.size, 0), "the filter {} is empty", filter_shape)
    return result


def convolution(
    c: InferenceContext,
    images: Input,
    /,
    window: Window = derived(window_of),
    filter_shape: Shape = derived(filter_of),
) -> Shape:
    """The result of any op that convolves its first input with its input ``filter``, as its attrs say."""
    return convolve(c, window, window.ranked(images), filter_shape)


def _with_workspaces(c: InferenceContext, result: Shape = derived(convolution)) -> list[Shape]:
    return with_workspace_outputs(c, result)


# Cost: each element of the result is a sum over one window, whether or not that lies on padding


def receptive_field(c: InferenceContext, filter_shape: Shape) -> Shape:
    """The part of a filter that one output channel uses. A depthwise one sees a single input channel."""
    return filter_shape[:-2] if is_depthwise(c) else filter_shape[:-1]


def convolution_cost(c: InferenceContext, results: Results, filter_shape: Shape = derived(filter_of)) -> Shape:
    return results[0].shape + receptive_field(c, filter_shape)


# Proofs


def assume_groups_suit(
    c: InferenceContext, layout: Layout, images: Shape, filter_shape: Shape, *, can_group: bool = False
) -> None:
    """Require the channels to suit the filter. A known number of groups is checked by the shape rule and the device."""
    groups = layout.channels(images) // filter_shape[-2]
    if not isinstance(groups, int):
        suits = divides(groups, filter_shape[-1]) if can_group else eq(groups, 1)
        c.assume(suits, "the input's channels may not form groups that suit the filter")


def _prove_dense(
    c: InferenceContext,
    results: Results,
    images: Input,
    /,
    layout: Layout = derived(layout_of),
    filter_shape: Shape = derived(filter_of),
) -> None:
    assume_groups_suit(c, layout, images.shape, filter_shape, can_group=spatial_rank(c) == 2)
    assume_nothing_empty(c, results)


def prove_undilated(c: InferenceContext, dilations: tuple[int, ...]) -> None:
    if any(rate != 1 for rate in dilations):
        c.cannot_prove("only some kernels can dilate a depthwise convolution", concern=Concern.ATTR)


def _prove_depthwise(c: InferenceContext, results: Results, dilations: tuple[int, ...]) -> None:
    prove_undilated(c, dilations)
    assume_nothing_empty(c, results)


_DENSE = Proof(data=ALL, covers=CONVOLUTION_ATTRS, check=_prove_dense)
define_with_onednn("Conv2D", _with_workspaces, proof=_DENSE, cost=convolution_cost, floats=reductions.LAYER)
define_with_onednn(
    "Conv3D",
    _with_workspaces,
    traits=[Geometry.VOLUMETRIC],
    proof=_DENSE,
    cost=convolution_cost,
    floats=reductions.LAYER,
)
define(onednn_forms("DepthwiseConv2dNative"), _with_workspaces, traits=[Geometry.DEPTHWISE], cost=convolution_cost)

DEPTHWISE_ATTRS = {name: values for name, values in CONVOLUTION_ATTRS.items() if name != "use_cudnn_on_gpu"}


def _check_equal_strides(
    c: InferenceContext, strides: tuple[int, ...], dtype: DType = named("T"), window: Window = derived(window_of)
) -> Window:
    """oneDNN's kernel takes unequal ones, and is the default on many x86 processors. It has none for float64."""
    if len({slide.stride for slide in window.slides}) == 1:
        return window
    message = "only {} can take different strides along the height and the width, as in {}"
    if dtype is dtypes.FLOAT64:
        c.error_under(Restriction.EQUAL_STRIDES, message, "XLA", list(strides), code=Code.INVALID_ATTR)
    else:
        c.warn(message, "oneDNN and XLA", list(strides), code=Code.INVALID_ATTR)
        c.cannot_prove("its strides differ, which only some kernels take", concern=Concern.ATTR)
    return window


@defines(
    "DepthwiseConv2dNative",
    traits=[Geometry.DEPTHWISE],
    proof=Proof(data=ALL, covers=DEPTHWISE_ATTRS, check=_prove_depthwise),
    cost=convolution_cost,
    floats=reductions.LAYER,
)
def depthwise_convolution(
    c: InferenceContext,
    images: Input,
    /,
    window: Window = derived(_check_equal_strides),
    filter_shape: Shape = derived(filter_of),
) -> Shape:
    return convolution(c, images, window, filter_shape)


def _cost_at_any_rank(c: InferenceContext, results: Results, images: Input, weights: Input, /) -> Shape:
    return results[0].shape + receptive_field(c, weights.shape)


@defines(
    "Conv",
    proof=Proof(
        data=ALL,
        covers={
            **SLIDING,
            "T": FLOATS,
            "batch_dims": range(1, MAX_RANK),
            "dilations": lambda rates: all(rate == 1 for rate in rates),
        },
        check=assume_nothing_empty,
    ),
    cost=_cost_at_any_rank,
    floats=reductions.LAYER,
)
def convolution_of_any_rank(
    c: InferenceContext,
    batches: Input,
    weights: Input,
    /,
    strides: tuple[int, ...],
    dilations: tuple[int, ...],
    batch_dims: int = checked(not_below(0)),
    groups: int = checked(not_below(1)),
    layout: Layout = derived(layout_of),
    padding: Padding = derived(padding_of),
) -> Shape:
    filter_rank = weights.ranked(min_rank=4, max_rank=5).rank or len(strides)
    window = Window.of(c, 3 if filter_rank == 5 else 2, layout, padding, strides, dilations)
    if batch_dims > MAX_RANK - window.rank - 1:
        c.fail("attr 'batch_dims' is {}, more than any tensor has", batch_dims, code=Code.INVALID_ATTR)
    shape = batches.ranked(batch_dims + window.rank + 1)
    filter_shape = weights.ranked(window.rank + 2)
    images = Shape(UNKNOWN, *shape[batch_dims:])
    layout.fit_channels(c, images, groups * filter_shape[-2], "the filter's groups")
    return shape[:batch_dims] + convolve(c, window, images, filter_shape)[1:]

"""The gradients of max and average pooling."""

from functools import partial

from shapelint.ops.common.coverage import FLOATS
from shapelint.ops.common.inputs import shape_of_rank
from shapelint.ops.common.onednn import define_with_onednn, onednn_forms, with_workspace_outputs
from shapelint.ops.common.sizes import equal_shapes
from shapelint.ops.floats import moves
from shapelint.ops.nn.pooling import (
    ARGMAX_ATTRS,
    POOL_ATTRS,
    Across,
    Pool,
    pool_of,
    prove_pool,
    prove_spatial_pool,
    result_with_argmax,
    vector,
)
from shapelint.ops.nn.window import Geometry
from shapelint.registry import Proof, Results, checked, define, defines, derived
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import Shape, all_of, eq, ge, lt

_VOLUMETRIC = [Geometry.VOLUMETRIC]


# Of the average


def average_grad(
    c: InferenceContext, orig_input_shape: Input, grad: Input, pool: Pool = derived(pool_of)
) -> list[Shape]:
    images = shape_of_rank(c, orig_input_shape, pool.rank + 2)
    pooled = pool.ranked(grad)  # the kernels spread a gradient of any size
    if pool.rank == 3:
        for axis in (0, pool.layout.channel_axis):
            size = c.same(images[axis], pooled[axis], "the batch or channel sizes of the input and of 'grad'")
            images = images.replaced(axis, size)
    return with_workspace_outputs(c, images)


def _prove_average_grad(c: InferenceContext, results: Results, grad: Input, pool: Pool = derived(pool_of)) -> None:
    """A gradient of another size than the forward result's may be spread outside the input."""
    if pool.moves_along(0) or pool.moves_along(pool.layout.channel_axis):
        c.cannot_prove("only XLA can pool across the batch or the channels", concern=Concern.ATTR)
        return
    prove_pool(c, results, pool)
    forward = pool.spatial_result(results[0].shape)
    c.assume(
        equal_shapes(grad.shape, forward), "the gradient {} may not match the pooled input {}", grad.shape, forward
    )


_OF_AVERAGE = Proof(
    data="grad",
    covers={name: values for name, values in POOL_ATTRS.items() if name != "explicit_paddings"},
    check=_prove_average_grad,
)
define_with_onednn("AvgPoolGrad", average_grad, proof=_OF_AVERAGE, floats=moves.CARRIED)
define_with_onednn("AvgPool3DGrad", average_grad, traits=_VOLUMETRIC, proof=_OF_AVERAGE, floats=moves.CARRIED)


# Of the maximum


def _match(c: InferenceContext, pool: Pool, images: Shape, result: Shape, *pooled: Input) -> tuple[Shape, Shape]:
    """The shapes of the forward op's input and result, given inputs that must have the latter."""
    for each in pooled:
        result = c.merge(pool.ranked(each), result, f"the shapes of '{each.name}' and of the pooled input")
    return images if pool.moves_along(0) else images.replaced(0, result[0]), result


def max_grad(
    c: InferenceContext,
    orig_input: Input,
    orig_output: Input,
    grad: Input,
    pool: Pool = derived(pool_of),
    *,
    across: Across = Across.ON_XLA,
) -> list[Shape]:
    images = pool.ranked(orig_input)
    result = pool.result(c, images, across, must_fit=False)
    return with_workspace_outputs(c, _match(c, pool, images, result, orig_output, grad)[0])


def max_second_grad(
    c: InferenceContext, orig_input: Input, orig_output: Input, grad: Input, pool: Pool = derived(pool_of)
) -> Shape:
    images = pool.ranked(orig_input)
    images, result = _match(c, pool, images, pool.result(c, images, Across.ON_XLA), orig_output)
    c.merge(pool.ranked(grad), images, "the shapes of 'grad' and of the input")
    return result


_OF_MAXIMUM = Proof(data="orig_input orig_output grad", covers={**POOL_ATTRS, "TInput": FLOATS}, check=prove_pool)
define("MaxPoolGrad MaxPoolGradV2", max_grad, proof=_OF_MAXIMUM)
define("MaxPool3DGrad", max_grad, traits=_VOLUMETRIC, proof=_OF_MAXIMUM)
define(onednn_forms("MaxPoolGrad"), partial(max_grad, across=Across.NOT_AT_ALL))
define(onednn_forms("MaxPool3DGrad"), partial(max_grad, across=Across.NOT_AT_ALL), traits=_VOLUMETRIC)
define("MaxPoolGradGrad", max_second_grad, proof=_OF_MAXIMUM)
define("MaxPool3DGradGrad", max_second_grad, traits=_VOLUMETRIC, proof=_OF_MAXIMUM)


@defines("MaxPoolGradGradV2", proof=_OF_MAXIMUM)
def max_second_grad_by_inputs(
    c: InferenceContext,
    ksize: Shape = checked(vector),
    strides: Shape = checked(vector),
    result: Shape = derived(max_second_grad),
) -> Shape:
    return result


# Of the maximum, given where it was


def _prove_argmax_grad(
    c: InferenceContext, results: Results, argmax: Input, include_batch_in_index: bool, pool: Pool = derived(pool_of)
) -> None:
    prove_spatial_pool(c, results, pool)
    batch, image = results[0].shape[0], results[0].shape[1:]
    if include_batch_in_index:
        c.prove(eq(batch, 1), "a position may lie in another image of the batch than its gradient")
    is_inside = all_of(ge(argmax.least(), 0), lt(argmax.greatest(), image.size))
    c.prove(is_inside, "a position may lie outside an image of shape {}", image)


@defines("MaxPoolGradWithArgmax", proof=Proof(data="input grad argmax", covers=ARGMAX_ATTRS, check=_prove_argmax_grad))
def argmax_grad(
    c: InferenceContext, source: Input, /, grad: Input, argmax: Input, pool: Pool = derived(pool_of)
) -> Shape:
    images = pool.ranked(source)
    return _match(c, pool, images, result_with_argmax(c, pool, images, must_fit=False), grad, argmax)[0]


@defines("MaxPoolGradGradWithArgmax")
def argmax_second_grad(
    c: InferenceContext, source: Input, /, grad: Input, argmax: Input, pool: Pool = derived(pool_of)
) -> Shape:
    images = pool.ranked(source)
    images, result = _match(c, pool, images, result_with_argmax(c, pool, images), argmax)
    c.merge(pool.ranked(grad), images, "the shapes of 'grad' and of the input")
    return result

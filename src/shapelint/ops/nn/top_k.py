"""Picking elements by their order."""

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import attr_at_least
from shapelint.ops.common.inputs import optional_scalars, scalar_at_least
from shapelint.ops.common.sizes import fresh_if_unknown
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape, ge, gt


def _top(c: InferenceContext, shape: Shape, k: Dim, axis: int = -1) -> Shape:
    c.require(ge(k, 0), "k must not be negative, but is {}", k)
    c.require(ge(shape[axis], k), "cannot take the top {} of {} elements", k, shape[axis])
    return shape.replaced(axis, k)


@shape_fn("TopK")
def top_k(c: InferenceContext) -> Shape:
    return _top(c, c.input("input", min_rank=1), c.attr("k"))


@shape_fn("TopKV2")
def top_k_v2(c: InferenceContext) -> Shape:
    return _top(c, c.input("input", min_rank=1), fresh_if_unknown(c, c.scalar("k")))


@shape_fn("InTopK", "InTopKV2")
def in_top_k(c: InferenceContext) -> Shape:
    optional_scalars(c, "k")
    batch = c.input("predictions", 2)[0]
    return Shape(c.same(batch, c.input("targets", 1)[0], "the batch sizes of the predictions and the targets"))


@shape_fn("NthElement")
def nth_element(c: InferenceContext) -> Shape:
    shape, n = c.input("input", min_rank=1), scalar_at_least(c, "n", 0)
    c.require(gt(shape[-1], n), "there is no element {} among {}", n, shape[-1])
    return shape[:-1]


@shape_fn("IsotonicRegression")
def isotonic_regression(c: InferenceContext) -> Shape:
    return c.input("input")


@shape_fn("TopKUnique", "TopKWithUnique")
def top_k_unique(c: InferenceContext) -> Shape:
    return c.input("input", 2).replaced(1, attr_at_least(c, "k", 0))


@shape_fn("ApproxTopK")
def approximate_top_k(c: InferenceContext) -> Shape:
    shape, recall = c.input("input", min_rank=1), c.attr("recall_target")
    c.require(0 < recall <= 1, "attr 'recall_target' must be in (0, 1], but is {:g}", recall, code=Code.INVALID_ATTR)
    axis = c.axis(c.attr("reduction_dimension"), shape.rank, "attr 'reduction_dimension'")
    top = _top(c, shape, c.attr("k"), axis)
    # Unless it must aggregate them, a device keeps as many candidates as suits it.
    return top if c.attr("aggregate_to_topk") else top.replaced(axis, c.fresh())

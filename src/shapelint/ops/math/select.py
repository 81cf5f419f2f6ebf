"""Choosing between two tensors, element by element."""

from shapelint.ops.common.elements import is_small, spread
from shapelint.ops.math.integers import absolute
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Dim, Element, Expr, Shape, TensorType, eq, ge, gt, maximum, minimum, ne, valued
from shapelint.types.conditions import Comparison


def choose(condition: Element, t: Element, e: Element) -> Element:
    """``t if condition else e``. Between integers, a comparison that is undecided still gives a formula."""
    if isinstance(condition, bool) or t == e:
        return e if condition is False else t
    if not (isinstance(condition, Comparison) and type(t) in (int, Expr) and type(e) in (int, Expr)):
        return UNKNOWN
    if condition in (ge(t, e), gt(t, e)):
        return maximum(t, e)
    if condition in (ge(e, t), gt(e, t)):
        return minimum(t, e)
    if condition in (eq(t, e), ne(t, e)):
        return e if condition == eq(t, e) else t
    return e + (t - e) * _indicator(condition)


def _indicator(condition: Comparison) -> Dim:
    """1 where ``condition`` holds, and 0 elsewhere."""
    if condition.relation == ">=":
        return minimum(maximum(condition.difference + 1, 0), 1)
    differs = minimum(absolute(condition.difference), 1)
    return differs if condition.relation == "!=" else 1 - differs


def _selected(c: InferenceContext, condition: TensorType, shape: Shape) -> Output:
    _, t, e = c.arguments
    if t.handle and e.handle:
        return TensorType(None, shape, handle=t.handle.relax(e.handle))
    if (t.value is None and e.value is None) or not is_small(shape):
        return shape
    return valued(shape, list(map(choose, *(spread(tensor, shape) for tensor in (condition, t, e)))))


@shape_fn("Select")
def select(c: InferenceContext) -> Output:
    """The condition is a scalar, a vector that picks rows, or of the same shape as the branches."""
    condition = c.tensor("condition")
    shape = c.merge(c.input("t"), c.input("e"), "the shapes of inputs 't' and 'e'")
    if condition.shape.rank == 1 and shape.rank != 0:
        shape = shape.replaced(0, c.same(condition.shape[0], shape[0], "the numbers of conditions and of rows"))
        if shape.rank:
            condition = condition._replace(shape=condition.shape + (1,) * (shape.rank - 1))
    elif condition.shape.rank:
        shape = c.merge(condition.shape, shape, "the shapes of the condition and the branches")
    return _selected(c, condition, shape)


@shape_fn("SelectV2")
def broadcasting_select(c: InferenceContext) -> Output:
    condition, t, e = c.arguments
    return _selected(c, condition, c.broadcast(condition.shape, c.broadcast(t.shape, e.shape)))

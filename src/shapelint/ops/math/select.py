"""Choosing between two tensors, element by element."""

from shapelint.ops.common.coverage import PLAIN
from shapelint.ops.common.elements import is_small, spread
from shapelint.ops.floats import choices
from shapelint.ops.math.choice_ranges import selected_range
from shapelint.ops.math.elementwise import prove_broadcast
from shapelint.registry import ALL, Operator, Output, Proof, Results, Storage, Trait, defines
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    MAYBE,
    UNKNOWN,
    Condition,
    Element,
    Expr,
    Shape,
    TensorType,
    Truth,
    dtypes,
    ge,
    gt,
    known_range,
    known_value,
    maximum,
    minimum,
    range_of,
    valued,
)
from shapelint.types.conditions import all_of, any_of, negation


def choose(condition: Element, t: Element, e: Element) -> Element:
    """``t if condition else e``. Between integers, a comparison that is undecided still gives a formula."""
    if isinstance(condition, bool) or t == e:
        return e if condition is False else t
    if condition is MAYBE or condition is UNKNOWN or UNKNOWN in (t, e):
        return UNKNOWN
    if isinstance(t, bool | Condition) and isinstance(e, bool | Condition):
        return any_of(all_of(condition, t), all_of(negation(condition), e))
    if type(t) not in (int, Expr) or type(e) not in (int, Expr):
        return UNKNOWN
    if condition in (ge(t, e), gt(t, e)):
        return maximum(t, e)
    if condition in (ge(e, t), gt(e, t)):
        return minimum(t, e)
    from shapelint.types.choices import shortest_choice

    return shortest_choice(condition, t, e)


def either(condition: Truth, then: TensorType, otherwise: TensorType) -> TensorType:
    """The type of the result of two branches.

    If the condition is on sizes, the sizes that differ still get formulas.
    """
    both = then.relax(otherwise)
    if then.dead or otherwise.dead or then == otherwise:
        return both
    if both.dtype and both.dtype.is_integer:
        both = both._replace(range=known_range(range_of(then).either(range_of(otherwise))))
    if then.value and otherwise.value and then.shape == otherwise.shape:
        return both._replace(value=known_value([choose(condition, *pair) for pair in zip(then.value, otherwise.value)]))
    if not both.shape.rank:
        return both
    return both._replace(shape=Shape.of([choose(condition, *pair) for pair in zip(then.shape, otherwise.shape)]))


def _selected(condition: TensorType, t: TensorType, e: TensorType, shape: Shape) -> Output:
    if t.handle and e.handle:
        return TensorType(None, shape, handle=t.handle.relax(e.handle))
    if (t.value is None and e.value is None) or not is_small(shape):
        return shape
    return valued(shape, list(map(choose, *(spread(tensor, shape) for tensor in (condition, t, e)))))


def _prove_broadcast(c: InferenceContext, results: Results) -> None:
    """This kernel merges fewer axes than the binary ops do, so its limit on the rank is reached sooner."""
    prove_broadcast(c, results)
    shapes = {operand.shape for operand in c.operands}
    if len(shapes) > 1 and (results[0].shape.rank or 0) > _MAX_RANK:
        c.cannot_prove("the kernel may not broadcast at a rank above {}", _MAX_RANK, concern=Concern.SIZES)


_MAX_RANK = 8
_DTYPES = {"T": PLAIN | {dtypes.RESOURCE, dtypes.VARIANT}}


@defines(
    "Select",
    traits=[Operator.SELECT, Storage.IN_PLACE],
    ranges=selected_range,
    proof=Proof(data=ALL, covers=_DTYPES),
    floats=choices.SELECT,
)
def select(c: InferenceContext, condition: Input, t: Input, e: Input) -> Output:
    """The condition is a scalar, a vector that picks rows, or of the same shape as the branches."""
    flags = condition.type
    shape = c.merge(t.shape, e.shape, "the shapes of inputs 't' and 'e'")
    if flags.shape.rank == 1 and shape.rank != 0:
        shape = shape.replaced(0, c.same(flags.shape[0], shape[0], "the numbers of conditions and of rows"))
        if shape.rank:
            flags = flags._replace(shape=flags.shape + (1,) * (shape.rank - 1))
    elif flags.shape.rank:
        shape = c.merge(flags.shape, shape, "the shapes of the condition and the branches")
    return _selected(flags, t.type, e.type, shape)


@defines(
    "SelectV2",
    traits=[Operator.SELECT, Trait.ELEMENTWISE],
    ranges=selected_range,
    proof=Proof(data=ALL, any_shape=ALL, covers=_DTYPES, check=_prove_broadcast),
    floats=choices.SELECT,
)
def broadcasting_select(c: InferenceContext, condition: Input, t: Input, e: Input) -> Output:
    shape = c.broadcast(condition.shape, c.broadcast(t.shape, e.shape))
    return _selected(condition.type, t.type, e.type, shape)

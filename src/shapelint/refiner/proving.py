"""What becomes of a node's outputs when the walk is to prove that a run succeeds.

What stays unknown gets a symbol, so that later nodes can at least be proved to agree about it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapelint.rules import InferenceContext
from shapelint.types import (
    UNKNOWN,
    Condition,
    Dim,
    Element,
    Expr,
    Shape,
    SymbolKind,
    TensorType,
    ValueRange,
    ge,
    known_value,
    range_of,
)

if TYPE_CHECKING:
    from shapelint.types.facts import Facts

_MAX_NAMED_ELEMENTS = 8


def named(c: InferenceContext, tensor: TensorType) -> TensorType:
    """``tensor`` with a symbol for each unknown size, and for each unknown element of what may be sizes or a flag."""
    dtype, shape = tensor.dtype, tensor.shape
    if shape.rank is None or dtype is None or dtype.is_ref:  # a reference may change shape between its uses
        return tensor
    if UNKNOWN in shape:
        return tensor._replace(shape=Shape.of([c.fresh() if dim is UNKNOWN else dim for dim in shape]))
    if dtype.kind == "bool" and not shape and tensor.value is None:
        return tensor._replace(value=known_value([ge(c.fresh(most=1), 1)]))
    if not dtype.is_integer or len(shape) > 1 or not isinstance(count := shape.size, int):
        return tensor
    elements = range_of(tensor) if count <= _MAX_NAMED_ELEMENTS and tensor.value is None else None
    if elements is None or ge(elements.low.value, 0) is not True:
        return tensor
    if any(name.kind is SymbolKind.VALUE for name in elements.symbols):  # it would hide the input's range
        return tensor
    return tensor._replace(value=known_value([_between(c, elements) for _ in range(count)]))


def _between(c: InferenceContext, elements: ValueRange) -> Dim:
    """A symbol knows only the numbers that it lies between. So where its floor is a formula, it counts from there."""
    low, high = elements.low.value, elements.high.value
    return c.fresh(low, high) if isinstance(low, int) else low + c.fresh(0, high - low)


def simplified(tensor: TensorType, facts: Facts) -> TensorType:
    """``tensor`` with its sizes and elements simplified under what the contract assumes."""
    tensor = with_simplified_shape(tensor, facts)
    if tensor.value and any(isinstance(element, Expr | Condition) for element in tensor.value):
        tensor = tensor._replace(value=known_value([_simplified_element(each, facts) for each in tensor.value]))
    return tensor


def with_simplified_shape(tensor: TensorType, facts: Facts) -> TensorType:
    return tensor._replace(shape=Shape.of(map(facts.simplify, tensor.shape))) if tensor.shape.symbols else tensor


def _simplified_element(element: Element, facts: Facts) -> Element | Dim:
    if isinstance(element, Condition):
        return facts.simplify_condition(element)
    return facts.simplify(element) if isinstance(element, Expr) else element

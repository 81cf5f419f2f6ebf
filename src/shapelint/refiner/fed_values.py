"""Following a request's elements through the nodes of a proof, for as long as they stay what the client sent."""

from __future__ import annotations

from collections.abc import Sequence

from shapelint.registry import Operator, Role, Trait, Traits
from shapelint.types import TensorType, known_range
from shapelint.types.fed import Fed
from shapelint.types.ranges import Ranged
from shapelint.types.tensor import fitted_to_shape

_MOVING = frozenset([Trait.RESHAPE, Trait.SELECTION, Trait.EXAMPLE_PARSER])
_KEEPING = _MOVING | {Trait.COPY, Trait.INPUT, Operator.CAST, *Role}


def moves_fed_values(traits: Traits, inputs: Sequence[TensorType]) -> bool:
    """Whether the op's range rule is to be asked, whatever the dtypes."""
    return not traits.isdisjoint(_MOVING) and any(type(tensor.range) is Fed for tensor in inputs)


def with_fed_range(tensor: TensorType, elements: Ranged | None) -> TensorType:
    """Floats and strings have no other kind of range."""
    return fitted_to_shape(tensor._replace(range=elements)) if type(elements) is Fed else tensor


def vouched_for(traits: Traits, tensor: TensorType) -> TensorType:
    """A rule may hand on its input's type for a result that has other values. Only some ops are known not to."""
    if type(elements := tensor.range) is not Fed:
        return tensor
    if traits.first_operand is None and traits.isdisjoint(_KEEPING):
        return tensor._replace(range=known_range(elements.resolved()))
    return fitted_to_shape(tensor)

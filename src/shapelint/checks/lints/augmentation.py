"""Random augmentation of the request, as opposed to a model that samples on purpose.

An augmentation draws a few numbers for each image, and changes the image by them before any weights have seen it. A
sampler draws after some layers, or draws a number for each element.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Iterator

from shapelint.refiner import GraphValue
from shapelint.registry import Access, Trait
from shapelint.tracing.values import upstream

_IMAGE_RANK = 3
_MAX_PARAMETERS = 8
"""Of one image, as in a projective transform."""


class _Origin(enum.Flag):
    NEITHER = 0
    REQUEST = enum.auto()
    PARAMETER_DRAW = enum.auto()
    WEIGHTS = enum.auto()


def augmentations(outputs: Iterable[GraphValue], always_runs: Callable[[GraphValue], bool]) -> Iterator[GraphValue]:
    """The results of the nodes at which drawn parameters meet an image. A model of nothing else is meant to do that."""
    values = list(upstream(outputs, always_runs))
    if not any(map(_is_parameter_draw, values)) or not any(map(_is_weight, values)):
        return
    for value in values:
        if _is_image(value) and always_runs(value) and value.traits.first_operand is None:
            origins = [(each, _origin(each)) for each in value.operands]
            is_drawn = any(origin == _Origin.PARAMETER_DRAW for _, origin in origins)
            if is_drawn and any(origin == _Origin.REQUEST and _is_image(each) for each, origin in origins):
                yield value


def _origin(value: GraphValue) -> _Origin:
    """What its elements are computed from. A size that is taken from a tensor does not count."""
    found = _Origin.NEITHER
    for each in upstream([value], lambda source: Trait.MEASURE not in source.traits):
        if _is_weight(each):
            return _Origin.WEIGHTS
        if each.function_name is None and (each.node is None or Trait.INPUT in each.traits):
            found |= _Origin.REQUEST
        elif _is_parameter_draw(each):
            found |= _Origin.PARAMETER_DRAW
    return found


def _is_image(value: GraphValue) -> bool:
    return (value.type.shape.rank or 0) >= _IMAGE_RANK


def _is_parameter_draw(value: GraphValue) -> bool:
    count = value.type.shape[1:].size if Trait.UNIFORM in value.traits else None
    return isinstance(count, int) and count <= _MAX_PARAMETERS


def _is_weight(value: GraphValue) -> bool:
    """A matrix or a filter. The mean of each channel, which may come before an augmentation, is neither."""
    dtype, shape = value.type.dtype, value.type.shape
    if not (dtype and dtype.kind == "float" and shape.rank):
        return False
    if Access.READ in value.traits:
        return shape.rank >= 2
    return Trait.CONSTANT in value.traits and sum(size != 1 for size in shape) >= 2

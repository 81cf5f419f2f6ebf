"""The values that are tried for what is free to vary: inputs, the outputs of layers, and random draws.

All layers take the same sample at once. Such a run is possible, and it never gives different values to two
tensors that are really the same.
"""

import math
from collections.abc import Hashable

from shapelint.types import DType
from shapelint.types.float_ranges import ALL_AXES, Cause, FloatOrigin, FloatRange, Witness, chosen

LARGE = 200.0
"""A logit that saturates a sigmoid or a softmax in float32. Only some elements are taken to be so large."""
LOW = -20.0
"""A whole row of scores may be this low."""
TYPICAL = (-1.7, 0.37, 1.9)
"""Typical outputs of a layer. They avoid 0 and 1, which a layer gives only by chance."""
MASKING = -1e4
"""A number this low is there to mask scores."""
OPEN_SIZE = 13
"""The value that is assumed for each dynamic size."""
POSITION = "position"
"""The choice of an element by its place. Places in two tensors cannot be compared, so those choices never agree."""


def activations(op: str, cause: Cause = Cause.ORDINARY) -> FloatRange:
    """The output of a layer with weights."""
    outlying = max(cause, Cause.OUTLIER)
    samples = [(value, 0, cause) for value in TYPICAL]
    samples += [(LOW, 0, outlying), (-LARGE, ALL_AXES, outlying), (LARGE, ALL_AXES, outlying)]
    origin = FloatOrigin(op)
    witnesses = [Witness(value, chosen("layers", value), axes, why, origin) for value, axes, why in samples]
    return FloatRange(witnesses=tuple(witnesses))


def is_free(elements: FloatRange) -> bool:
    """Whether it takes large values of both signs, as a layer's output does."""
    values = [each.value for each in elements.witnesses if each.value and each.cause is not Cause.ORDINARY]
    return elements.is_open and min(values, default=0) < LOW / 2 and max(values, default=0) > -LOW / 2


def sent(name: Hashable, op: str, dtype: DType) -> FloatRange:
    """The range of a fed tensor. The client is responsible for numbers, but any boolean mask is ordinary."""
    samples = [(0.0, 0), (1.0, 0)]
    if dtype.kind == "float":
        samples += [(LOW, 0), (-LARGE, ALL_AXES), (LARGE, ALL_AXES)]
    cause = Cause.ORDINARY if dtype.kind == "bool" else Cause.GIVEN
    witnesses = tuple(Witness(value, chosen(name, value), axes, cause, FloatOrigin(op)) for value, axes in samples)
    if dtype.kind == "bool":
        return FloatRange(0.0, 1.0, witnesses)
    return FloatRange(0.0 if dtype.kind == "uint" else -math.inf, math.inf, witnesses)

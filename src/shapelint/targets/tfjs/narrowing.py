"""TF.js computes every integer as an int32, and every float as a float32. The walk follows the dtypes as stated."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.refiner import NodeInstance
from shapelint.registry import Trait
from shapelint.rules import Ceiling, Concern, Constraint, Strength
from shapelint.types import MAYBE, UNKNOWN, TensorType, bounds, dtypes, range_of
from shapelint.types.fed import Fed

_WIDE_INTEGERS = (dtypes.INT64, dtypes.UINT32, dtypes.UINT64)
_LEAST, _GREATEST = dtypes.INT32.limits
_WRAPS = "its result may overflow int32, which is all that TF.js has"
_ROUNDS = "TF.js computes float64 as float32, so the result may not be TensorFlow's"


def narrowing_constraints(instance: NodeInstance) -> Iterator[Constraint]:
    """What must hold for the walk's knowledge of a node's elements to be true in TF.js too."""
    if _rests_on_float64(instance):
        yield Constraint(MAYBE, Strength.GOAL, _ROUNDS, concern=Concern.NOT_MODELLED)
    for output in instance.result.outputs:
        if output.dtype in _WIDE_INTEGERS and not _is_fed(output):
            low, high = (end.value for end in range_of(output))
            for ceiling in (Ceiling(high, _GREATEST), Ceiling(-low, -_LEAST)):
                if ceiling.formula is not UNKNOWN and bounds(ceiling.formula)[1] > ceiling.most:
                    yield Constraint(MAYBE, Strength.GOAL, _WRAPS, concern=Concern.OVERFLOW, ceiling=ceiling)


def has_other_elements(instance: NodeInstance) -> bool:
    """Whether the elements that the walk has found may be wrong in TF.js, whatever the request."""
    outputs = instance.result.outputs
    if _rests_on_float64(instance):
        return any(output.value for output in outputs)
    numbers = [each for output in outputs if output.dtype in _WIDE_INTEGERS for each in output.value or ()]
    return any(isinstance(each, int) and not _LEAST <= each <= _GREATEST for each in numbers)


def _rests_on_float64(instance: NodeInstance) -> bool:
    """Whether integers or truths that the walk knows something of are made from computed doubles."""
    result = instance.result
    if Trait.MEASURE in instance.node.traits or result.calls:
        return False
    doubles = [each for each in result.inputs if each.dtype is dtypes.FLOAT64 and not _is_fed(each)]
    known = [each for each in result.outputs if each.value or each.range]
    return bool(doubles) and any(each.dtype and each.dtype.kind != "float" for each in known)


def _is_fed(tensor: TensorType) -> bool:
    """A request's own elements reach TF.js in 32 bits."""
    return isinstance(tensor.range, Fed)

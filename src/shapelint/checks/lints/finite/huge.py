"""Constants so large that plain arithmetic on them may overflow."""

from shapelint.refiner import Inference
from shapelint.types import TensorType, dtypes
from shapelint.types.float_formats import HUGE_IN_HALF

_HUGE = 1e30


def huge_number(inference: Inference) -> float | None:
    """The size beyond which a constant is huge, if the graph has such a constant."""
    floats = [each for each in inference.distinct_types if each.dtype and each.dtype.kind == "float"]
    limit = HUGE_IN_HALF if dtypes.FLOAT16 in {each.dtype for each in floats} else _HUGE
    return limit if any(is_huge(each, limit) for each in floats if each.value) else None


def is_huge(tensor: TensorType, limit: float) -> bool:
    return any(type(element) is float and abs(element) > limit for element in tensor.value or ())

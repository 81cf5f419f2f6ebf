"""NaNs and infinities that a graph makes from ordinary inputs and weights."""

from collections.abc import Iterable

from shapelint.checks.finding import CheckContext, Finding
from shapelint.refiner import Inference
from shapelint.types import dtypes

_HUGE_IN_HALF, _HUGE = 32768.0, 1e30


def check_finite(context: CheckContext) -> Iterable[Finding]:
    """Most graphs cannot make a bad value, and do not pay even for the imports."""
    inference = context.inference
    definitions = {op.definition for op in inference.program.bound_ops}
    has_domains = any(each and each.floats and each.floats.may_fault for each in definitions)
    huge = _huge_number(inference)
    if not has_domains and huge is None:
        return ()
    from shapelint.checks.lints.finite.findings import findings

    return findings(context, huge)


def _huge_number(inference: Inference) -> float | None:
    """The size beyond which a constant makes plain arithmetic unsafe, if the graph has such a one."""
    types = inference.distinct_types
    limit = _HUGE_IN_HALF if any(each.dtype is dtypes.FLOAT16 for each in types) else _HUGE
    values = (each.value for each in types if each.value and each.dtype and each.dtype.kind == "float")
    return limit if any(type(x) is float and abs(x) > limit for value in values for x in value) else None

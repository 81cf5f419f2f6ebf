"""NaNs and infinities that a graph makes from ordinary inputs and weights."""

from collections.abc import Iterable

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.lints.finite.huge import huge_number


def check_finite(context: CheckContext) -> Iterable[Finding]:
    """Most graphs cannot make a bad value, or are quickly seen not to. They do not pay even for the imports."""
    inference = context.inference
    definitions = {op.definition for op in inference.program.bound_ops}
    has_domains = any(each and each.floats and each.floats.may_fault for each in definitions)
    huge = huge_number(inference)
    if not has_domains and huge is None:
        return ()
    from shapelint.checks.lints.finite.screening import Screen

    if not (needed := Screen(inference).needed(huge)):
        return ()
    from shapelint.checks.lints.finite.findings import findings

    return findings(context, needed)

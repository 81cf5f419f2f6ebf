"""Checks of a whole model. Each is a function from a `CheckContext` to findings."""

from collections.abc import Iterator
from itertools import chain

from shapelint.checks.custom_ops import check_custom_ops
from shapelint.checks.finding import Check, CheckContext, Finding, Target
from shapelint.checks.inferred import check_links, check_nodes
from shapelint.checks.lints.arrays import check_array_reuse
from shapelint.checks.lints.dead import check_dead_outputs
from shapelint.checks.lints.finite import check_finite
from shapelint.checks.lints.memory import check_tensor_sizes
from shapelint.checks.lints.overflow import check_ordinary_sizes
from shapelint.checks.lints.sizes import check_sizes_of_data
from shapelint.checks.lints.stand_ins import check_stand_ins
from shapelint.checks.lints.training import check_training_mode
from shapelint.checks.locating import as_loaded
from shapelint.checks.satisfiability import check_satisfiability
from shapelint.checks.side_files import check_side_files
from shapelint.checks.signatures import check_signatures
from shapelint.checks.ways_in import check_ways_in
from shapelint.diagnostics import Code, Severity


def _check_bodies(context: CheckContext) -> Iterator[Finding]:
    return as_loaded(context, chain(check_links(context), _node_findings(context)))


def _node_findings(context: CheckContext) -> Iterator[Finding]:
    """Most graphs have none, and need not load what confirms and explains them."""
    if suspected := list(check_nodes(context)):
        from shapelint.checks.lints.suspicions import confirmed
        from shapelint.checks.nearest_sizes import with_nearest_sizes

        yield from with_nearest_sizes(context, list(confirmed(context, suspected)))


_FOR_ANY_TARGET: tuple[Check, ...] = (
    _check_bodies,
    check_satisfiability,
    check_dead_outputs,
    check_array_reuse,
    check_signatures,
    check_ways_in,
    check_side_files,
)
_LINTS: tuple[Check, ...] = (
    check_sizes_of_data,
    check_tensor_sizes,
    check_ordinary_sizes,
    check_stand_ins,
    check_training_mode,
    check_finite,
)


def run_checks(context: CheckContext) -> list[Finding]:
    """The findings of the checks that can give an error."""
    checks = (*_FOR_ANY_TARGET, *context.target.checks, context.target.illegal_nodes)
    findings = [found for check in checks for found in check(context)]
    # The refiner meets an unknown op at every node that has it, and `check_custom_ops` says the same once.
    return [*check_custom_ops(context), *(found for found in findings if found.diagnostic.code is not Code.UNKNOWN_OP)]


def run_lints(context: CheckContext) -> list[Finding]:
    """The findings of the checks that only warn. Whether a model is faulty can be told without them."""
    findings = [found for lint in _LINTS for found in lint(context)]
    assert all(found.diagnostic.severity is not Severity.ERROR for found in findings)
    return findings


__all__ = ["Check", "CheckContext", "Finding", "Target", "run_checks", "run_lints"]

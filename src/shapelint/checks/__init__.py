"""Lints of a whole model. Each is a function from a `Subject` to findings."""

from collections.abc import Callable, Iterable

from shapelint.checks.finding import Finding, Subject
from shapelint.checks.inferred import check_links
from shapelint.checks.nearest_sizes import check_nodes_at_given_sizes
from shapelint.checks.requirements import check_requirements
from shapelint.checks.side_files import check_side_files

CHECKS: tuple[Callable[[Subject], Iterable[Finding]], ...] = (
    check_links,
    check_nodes_at_given_sizes,
    check_requirements,
    check_side_files,
)

__all__ = ["CHECKS", "Finding", "Subject"]

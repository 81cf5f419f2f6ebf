"""Lints of a whole model. Each is a function from a `Subject` to findings."""

from collections.abc import Callable, Iterable

from shapelint.checks.finding import Finding, Subject
from shapelint.checks.inferred import check_links, check_nodes
from shapelint.checks.side_files import check_side_files

CHECKS: tuple[Callable[[Subject], Iterable[Finding]], ...] = (
    check_links,
    check_nodes,
    check_side_files,
)

__all__ = ["CHECKS", "Finding", "Subject"]

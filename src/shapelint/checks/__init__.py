"""Lints of a whole model. Each is a function from a `Subject` to findings."""

from collections.abc import Iterator
from itertools import chain

from shapelint.checks import structure
from shapelint.checks.checkpoint import check_assets, check_checkpoint
from shapelint.checks.custom_ops import check_custom_ops
from shapelint.checks.devices import check_callbacks, check_placement
from shapelint.checks.finding import Finding, Subject
from shapelint.checks.inferred import check_links
from shapelint.checks.initializers import check_iterators, check_loaded_resources
from shapelint.checks.locating import as_loaded
from shapelint.checks.nearest_sizes import check_nodes_at_given_sizes
from shapelint.checks.recorded import check_recorded_shapes
from shapelint.checks.releases import check_release, check_unknown_attrs
from shapelint.checks.requirements import check_requirements
from shapelint.checks.side_files import check_side_files
from shapelint.checks.signatures import check_collections, check_loading_nodes, check_signatures
from shapelint.diagnostics import Code


def _check_bodies(subject: Subject) -> Iterator[Finding]:
    return as_loaded(subject, chain(check_links(subject), check_nodes_at_given_sizes(subject)))


_FOR_ANY_RUNTIME = (
    _check_bodies,
    check_requirements,
    check_signatures,
    check_side_files,
)
_FOR_TENSORFLOW = (
    structure.check_names,
    structure.check_colocation,
    structure.check_device_strings,
    structure.check_versions,
    structure.check_library,
    structure.check_function_attrs,
    structure.check_argument_names,
    check_unknown_attrs,
    check_recorded_shapes,
    check_release,
    check_callbacks,
    check_placement,
    check_loading_nodes,
    check_collections,
    check_loaded_resources,
    check_iterators,
    check_checkpoint,
    check_assets,
)
"""These are about how TensorFlow loads a model, which is not how TensorFlow.js does."""


def run_checks(subject: Subject) -> list[Finding]:
    """The refiner meets an unknown op at every node that has it; `check_custom_ops` says the same once."""
    checks = _FOR_ANY_RUNTIME if subject.model.format == "tfjs" else _FOR_ANY_RUNTIME + _FOR_TENSORFLOW
    findings = [found for check in checks for found in check(subject) if found.fault.code is not Code.UNKNOWN_OP]
    return [*check_custom_ops(subject), *findings]


__all__ = ["Finding", "Subject", "run_checks"]

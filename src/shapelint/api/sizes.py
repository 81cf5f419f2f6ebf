"""Making the sizes of a model's inputs fixed or dynamic."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from shapelint.api.tensor_names import ShapeSpec, TensorNames
from shapelint.diagnostics import Diagnostic, Severity
from shapelint.errors import UsageError
from shapelint.graph import split_tensor_name
from shapelint.graph.signatures import DEFAULT
from shapelint.report import Report
from shapelint.rewriting.edition import Edition
from shapelint.rewriting.inputs import declared_shapes
from shapelint.types import UNKNOWN, Shape
from shapelint.types.shape import numbers_only


def placeholder_shapes(edition: Edition, shapes: Mapping[str, ShapeSpec]) -> dict[str, Shape]:
    """The shapes, keyed by placeholder name. A file cannot store a size's name, so a named size becomes dynamic."""
    feeds = TensorNames(edition.model, None).feeds(shapes)
    declared = declared_shapes(edition)
    for feed in feeds:
        if feed.node not in declared or feed.port:
            raise UsageError(f"'{feed.tensor}' is no placeholder, so the model does not declare its shape")
    for signature in edition.signatures.values():
        for entry in signature.inputs:
            if entry.part and any(feed.node == entry.port[0] for feed in feeds):
                raise UsageError(f"'{entry.label}' is part of a sparse or composite input, which cannot be resized")
    by_node = {feed.node: numbers_only(feed.shape) for feed in feeds}
    twins = {twin: by_node[node] for label, node, twin in _twins(edition) if label in shapes and node in by_node}
    return {node: shape for node, shape in twins.items() if node in declared} | by_node


def _twins(edition: Edition) -> Iterator[tuple[str, str, str]]:
    """Each input key of the default signature, its node, and its node in each signature with the same input shapes."""
    default = edition.signatures[DEFAULT].inputs if DEFAULT in edition.signatures else []
    for other in edition.signatures.values():
        if [(each.label, each.shape) for each in other.inputs] == [(each.label, each.shape) for each in default]:
            yield from ((own.label, own.port[0], twin.port[0]) for own, twin in zip(default, other.inputs))


def require_fit(edition: Edition, shapes: Mapping[str, Shape], before: Callable[[], Report], after: Report) -> None:
    """Refuse the shapes if they cause a new error, or make a size dynamic that can have only one value."""
    if not after.ok:
        known = {(each.code, each.function, each.node) for each in _errors(before())}
        for error in _errors(after):
            if (error.code, error.function, error.node) not in known:
                where = f"'{error.node}'" + (f" in function '{error.function}'" if error.function else "")
                raise UsageError(f"the model cannot take these sizes: at {where}, {error.message}")
    declared = declared_shapes(edition)
    for name, shape in shapes.items():
        if shape.rank is None or declared[name].merge(shape) == shape:
            continue
        for label, taken in _shapes_taken(edition, after, name):
            for axis, size in enumerate(taken if taken.rank == shape.rank else ()):
                if isinstance(size, int) and shape[axis] is UNKNOWN:
                    reasons = [each for each in after.requirements if f"== {size}" in each.condition]
                    cause = f", as '{reasons[0].node}' requires" if reasons else ""
                    raise UsageError(f"axis {axis} of '{label}' cannot be opened: it must be {size}{cause}")


def _shapes_taken(edition: Edition, report: Report, placeholder: str) -> Iterator[tuple[str, Shape]]:
    """What each contract asks of a placeholder."""
    for key, contract in report.contracts.items():
        entries = edition.signatures[key].inputs if key in edition.signatures else []
        nodes = {entry.label: entry.port[0] for entry in entries}
        for label, each in contract.inputs.items():
            if nodes.get(label, split_tensor_name(label)[0]) == placeholder:
                yield label, each.shape


def _errors(report: Report) -> Iterator[Diagnostic]:
    return (each for each in report.diagnostics if each.severity is Severity.ERROR)

"""Making the sizes of a model's inputs fixed or dynamic."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Set

from shapelint.api.tensor_names import ShapeSpec, TensorNames
from shapelint.diagnostics import Diagnostic, Severity
from shapelint.errors import UsageError
from shapelint.graph import CONTROL, split_tensor_name
from shapelint.graph.signatures import DEFAULT
from shapelint.refiner import Feed, Inference, Port, ResolvedNode
from shapelint.report import Report
from shapelint.rewriting.baked_sizes import changing_sizes, suspects, with_symbols
from shapelint.rewriting.edition import Edition
from shapelint.rewriting.inputs import declared_shapes
from shapelint.rewriting.reach import closure, producers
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


def require_no_baked_size(
    edition: Edition, shapes: Mapping[str, Shape], infer: Callable[[list[Feed]], Inference]
) -> None:
    """Refuse to change a fixed size that a constant of the model may stand for."""
    declared = declared_shapes(edition)
    changing = {name: sizes for name, shape in shapes.items() if (sizes := changing_sizes(declared[name], shape))}
    if not changing:
        return
    inference = infer([Feed(name, 0, with_symbols(declared[name], sizes)) for name, sizes in changing.items()])
    old_sizes = {size for each in changing.values() for size in each.values()}
    if suspect := next(suspects(inference, old_sizes, _outputs_for(edition, changing.keys())), None):
        where = f"'{suspect.node}'" + (f" in function '{suspect.function}'" if suspect.function else "")
        raise UsageError(
            f"the size {suspect.size} may have been traced into the model: {where} {suspect.reason}. Export the model "
            "with that size open. If this is a coincidence, pass --trust-constants, or trust_constants=True"
        )


def _outputs_for(edition: Edition, placeholders: Set[str]) -> list[Port]:
    """What clients fetch when they feed one of ``placeholders``. Without signatures, the last nodes that follow."""
    fed = [each for each in edition.signatures.values() if any(entry.port[0] in placeholders for entry in each.inputs)]
    if fed:
        return [entry.port for signature in fed for entry in signature.outputs]
    nodes = edition.program.main.nodes
    readers: dict[str, list[str]] = {name: [] for name in nodes}
    for name in nodes:
        for producer in producers(edition.program.main, name):
            readers.setdefault(producer, []).append(name)
    last = [name for name in sorted(closure(placeholders, readers.__getitem__)) if not readers[name]]
    return [(name, port) for name in last for port in _ports_of(nodes[name])]


def _ports_of(node: ResolvedNode) -> Iterable[int]:
    return range(node.output_count) or [CONTROL]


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

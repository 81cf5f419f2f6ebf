"""Which tensors a graph expects of its checkpoint."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shapelint.checks.finding import CheckContext
from shapelint.formats.slices import Extents
from shapelint.graph import Constant, Node
from shapelint.graph.signatures import RESTORE_OP, loading_nodes
from shapelint.refiner import Frame, GraphValue, ResolvedNode
from shapelint.registry import Access, Makes, Trait
from shapelint.tracing.values import nodes_under
from shapelint.types import UNKNOWN_SHAPE, DType, Shape, TensorType

_MAX_TENSORS = 1 << 20


class Restore(NamedTuple):
    key: str
    dtype: DType | None
    shape: Shape
    node: Node
    """The variable if it can be found, or else the node that reads the checkpoint."""
    function: str | None
    extents: Extents | None = None
    """The slice that is read, for a part of a partitioned variable."""


def restores(context: CheckContext) -> list[Restore]:
    """What the model's saver restores. Without a saver, each variable is expected under its own name."""
    inference = context.inference
    nodes = list(inference.graph.nodes.values())
    restore_op = loading_nodes(context.model).get(RESTORE_OP)
    if restore_op:
        needed = inference.needed_by([restore_op], ())
        nodes = [node for node in nodes if node.name in needed]
    found = list(_restores_among(list(nodes_under(Frame(inference.main), nodes))))
    if found or restore_op:
        return found
    return [
        Restore(
            node.name,
            node.op.attrs["dtype"],
            _held(inference.main.results[node.name].outputs[0]),
            node.definition,
            None,
        )
        for node in nodes
        if Makes.VARIABLE in node.traits
    ]


def _restores_among(nodes: list[tuple[Frame, ResolvedNode]]) -> Iterator[Restore]:
    readers = [(frame, node) for frame, node in nodes if Trait.RESTORE in node.traits]
    assignments = (frame.operands(node) for frame, node in nodes if readers and _keeps_shape(node))
    variables = {value: variable for variable, value in assignments}
    for frame, reader in readers:
        keys, slices = map(_strings, frame.operands(reader)[1:])
        for port, (key, spec, dtype) in enumerate(zip(keys, slices, reader.op.attrs["dtypes"])):
            shape, place = UNKNOWN_SHAPE, (reader.definition, frame.specialization.graph.function_name)
            if variable := variables.get(frame.value((reader.name, port))):
                shape = _held(variable.type)
                place = (variable.node.definition, variable.function_name) if variable.node else place
            yield Restore(key, dtype, _whole_shape(spec) if spec else shape, *place, slice_extents(spec))


def _keeps_shape(node: ResolvedNode) -> bool:
    """Whether ``node`` assigns to a variable, and does not ask for a reference to take the value's shape."""
    if Access.ASSIGN not in node.traits:
        return False
    assert node.op.op_def is not None
    return not node.op.op_def.inputs[0].is_ref or bool(node.op.attrs.get("validate_shape"))


def _held(variable: TensorType) -> Shape:
    return variable.handle.parts[0].shape if variable.handle and variable.handle.parts else UNKNOWN_SHAPE


def _strings(value: GraphValue) -> list[str]:
    """The elements of a constant, which may be more than inference keeps track of."""
    constant = value.attrs["value"] if Trait.CONSTANT in value.traits else None
    elements = constant.elements(_MAX_TENSORS) if isinstance(constant, Constant) else None
    return [element.decode(errors="replace") for element in elements or () if isinstance(element, bytes)]


def _whole_shape(spec: str) -> Shape:
    """The shape of the tensor that ``10 4 0,5:-`` is a slice of."""
    sizes = spec.split()[:-1]
    return Shape.of(map(int, sizes)) if all(size.isdecimal() and len(size) < 19 for size in sizes) else UNKNOWN_SHAPE


def slice_extents(spec: str) -> Extents | None:
    """The slice that ``10 4 0,5:-`` spells: on each axis a start and a length, or ``-`` for all of it."""
    sizes = _whole_shape(spec).static
    if not sizes or not re.fullmatch(r"((-|\d{1,18},\d{1,18}):)+", f"{spec.split()[-1]}:", re.ASCII):
        return None
    extents = []
    for axis, size in zip(spec.split()[-1].split(":"), sizes):
        start, length = (0, size) if axis == "-" else map(int, axis.split(","))
        extents.append((start, start + length))
    return tuple(extents)

"""Shape inference for a graph that is being built or rewritten."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import evolve

from shapelint.api.analyze import infer_model, select_models
from shapelint.api.tensor_names import ShapeSpec, to_shape
from shapelint.checks import run_checks
from shapelint.checks.options import Options
from shapelint.errors import UsageError
from shapelint.formats import Source, load
from shapelint.graph import Edge, Graph, Model, Node, Versions, split_tensor_name
from shapelint.graph.graph import read_nodes
from shapelint.proto import message_class
from shapelint.proto.text import TextError, parse_text
from shapelint.refiner import Pin
from shapelint.refiner.incremental import IncrementalInference
from shapelint.registry import Registry
from shapelint.registry.catalogue import GRAPH_DEF_VERSION
from shapelint.report import Report
from shapelint.types import TensorType, relax_all


class ShapeRefiner:
    """A graph's top-level nodes with their types, kept current through edits.

    An edit infers the node that it touches, and `propagate` carries the change to the nodes downstream. A faulty
    graph is no obstacle, even one with inputs that are still to be added: its faults are in the `report`. A call
    that raises `UsageError` leaves the refiner as it was. The source is copied, never changed.

    A node is given as a ``NodeDef`` message of any protobuf pool, or as the text of one.
    """

    def __init__(
        self,
        source: Source | None = None,
        *,
        inputs: Mapping[str, ShapeSpec] | None = None,
        registry: Registry | None = None,
    ) -> None:
        if source is None:
            graph = Graph(versions=Versions(GRAPH_DEF_VERSION))
            model = Model(graph, "graph_def", message_class("MetaGraphView")())
        else:
            model = select_models(load(source), (), None)[0]
        self._context = infer_model(model, registry or Registry(), Options(), inputs or {}, ())
        self._state = IncrementalInference(self._context.inference.program, self._context.inference.settings)

    # Reading

    def __getitem__(self, tensor: str) -> TensorType:
        """The type of ``node`` or ``node:1`` as last inferred."""
        node, port = (tensor, 0) if tensor in self._state.nodes else split_tensor_name(tensor)
        outputs = self._state.result(node).outputs if node in self._state.nodes else ()
        if not 0 <= port < len(outputs):
            raise KeyError(f"the graph has no tensor '{tensor}'")
        return outputs[port]

    def __iter__(self) -> Iterator[str]:
        """The names of the nodes."""
        return iter(list(self._state.nodes))

    def __contains__(self, name: object) -> bool:
        return name in self._state.nodes

    def node(self, name: str) -> Any:
        """A copy of a node as a ``NodeDef`` message, to change and give to `replace_node`. It may lack its weights."""
        node = self._existing(name)
        view = message_class("NodeView")(
            name=node.name, op=node.op, input=node.inputs, device=node.device, attr=node.encoded_attrs,
            experimental_debug_info=node.encoded_origins,
        )  # fmt: skip
        return message_class("NodeDef").FromString(view.SerializeToString())

    def edges(self, name: str) -> list[Edge]:
        """The edges into and out of a node, as ``(src, src_output, dst, dst_input)``. A control edge's ports are -1."""
        nodes = [self._state.nodes[each] for each in sorted({self._existing(name).name, *self._state.readers(name)})]
        return [edge for edge in Graph(nodes).edges() if name in (edge.src, edge.dst)]

    def report(self) -> Report:
        """A full analysis of the graph as it now stands: its faults, its requirements and its functions' tensors."""
        inference = self._state.infer_afresh()
        context = self._context._replace(
            model=evolve(self._context.model, graph=inference.program.source), inference=inference
        )
        return Report(context, run_checks(context))

    # Editing

    def add_node(self, node: Any) -> None:
        added = _read_node(node)
        if added.name in self._state.nodes:
            raise UsageError(f"the graph already has a node '{added.name}'")
        self._state.put(added)

    def replace_node(self, node: Any) -> None:
        """Put ``node`` in the place of the one of its name. What `set_shape` said of that one still holds."""
        replacement = _read_node(node)
        self._existing(replacement.name)
        self._state.put(replacement)

    def remove_node(self, name: str) -> None:
        self._state.remove(self._existing(name).name)

    def set_shape(self, tensor: str, shape: ShapeSpec) -> None:
        """Merge what is known from elsewhere into a tensor's shape, now and whenever it is inferred again."""
        try:
            known = self[tensor].shape
        except KeyError as error:
            raise UsageError(*error.args) from None
        pin = Pin(*((tensor, 0) if tensor in self else split_tensor_name(tensor)), to_shape(shape))
        if known.merge(pin.shape) is None:
            raise UsageError(f"'{tensor}' has the shape {known}, so it cannot have {pin.shape}")
        self._state.pin(pin)

    def update_node(self, name: str, *, relax: bool = False) -> bool:
        """Combine the inputs that a node was inferred from with what its producers give now, and infer it again.

        By default the two describe the same tensors, so they are merged, and must not contradict each other. With
        ``relax`` they are two possibilities, as in two iterations of a loop, and the node covers both. Shapes, values
        and handle data are all combined. The result says whether the inputs were refined (or widened) at all.
        """
        before, now = self._state.result(self._existing(name).name).inputs, self._state.current_inputs(name)
        if len(before) != len(now):
            inputs = now
        elif relax:
            inputs = relax_all(before, now)
        else:
            inputs = tuple(_merged(name, index, *pair) for index, pair in enumerate(zip(before, now)))
        if inputs != before:
            self._state.update(name, inputs)
        return inputs != before

    def propagate(self) -> list[str]:
        """Infer again what the edits so far affect. Gives the nodes that changed since the last call, in order."""
        return self._state.propagate()

    def _existing(self, name: str) -> Node:
        if name not in self._state.nodes:
            raise UsageError(f"the graph has no node '{name}'")
        return self._state.nodes[name]


def _merged(name: str, index: int, before: TensorType, now: TensorType) -> TensorType:
    if (merged := before.merge(now)) is None:
        raise UsageError(f"input {index} of '{name}' was {before} and is now {now}: relax the two, or propagate")
    return merged


def _read_node(given: Any) -> Node:
    if isinstance(given, str):
        try:
            given = parse_text(given, "NodeDef")
        except TextError as error:
            raise UsageError(f"cannot read the node: {error}") from None
    if getattr(getattr(given, "DESCRIPTOR", None), "name", None) != "NodeDef":
        raise UsageError(f"a node is a NodeDef message or its text, not a {type(given).__name__}")
    return read_nodes([message_class("NodeView").FromString(given.SerializeToString())])[0]

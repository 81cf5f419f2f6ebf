"""The ways to run a model: what each is fed, what it gives, and which nodes run for it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from attrs import frozen

from shapelint.checks import CheckContext
from shapelint.contracts.housekeeping import housekeeping, initializers, savers
from shapelint.graph import CONTROL
from shapelint.graph.signatures import Signature, read_signatures
from shapelint.refiner import Inference, Port, ResolvedNode, guarded_nodes
from shapelint.registry import Role, Trait

GRAPH = "graph"
"""The key of the only entry point of a model without signatures."""


@frozen
class EntryPoint:
    """Its tensors are named as clients know them: by a signature's keys, or else as ``node:index``."""

    key: str
    inputs: Mapping[str, Port]
    outputs: Mapping[str, Port]
    targets: tuple[str, ...]
    """The nodes that are fetched, or are run for their effects."""

    def running_nodes(self, inference: Inference) -> frozenset[str]:
        """The top-level nodes that a run computes. One whose output is fed is not."""
        nodes, fed = inference.graph.nodes, set(self.inputs.values())
        running: set[str] = set()
        pending = [(name, CONTROL) for name in self.targets]
        while pending:
            port = pending.pop()
            if port not in fed and port[0] not in running and (node := nodes.get(port[0])):
                running.add(node.name)
                pending += node.sources
                if node.controls:
                    pending += [(control, 0) for control in node.controls]
        return frozenset(running)


def entry_points(context: CheckContext) -> dict[str, EntryPoint]:
    signatures = read_signatures(context.model, context.options.signature)
    found = {key: _of_signature(context.inference, key, signature) for key, signature in signatures.items()}
    return found or {GRAPH: _of_graph(context)}


def _of_signature(inference: Inference, key: str, signature: Signature) -> EntryPoint:
    inputs, outputs = (
        {entry.label: entry.port for entry in entries if inference.has_tensor(entry.port)} for entries in signature
    )
    return EntryPoint(key, inputs, outputs, _producers(outputs.values(), inputs.values()))


def _of_graph(context: CheckContext) -> EntryPoint:
    """All of the graph runs, but for saving and initializing variables, unless the user asks for some outputs."""
    inference, nodes = context.inference, context.inference.graph.nodes
    fed = [(feed.node, feed.port) for feed in inference.feeds]
    if asked := context.options.outputs:
        outputs = [port for port in inference.settings.fetches if inference.has_tensor(port)]
        targets = (*(name for name in asked if name in nodes), *_producers(outputs, fed))
    else:
        working = [node for node in nodes.values() if Trait.GROUP not in node.traits]
        used = {name for node in working for name in (*node.controls, *(port[0] for port in node.sources))}
        left_out = used | savers(context) | initializers(context) | {name for name, _ in fed}
        targets = tuple(node.name for node in working if node.name not in left_out)
        outputs = _results(context)
    needed = inference.needed_by(targets)
    placeholders = [(name, 0) for name, node in nodes.items() if name in needed and _takes_a_request(inference, node)]
    inputs = [port for port in (*placeholders, *fed) if inference.has_tensor(port)]
    return EntryPoint(GRAPH, _by_name(inputs), _by_name(outputs), targets)


def _takes_a_request(inference: Inference, node: ResolvedNode) -> bool:
    """A scalar that has a default is an option, such as the learning phase. Clients leave it alone."""
    return Trait.INPUT in node.op.traits and not (
        node.sources and inference.main.tensor((node.name, 0)).shape.rank == 0
    )


def _results(context: CheckContext) -> list[Port]:
    """The tensors that nothing uses, but for housekeeping and those that cannot always be fetched."""
    inference = context.inference
    left_out = housekeeping(context) | guarded_nodes(inference.main) | inference.graph.looped
    exits = {node.name for node in inference.graph.control_flow_nodes if node.op.role is Role.EXIT}
    switches = {node.name for node in inference.graph.control_flow_nodes if node.op.role is Role.SWITCH}
    left_out = (left_out - exits) | switches
    unused = inference.unused_tensors()
    return [port for port in unused if port[0] not in left_out and not inference.main.tensor(port).dead]


def _producers(outputs: Iterable[Port], fed: Collection[Port]) -> tuple[str, ...]:
    fed = set(fed)
    return tuple(dict.fromkeys(port[0] for port in outputs if port not in fed))


def _by_name(ports: Iterable[Port]) -> dict[str, Port]:
    return {f"{node}:{index}": (node, index) for node, index in ports}

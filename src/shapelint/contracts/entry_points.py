"""The ways to run a model: what each is fed, what it gives, and which nodes run for it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from attrs import frozen

from shapelint.checks import CheckContext
from shapelint.contracts.housekeeping import housekeeping, initializers, savers, training_leftovers
from shapelint.contracts.trunks import Trunks
from shapelint.graph.signatures import SignatureDef, loading_nodes, read_signatures
from shapelint.refiner import Inference, NodeSet, Port, ResolvedNode, guarded_nodes
from shapelint.registry import Role, Trait

GRAPH = "graph"
"""The key of the only entry point of a model without signatures."""


@frozen
class EntryPoint:
    """One way to run a model. Its tensors are named by the signature's keys, or else as ``node:index``."""

    key: str
    inputs: Mapping[str, Port]
    outputs: Mapping[str, Port]
    targets: tuple[str, ...]
    """The nodes that are fetched, or are run for their effects."""
    nodes: NodeSet
    """The top-level nodes that a run computes. A node whose output is fed is not computed."""
    optional: frozenset[str] = frozenset()
    """The inputs that have a default."""


def entry_points(context: CheckContext) -> dict[str, EntryPoint]:
    signatures = read_signatures(context.model, context.options.signature)
    trunks = Trunks(context.inference.graph)
    found = {key: _of_signature(context, key, signature, trunks) for key, signature in signatures.items()}
    return found or {GRAPH: _of_graph(context, trunks)}


def _of_signature(context: CheckContext, key: str, signature: SignatureDef, trunks: Trunks) -> EntryPoint:
    """An input is optional only if the signature has a default for it. A placeholder's default does not count."""
    inference, defaults = context.inference, context.model.meta.signature_def[key].defaults
    inputs, outputs = (
        {entry.label: entry.port for entry in entries if inference.has_tensor(entry.port)} for entries in signature
    )
    operations = [entry.port[0] for entry in signature.outputs if entry.label not in outputs]
    targets = (*_producers(outputs.values(), inputs.values()), *filter(inference.graph.nodes.__contains__, operations))
    if not signature.outputs:
        targets = _run_for_effect(context, inputs)
    optional = frozenset(label for label in inputs if label in defaults)
    return EntryPoint(key, inputs, outputs, targets, trunks.running_nodes(targets, inputs.values()), optional)


def _run_for_effect(context: CheckContext, inputs: Mapping[str, Port]) -> tuple[str, ...]:
    """The nodes that a signature without outputs runs.

    It does not name them, so they are taken to be the calls and groups without results that depend on exactly its
    inputs.
    """
    inference, fed = context.inference, {name for name, _ in inputs.values()}
    nodes, loading = inference.graph.nodes, loading_nodes(context.model).values()
    placeholders = {name for name, node in nodes.items() if Trait.MUST_BE_FED in node.traits} | fed
    steps = [node for node in nodes.values() if not node.traits.isdisjoint([Trait.INLINED, Trait.GROUP])]
    names = [node.name for node in steps if not node.output_count and node.name not in loading]
    return tuple(name for name in names if placeholders & inference.needed_by([name]) == fed)


def _of_graph(context: CheckContext, trunks: Trunks) -> EntryPoint:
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
        targets = tuple(node.name for node in working if node.name not in left_out and not _is_bare_input(node))
        outputs = _results(context)
    needed = inference.needed_by(targets)
    placeholders = [(name, 0) for name, node in nodes.items() if name in needed and _takes_a_request(inference, node)]
    inputs = [port for port in (*placeholders, *fed) if inference.has_tensor(port)]
    optional = _by_name(port for port in inputs if Trait.INPUT in nodes[port[0]].op.traits and nodes[port[0]].sources)
    running = trunks.running_nodes(targets, inputs)
    return EntryPoint(GRAPH, _by_name(inputs), _by_name(outputs), targets, running, frozenset(optional))


def _is_bare_input(node: ResolvedNode) -> bool:
    """Whether a node is a placeholder without control inputs. If nothing uses it, it need not be fed."""
    return Trait.MUST_BE_FED in node.op.traits and not node.controls


def _takes_a_request(inference: Inference, node: ResolvedNode) -> bool:
    """Whether clients feed a node. A scalar with a default, such as the learning phase, is normally left unfed."""
    return Trait.INPUT in node.op.traits and not (
        node.sources and inference.main.tensor((node.name, 0)).shape.rank == 0
    )


def _results(context: CheckContext) -> list[Port]:
    """The tensors that nothing uses, but for housekeeping and those that cannot always be fetched."""
    inference = context.inference
    left_out = (
        housekeeping(context) | training_leftovers(context) | guarded_nodes(inference.main) | inference.graph.looped
    )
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

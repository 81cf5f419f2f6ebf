"""The parts of a model that XLA compiles, each as one program, and what is legal in them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from shapelint.checks import CheckContext, Finding
from shapelint.graph import CONTROL, split_tensor_name
from shapelint.graph.signatures import read_signatures
from shapelint.refiner import Port, ResolvedNode
from shapelint.registry import Trait
from shapelint.targets.compilation import launches
from shapelint.targets.xla.compiled import Cluster
from shapelint.targets.xla.compiler import compile_call, compile_graph
from shapelint.targets.xla.constants import check_constant_inputs, check_padded_axes
from shapelint.targets.xla.control_flow import (
    check_branch_results,
    check_loop_variables,
    check_own_shapes,
    check_padded_results,
    check_skipped_code,
)
from shapelint.targets.xla.doubts import doubtful_nodes
from shapelint.targets.xla.lists import check_boundaries, check_list_sizes
from shapelint.targets.xla.support import check_attrs, check_kernels


def illegal_nodes(clusters: Iterable[Cluster], device: str | None) -> Iterator[Finding]:
    for cluster in clusters:
        yield from check_kernels(cluster, device)
        yield from check_attrs(cluster)
        yield from check_constant_inputs(cluster)
        yield from check_padded_axes(cluster)
        yield from check_loop_variables(cluster)
        yield from check_branch_results(cluster)
        yield from check_padded_results(cluster)
        yield from check_skipped_code(cluster)
        yield from check_own_shapes(cluster)
        yield from check_list_sizes(cluster)
        yield from check_boundaries(cluster)


def unknown_nodes(clusters: Iterable[Cluster], device: str | None) -> Iterator[Finding]:
    """With no device named, a proof is for the CPU."""
    for cluster in clusters:
        yield from check_kernels(cluster._replace(nodes=[*cluster.nodes, *cluster.folded]), device or "CPU")
        yield from doubtful_nodes(cluster)


def whole_graph(context: CheckContext) -> Cluster:
    inference = context.inference
    supplied = {(name, 0) for name, node in inference.graph.nodes.items() if _is_supplied(node)}
    return compile_graph(inference, _fetches(context), inference.fed | supplied)


def launched_clusters(context: CheckContext) -> Iterator[Cluster]:
    """The functions that the graph itself has XLA compile."""
    return (compile_call(context.inference, launch) for launch in launches(context))


def _fetches(context: CheckContext) -> list[Port]:
    """What is asked for, or else what the signatures give. Saving and restoring are never compiled."""
    if context.options.outputs:
        nodes = context.inference.graph.nodes
        return [(name, CONTROL) if name in nodes else split_tensor_name(name) for name in context.options.outputs]
    if signatures := read_signatures(context.model, context.options.signature):
        return [entry.port for signature in signatures.values() for entry in signature.outputs]
    saver = context.model.meta.saver_def
    saving = context.inference.needed_by(
        split_tensor_name(name)[0] for name in (saver.save_tensor_name, saver.restore_op_name)
    )
    return [(name, CONTROL) for name in context.inference.graph.nodes if name not in saving]


def _is_supplied(node: ResolvedNode) -> bool:
    """Whether a top-level node is an input or makes a resource, so that the compiled program is given its output."""
    op = node.op
    return Trait.MUST_BE_FED in op.traits or op.name in ("VarHandleOp", "_Arg") or "HashTable" in op.name

"""Loops and branches, which XLA compiles once for all the ways that they may run."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import Finding
from shapelint.diagnostics import Code, Diagnostic, Severity, Stage, run_error
from shapelint.targets.xla.binding_times import wanted_constants
from shapelint.targets.xla.compiled import CONDITIONALS, LOOPS, Cluster, CompiledNode, ranks_differ, sizes_differ
from shapelint.targets.xla.padding import sizes_left_to_the_run
from shapelint.types import dtypes

_SKIPPED_HINT = "XLA compiles every branch and loop body, even one that does not run"


def check_loop_variables(cluster: Cluster) -> Iterator[Finding]:
    for node in cluster.nodes:
        if node.instance.node.op.name in LOOPS and node.body_results:
            yield from map(node.finding, _changing_variables(node))


def _changing_variables(loop: CompiledNode) -> Iterator[Diagnostic]:
    for port, (before, after) in enumerate(zip(loop.instance.result.inputs, loop.body_results[0])):
        if ranks_differ(before.shape, after.shape) or sizes_differ(before.shape, after.shape):
            message = (
                f"XLA needs a loop to keep its shapes, but variable {port} goes from {before.shape} to {after.shape}"
            )
            hint = "give the variable its final shape before the loop, and update a slice of it"
            yield run_error(Code.NOT_COMPILABLE, message, hint=hint)


def check_branch_results(cluster: Cluster) -> Iterator[Finding]:
    """Results that differ only in their sizes are padded to the larger."""
    for node in cluster.nodes:
        if node.instance.node.op.name in LOOPS:
            continue
        for port, (first, *others) in enumerate(zip(*node.body_results)):
            if other := next((each for each in others if ranks_differ(first.shape, each.shape)), None):
                message = f"XLA needs one rank for result {port}, but the branches give {first.shape} and {other.shape}"
                yield node.finding(run_error(Code.NOT_COMPILABLE, message, hint=_SKIPPED_HINT))


def check_padded_results(cluster: Cluster) -> Iterator[Finding]:
    """Where a result is padded already, one branch must be as large as the other on every axis."""
    conditionals = [node for node in cluster.nodes if node.instance.node.op.name in CONDITIONALS]
    padded = sizes_left_to_the_run(cluster) if conditionals else {}
    for node in conditionals:
        for port, (then, otherwise) in enumerate(zip(*node.body_results)):
            a, b = then.shape, otherwise.shape
            if a.rank and a.rank == b.rank and not a.symbols.isdisjoint(padded) and not b.symbols.isdisjoint(padded):
                orders = {x < y for x, y in zip(a, b) if isinstance(x, int) and isinstance(y, int) and x != y}
                if len(orders) == 2:
                    message = f"XLA cannot pad result {port} further, and the branches give {a} and {b}"
                    yield node.finding(run_error(Code.NOT_COMPILABLE, message, hint=_SKIPPED_HINT))


def check_skipped_code(cluster: Cluster) -> Iterator[Finding]:
    """Faults that stop the compiler, and so are errors whether or not their nodes run."""
    for node in cluster.nodes:
        for diagnostic in node.instance.result.diagnostics:
            if node.is_conditional and _stops_the_compiler(diagnostic, node):
                yield node.finding(diagnostic.with_hint(_SKIPPED_HINT))


def check_own_shapes(cluster: Cluster) -> Iterator[Finding]:
    """Faults that only XLA meets, since it has other shapes than TensorFlow, as after a list that it does not grow."""
    for node in cluster.nodes:
        instance = node.instance
        if not node.is_conditional and not instance.specialization.results[instance.node.name].diagnostics:
            faults = [each for each in instance.result.diagnostics if _stops_the_compiler(each, node)]
            yield from (node.finding(each.with_message(f"under XLA, {each.message}")) for each in faults)


def _stops_the_compiler(diagnostic: Diagnostic, node: CompiledNode) -> bool:
    """Whether a fault lies in shapes and constants alone."""
    if diagnostic.severity is not Severity.ERROR or diagnostic.stage is not Stage.RUN or diagnostic.restriction:
        return False
    result = node.instance.result
    if result.calls or any(tensor.dtype in (dtypes.VARIANT, dtypes.RESOURCE) for tensor in result.inputs):
        return False
    takes_constants = any(wanted_constants(node.instance.node.op))
    is_about_shapes = diagnostic.code in (Code.SHAPE_MISMATCH, Code.RANK_MISMATCH)
    return is_about_shapes or (diagnostic.code is Code.INVALID_ARGUMENT and takes_constants)

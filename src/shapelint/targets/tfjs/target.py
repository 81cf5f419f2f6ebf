"""What TF.js cannot execute. It looks at a node only when a run reaches it."""

from __future__ import annotations

from collections.abc import Iterator, Set

from shapelint.checks import CheckContext, Finding, Target
from shapelint.checks.loaders import Loader
from shapelint.checks.locating import group_duplicates, nodes_in_use
from shapelint.diagnostics import Code, Severity, import_error, run_error, warning
from shapelint.formats.tfjs.dialect import INITIALIZER_SCOPE, LOST_RESULT
from shapelint.graph.signatures import read_signatures
from shapelint.refiner import NodeInstance, ResolvedNode
from shapelint.registry import Trait, catalogue
from shapelint.rules import Constraint
from shapelint.targets.constraints import constrained, running_nodes
from shapelint.targets.tfjs.narrowing import has_other_elements, narrowing_constraints
from shapelint.targets.tfjs.nodes import departure_at, doubt_at, reached_nodes
from shapelint.targets.tfjs.recording import recording

_NARROWED = warning(Code.DIFFERENT_RESULT, "TF.js computes the node in 32 bits")
_LOST_RESULT = warning(
    Code.FUNCTION_MISMATCH,
    "the converter renamed the constant but not the result that returns it, so a run that takes this branch throws",
    hint="compute the branch's result from its inputs",
)


def _check_named_runtime(context: CheckContext) -> Iterator[Finding]:
    if runtime := context.options.runtime:
        message = f"the model is in the format of TF.js, which the runtime '{runtime}' does not load"
        yield Finding(import_error(Code.NOT_SERVABLE, message, hint="check the SavedModel that it was converted from"))


class TensorFlowJs(Target):
    """TF.js as a target. It takes only the names from a signature, and does not need it to list every placeholder."""

    name = "tfjs"
    loader = Loader(is_tensorflows=False, binds_signatures=False, is_python=False)
    checks = (_check_named_runtime,)

    def illegal_nodes(self, context: CheckContext) -> Iterator[Finding]:
        return group_duplicates(_faults(context))

    def unknown_nodes(self, context: CheckContext) -> Iterator[Finding]:
        """The unproved nodes. Illegal nodes are listed here too, since `illegal_nodes` gives only one of each kind."""
        yield from _faults(context)
        for reached in reached_nodes(context, _needed(context)):
            if reason := doubt_at(reached):
                yield reached.finding(warning(Code.NO_KERNEL, reason))

    def diverging_nodes(self, context: CheckContext) -> Iterator[Finding]:
        yield from (found for found in _faults(context) if found.diagnostic.code is Code.DIFFERENT_RESULT)
        yield from (Finding.at(each, _NARROWED) for each in running_nodes(context) if has_other_elements(each))

    def constraints(self, context: CheckContext) -> Iterator[tuple[NodeInstance, Constraint]]:
        return constrained(context, narrowing_constraints)


TARGET = TensorFlowJs()


def _faults(context: CheckContext) -> Iterator[Finding]:
    """A fault on a branch is only a warning."""
    needed = _needed(context)
    used, reached = list(nodes_in_use(context, needed)), list(reached_nodes(context, needed))
    unconditional = nodes_in_use(context, needed, lambda node: Trait.CONDITIONAL in node.op.traits)
    always = {node.definition for _, node in unconditional}
    always -= {each.node.definition for each in reached if each.is_guarded}
    departures = (each.finding(diagnostic) for each in reached if (diagnostic := departure_at(each)))
    for found in (*_lacking_ops(used), *_lacking_weights(context, used), *_lost_results(used), *departures):
        yield found if found.node in always else _as_warning(found)


def _as_warning(found: Finding) -> Finding:
    return found._replace(diagnostic=found.diagnostic.with_severity(Severity.WARNING))


def _needed(context: CheckContext) -> Set[str] | None:
    """What the outputs need, and what fills the tables when the model is loaded."""
    outputs = [entry.port[0] for each in read_signatures(context.model).values() for entry in each.outputs]
    if context.needed is not None or not outputs:
        return context.needed
    initializers = [name for name in context.inference.graph.nodes if name.startswith(INITIALIZER_SCOPE)]
    return context.inference.needed_by([*outputs, *initializers])


def _lacking_ops(used: list[tuple[str | None, ResolvedNode]]) -> Iterator[Finding]:
    hint = "compute it with other ops, or give TF.js an implementation with tf.registerOp"
    for function, node in used:
        if node.op.name in catalogue.lines() and node.op.name not in recording().ops:
            diagnostic = run_error(Code.NO_KERNEL, f"TF.js has no op '{node.op.name}'", hint=hint)
            yield Finding(diagnostic, node.definition, function)


def _lost_results(used: list[tuple[str | None, ResolvedNode]]) -> Iterator[Finding]:
    return (Finding(_LOST_RESULT, node.definition, name) for name, node in used if LOST_RESULT in node.op.stated)


def _lacking_weights(context: CheckContext, used: list[tuple[str | None, ResolvedNode]]) -> Iterator[Finding]:
    """TF.js takes a constant from the manifest even if the node has a value of its own."""
    listed = context.model.weight_names
    ordering = {(function, name) for function, node in used for name in node.controls}
    read = {(function, name) for function, node in used for name, _ in node.sources}
    if listed is None:
        diagnostic = warning(Code.MISSING_FILE, "the model has no weights manifest, so its constants have no values")
    else:
        diagnostic = run_error(Code.DAMAGED_FILE, "the weights manifest does not list the constant")
    for function, node in used:
        is_read = (function, node.name) in read or (function, node.name) not in ordering
        if node.op.name == "Const" and is_read and node.name.removeprefix(INITIALIZER_SCOPE) not in (listed or ()):
            yield Finding(diagnostic, node.definition, function)

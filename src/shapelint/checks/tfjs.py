"""What TF.js cannot execute. It looks at a node only when a run reaches it."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.checks.locating import group_duplicates, nodes_in_use
from shapelint.diagnostics import Code, Severity, note, run_error, warning
from shapelint.formats.tfjs.dialect import INITIALIZER_SCOPE, LOST_RESULT
from shapelint.graph.signatures import read_signatures
from shapelint.refiner import ResolvedNode
from shapelint.registry import catalogue

_CONDITIONALS = ("If", "StatelessIf")
_LOST_RESULT = note(
    Code.FUNCTION_MISMATCH,
    "the converter renamed the constant but not the result that returns it, so a run that takes this branch lacks it",
    hint="compute the branch's result from its inputs",
)


def check_tfjs(context: CheckContext) -> Iterator[Finding]:
    needed = _needed(context)
    unconditional = nodes_in_use(context, needed, lambda node: node.op.name in _CONDITIONALS)
    always = {node.definition for _, node in unconditional}
    used = list(nodes_in_use(context, needed))
    findings = [*_lacking_ops(used), *_lacking_weights(context, used)]
    yield from group_duplicates(found if found.node in always else _as_warning(found) for found in findings)
    yield from (Finding(_LOST_RESULT, node.definition, name) for name, node in used if LOST_RESULT in node.op.stated)


def _as_warning(found: Finding) -> Finding:
    return found._replace(diagnostic=found.diagnostic.with_severity(Severity.WARNING))


def _needed(context: CheckContext) -> set[str] | None:
    """What the outputs need, and what fills the tables when the model is loaded."""
    outputs = [entry.port[0] for each in read_signatures(context.model).values() for entry in each.outputs]
    if context.needed is not None or not outputs:
        return context.needed
    initializers = [name for name in context.inference.graph.nodes if name.startswith(INITIALIZER_SCOPE)]
    return context.inference.needed_by([*outputs, *initializers])


def _lacking_ops(used: list[tuple[str | None, ResolvedNode]]) -> Iterator[Finding]:
    known = set(catalogue.read_lines("tfjs_ops.tsv"))
    hint = "compute it with other ops, or give TF.js an implementation with tf.registerOp"
    for function, node in used:
        if node.op.name in catalogue.lines() and node.op.name not in known:
            diagnostic = run_error(Code.NO_KERNEL, f"TF.js has no op '{node.op.name}'", hint=hint)
            yield Finding(diagnostic, node.definition, function)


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

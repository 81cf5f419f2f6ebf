"""What the analysis could not look into. Without this, "no problems" would claim more than was checked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from shapelint.checks.checkpoint import has_old_checkpoint
from shapelint.checks.finding import CheckContext
from shapelint.checks.locating import nodes_in_use
from shapelint.diagnostics import Code, format_list, pluralize
from shapelint.refiner import Reach
from shapelint.rules import BoundOp


def gaps_of(context: CheckContext) -> tuple[str, ...]:
    """A noun phrase for each kind of node that is not understood, and for each limit that was reached."""
    ops, target = context.inference.program.bound_ops, context.target
    reasons = {op: reason for op in ops if (reason := why_opaque(op) or target.passes_over(op))}
    nodes = nodes_in_use(context, context.needed) if reasons else ()
    counts = Counter((node.op.name, reasons[node.op]) for _, node in nodes if node.op in reasons)
    opaque = [f"{pluralize(count, f'{op} node')} ({reason})" for (op, reason), count in counts.items()]
    limits = (f"what lies past a limit ({limit})" for limit in context.inference.limits_reached)
    return (*opaque, *_parts_of_modules(context), *limits, *_parts_not_read(context))


def why_opaque(op: BoundOp) -> str | None:
    if op.definition is None:
        return "the op has no shape function"
    if op.is_opaque:
        return "the graph does not tell what this op gives"
    return None


def _parts_not_read(context: CheckContext) -> Iterator[str]:
    if untraced := context.model.untraced:
        yield f"{format_list(untraced)} (a tf.function needs an input_signature to be traced)"
    if has_old_checkpoint(context):
        yield "the checkpoint (it is in the format of 2016, which has no index)"


def _parts_of_modules(context: CheckContext) -> Iterator[str]:
    instances = (each for each in context.inference.instances if each.reach is not Reach.NEVER and context.needs(each))
    diagnostics = (diagnostic for instance in instances for diagnostic in instance.result.diagnostics)
    return iter(dict.fromkeys(each.subject for each in diagnostics if each.code is Code.OPAQUE_MODULE))

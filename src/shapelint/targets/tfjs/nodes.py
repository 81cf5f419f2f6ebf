"""The nodes that a run in TF.js reaches, checked against the recording."""

from __future__ import annotations

from collections.abc import Iterator, Set
from typing import NamedTuple

from shapelint.checks import CheckContext, Finding
from shapelint.diagnostics import Code, Diagnostic, run_error, warning
from shapelint.graph.signatures import read_signatures
from shapelint.passes import Execution
from shapelint.refiner import NodeResult, Port, ResolvedNode, guarded_nodes
from shapelint.targets.nodes import is_well_formed
from shapelint.targets.tfjs.departures import Departure, departures_of
from shapelint.targets.tfjs.features import NodeView, features_of
from shapelint.targets.tfjs.recording import OpFacts, TrialTally, recording

_COMPUTE_NOTHING = frozenset(["Const", "NoOp", "Placeholder"])


class ReachedNode(NamedTuple):
    function: str | None
    node: ResolvedNode
    view: NodeView | None
    """``None`` if the node does not fit its op's signature."""
    is_guarded: bool
    """It is on a branch of a dataflow conditional."""

    def finding(self, diagnostic: Diagnostic) -> Finding:
        return Finding(diagnostic, self.node.definition, self.function)


def reached_nodes(context: CheckContext, needed: Set[str] | None) -> Iterator[ReachedNode]:
    """A node of a function comes once for each way in which the function was inferred."""
    execution = Execution(context.inference, needed)
    outputs = [entry.port for each in read_signatures(context.model).values() for entry in each.outputs]
    for activation in execution.activations():
        graph, nodes = activation.specialization.graph, list(execution.nodes(activation))
        results = graph.returns if graph.function else (*execution.fetched, *outputs)
        read = {*results, *(port for node, _ in nodes for port in node.sources)}
        guarded = guarded_nodes(activation.specialization)
        for node, result in nodes:
            yield ReachedNode(graph.function_name, node, _view(node, result, read), node.name in guarded)


def _view(node: ResolvedNode, result: NodeResult, read: set[Port]) -> NodeView | None:
    op = node.op
    if not (op.op_def and op.inputs and is_well_formed(node, result)):
        return None
    inputs = {name: result.inputs[start:stop] for name, (start, stop) in op.inputs.spans.items()}
    # A node that nothing reads is there to be fetched.
    ports = range(len(result.outputs))
    used = [port for port in ports if (node.name, port) in read] or ports
    return NodeView(op.op_def, op.attrs, op.stated, inputs, result.outputs, reads_later_outputs=any(used))


def departure_at(reached: ReachedNode) -> Diagnostic | None:
    """What TF.js was seen to get wrong in such a node. An exception takes precedence over a wrong result."""
    facts = recording().ops.get(reached.node.op.name)
    if facts is None or not facts.departures or reached.view is None:
        return None
    seen = [
        (departure, facts.departures[departure.name])
        for departure, is_certain in departures_of(reached.view)
        if is_certain and departure.name in facts.departures
    ]
    for departure, tally in sorted(seen, key=lambda each: not each[1].always_throws):
        if tally.seldom_agrees:
            return _describe(reached.node.op.name, departure, tally)
    return None


def _describe(op: str, departure: Departure, tally: TrialTally) -> Diagnostic:
    kind = f"{op} {departure.name}"
    if tally.always_throws:
        return run_error(Code.NO_KERNEL, f"TF.js throws on {kind}", hint=departure.hint)
    if tally.threw:
        message = f"on {kind}, TF.js throws or gives another result than TensorFlow"
    else:
        message = f"on {kind}, TF.js silently gives another result than TensorFlow"
    return warning(Code.DIFFERENT_RESULT, message, hint=departure.hint)


def doubt_at(reached: ReachedNode) -> str | None:
    """Why the recording does not show that TF.js runs a node correctly; ``None`` if it does."""
    op, (version, ops) = reached.node.op.name, recording()
    if op in _COMPUTE_NOTHING:
        return None
    if op not in ops:
        return f"TF.js {version} has no op '{op}', unless the page registers one"
    if reached.view is None or not ops[op].agrees:
        return f"TF.js {version} was not seen to agree with TensorFlow on {op}"
    reason = _reason(reached.view, ops[op])
    return reason and f"TF.js {version} {reason}"


def _reason(view: NodeView, facts: OpFacts) -> str | None:
    op, features = view.op.name, features_of(view)
    for departure, is_certain in departures_of(view):
        if not facts.clears(departure.name):
            reason = f"does not always agree with TensorFlow on {op} {departure.name}"
            return reason if is_certain else f"{reason}, which this one may be"
    if unseen := facts.unseen(features):
        return f"was not seen to agree with TensorFlow on {op} with {unseen[0]}"
    if (doubt := facts.doubt_about(features)) is not None:
        kind = f"{op} with {' and '.join(sorted(doubt))}" if doubt else op
        reason = f"does not always agree with TensorFlow on {kind}"
        return reason if doubt <= features.certain else f"{reason}, which this one may have"
    return None

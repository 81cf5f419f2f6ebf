"""Outputs that no run computes."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import Code, run_error


def check_dead_outputs(context: CheckContext) -> Iterator[Finding]:
    inference = context.inference
    if not inference.graph.has_switches:
        return
    for name, port in dict.fromkeys(inference.settings.fetches):
        if name not in inference.graph.nodes or (context.needed is not None and name not in context.needed):
            continue
        outputs = inference.main.results[name].outputs
        is_named_by_node = name in context.options.outputs  # which runs it, whichever of its outputs is alive
        if 0 <= port < len(outputs) and outputs[port].dead and (not is_named_by_node or len(outputs) == 1):
            message = f"output '{name}:{port}' never has a value: it comes from a branch that is not taken"
            hint = "a tensor that is made inside a cond can be used outside only as one of the cond's results"
            yield Finding(run_error(Code.DEAD_OUTPUT, message, hint=hint), inference.graph.nodes[name].definition)

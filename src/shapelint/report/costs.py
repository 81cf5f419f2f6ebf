"""The cost of a signature, worked out from the walk that its contract rests on, and the limit on memory."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks import CheckContext, Finding
from shapelint.contracts import GRAPH, Derivation
from shapelint.cost import Cost, Workload
from shapelint.diagnostics import Code, run_error
from shapelint.diagnostics.units import in_bytes, spell_sizes
from shapelint.types import Expr
from shapelint.types.parsing import parse_condition
from shapelint.types.region import FittingSizes


def cost_of(proof: Derivation, max_memory: int | None) -> Cost:
    contract, entry = proof.contract, proof.entry
    shapes = [each.shape for each in contract.inputs.values() if each.shape.rank]
    names = [str(name) for shape in shapes for dim in shape if isinstance(dim, Expr) for name in sorted(dim.symbols)]
    leading = {str(shape[0]) for shape in shapes}.intersection(names)
    batch = "batch" if "batch" in names else leading.pop() if len(leading) == 1 else None
    run = Workload(proof.inference, proof.nodes, entry.inputs.values(), entry.outputs.values(), names)
    return Cost(entry.key, run, FittingSizes(names, map(parse_condition, contract.conditions)), batch, max_memory)


def check_memory(context: CheckContext, cost: Cost, limit: int) -> Iterator[Finding]:
    """Where sizes are left open, it is an error only if the smallest request is too large."""
    peak, place, sizes = cost.least_peak
    if peak <= limit:
        return
    subject = "a run" if cost.signature == GRAPH else f"a run of '{cost.signature}'"
    amount = f"{in_bytes(peak)} or more" if cost.peak_bytes is None else f"about {in_bytes(peak)}"
    given = f" even at {spell_sizes(sizes)}" if sizes else ""
    message = f"{subject} takes {amount}{given}, and the limit is {in_bytes(limit)}"
    hint = "`shapelint cost` shows the estimate, and with a name for the batch size, the largest that fits"
    error = run_error(Code.MEMORY_LIMIT, message, hint=hint)
    if place is None:
        yield Finding(error)
    else:
        graph = next(each for each in context.inference.graphs() if each.function_name == place.function)
        yield Finding(error, graph.nodes[place.node].definition, place.function)

"""Running the passes and the rewrites, and holding the result against the source."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from shapelint import Body, Report, Severity, ShapelintError, ShapeRefiner, diff
from shapelint.definitions import Trait
from shapelint.simplify.calls import CallGraph
from shapelint.simplify.rewrites import BRANCHES, Planner

INLINED = "calls inlined"
FROZEN = "variables frozen"
_MAX_ROUNDS = 12
"""Each round lays bare one more level of nested calls and branches."""


class BrokenContractError(ShapelintError):
    """The result would not serve all the clients of the source."""


class Size(NamedTuple):
    nodes: int
    """At top level and in all functions."""
    functions: int
    bytes: int
    """Of the graph in the binary format, without the checkpoint."""


class Summary(NamedTuple):
    before: Size
    after: Size
    rewrites: Counter[str]
    """How many there were of each kind."""


def simplify(
    refiner: ShapeRefiner,
    *,
    inputs: Mapping[str, Iterable[object] | None] | None = None,
    outputs: Collection[str] = (),
    freeze: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    trust_constants: bool = False,
) -> Summary:
    """Rewrite a model so that it does less, and gives the same results for every request that succeeded before.

    Args:
        refiner: The model. It is edited in place, and is not to be saved if this raises.
        inputs: New shapes for some inputs, as for `ShapeRefiner.resize_inputs`.
        outputs: The top-level nodes that clients fetch, beside those of the signatures. Without either, they are the
            nodes that nothing reads.
        freeze: Whether to turn the variables that nothing writes into constants.
        checkpoint: Their values, for a graph that has none beside it.
        trust_constants: Whether to change a size although a constant may stand for it.

    Raises:
        UsageError: A pass refuses the model or an argument.
        BrokenContractError: Something breaks that was not asked for.
    """
    before = _size(refiner)
    if inputs:
        refiner.resize_inputs(inputs, trust_constants=trust_constants)
    if outputs:
        refiner.prune(outputs)
    source = refiner.report()
    fetched = _nodes_of(refiner, outputs)
    kept = [*fetched, *_implied_interface(refiner)]
    refiner.prune(kept)
    counts = _rewrite(refiner, kept)
    # Freezing comes second, since inlining would copy the weights, and a dead branch may be a variable's only writer.
    if freeze:
        counts[FROZEN] = len(refiner.freeze(checkpoint))
        if lost := [name for name in fetched if name not in refiner]:
            raise BrokenContractError(f"the simplified model would break its clients: freezing removes '{lost[0]}'")
        counts += _rewrite(refiner, [name for name in kept if name in refiner])  # their initializers are gone
    refiner.synchronize()
    _require_same_contract(source, refiner.report())
    return Summary(before, _size(refiner), +counts)


def _size(refiner: ShapeRefiner) -> Size:
    bodies: list[Body] = [refiner, *map(refiner.function, refiner.functions)]
    return Size(sum(len(list(body)) for body in bodies), len(refiner.functions), refiner.byte_size)


def _nodes_of(refiner: ShapeRefiner, outputs: Collection[str]) -> list[str]:
    """The top-level nodes that ``outputs`` names. An output of a signature needs no node of its own here."""
    names = (name if name in refiner else name.rpartition(":")[0] for name in outputs)
    return [name for name in names if name in refiner]


def _implied_interface(refiner: ShapeRefiner) -> list[str]:
    """The top-level nodes that clients may feed or fetch, in a model whose metadata names none."""
    if refiner.signatures or refiner.exported_functions:
        return []
    inputs = [name for name in refiner if Trait.INPUT in refiner.traits(name)]
    ends = [name for name in refiner if not refiner.consumers(name)]
    return [*inputs, *(name for name in ends if not any(each.dead for each in refiner.outputs(name).values()))]


def _rewrite(refiner: ShapeRefiner, kept: list[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for _ in range(_MAX_ROUNDS):
        done = _round(refiner, set(kept))
        counts += done
        refiner.prune(kept)
        if not done[INLINED] and not done[BRANCHES]:
            break
    return counts


def _round(refiner: ShapeRefiner, kept: set[str]) -> Counter[str]:
    """Decide everything before changing anything, so that the model is inferred once."""
    calls = CallGraph(refiner)
    bodies = calls.callees_first()
    plans = [list(Planner(body, set() if name else kept).rewrites()) for name, body in bodies]
    inlined = [list(calls.worth_inlining(name)) for name, _ in bodies]
    counts: Counter[str] = Counter()
    for (_, body), plan, names in zip(bodies, plans, inlined):
        counts.update(rewrite.kind for rewrite in plan if rewrite.apply())
        if possible := [name for name in names if body.inlining_obstacle(name) is None]:
            body.inline(*possible)
            counts[INLINED] += len(possible)
    return counts


def _require_same_contract(source: Report, result: Report) -> None:
    problems = [change.message for change in diff(source, result).changes if change.breaking]
    known = {each.code for each in source.diagnostics if each.severity is Severity.ERROR}
    errors = (each for each in result.diagnostics if each.severity is Severity.ERROR and each.code not in known)
    if problems := [*problems, *(each.message for each in errors)]:
        raise BrokenContractError(f"the simplified model would break its clients: {problems[0]}")

"""What the target says of the nodes that a proof is about.

A target may have to go through the whole model to say it, so the proofs of several signatures are judged together.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from shapelint.checks import CheckContext
from shapelint.contracts.contract import Unproved
from shapelint.contracts.entry_points import GRAPH, EntryPoint
from shapelint.contracts.obstacles import Obstacles
from shapelint.contracts.overlays import overlays_of
from shapelint.graph import Node
from shapelint.refiner import Inference, Port


def unvouched(context: CheckContext, entry: EntryPoint, proof: Inference) -> list[Unproved]:
    """The nodes of a run that the target finds illegal or does not know, with the types of its ``proof``."""
    key = None if entry.key == GRAPH else entry.key
    return _judged(context._replace(inference=proof, needed=entry.nodes, proved_signature=key)).met_by(entry)


def unvouched_together(
    context: CheckContext, entries: Sequence[EntryPoint], proofs: Sequence[Inference]
) -> Iterator[list[Unproved]]:
    """`unvouched` for each entry point. The proofs must have one table of symbols."""
    waiting = iter(zip(entries, proofs))
    for overlay in overlays_of(proofs):
        members = list(islice(waiting, len(overlay.proofs)))
        obstacles = None
        if len(members) > 1:
            joint = overlay.as_inference()
            obstacles = _judged(context._replace(inference=joint, needed=joint.focus))
        for entry, proof in members:
            yield (
                obstacles.met_by(entry) if obstacles and obstacles.are_all_placed else unvouched(context, entry, proof)
            )


def _judged(context: CheckContext) -> Obstacles:
    target = context.target
    return Obstacles([*target.illegal_nodes(context), *target.unknown_nodes(context)], context.inference)


def diverging(run: CheckContext, proving: Inference, outputs: Mapping[str, Port]) -> list[str]:
    """The ``outputs`` that the target may compute otherwise than TensorFlow. A node in a function may affect any."""
    findings = list(run.target.diverging_nodes(run._replace(inference=proving)))
    if any(each.function for each in findings):
        return list(outputs)
    names = {each.node.name for each in findings if isinstance(each.node, Node)}
    return [label for label, (node, _) in outputs.items() if names and not names.isdisjoint(proving.needed_by([node]))]

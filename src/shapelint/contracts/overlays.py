"""Laying the proofs of several signatures over one another, to make one walk in which all their nodes run."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable
from typing import NamedTuple

from attrs import evolve

from shapelint.refiner import Inference, NodeResult, NodeSet, Specialization
from shapelint.types import TensorType
from shapelint.types.facts import Facts
from shapelint.types.fed import Fed


class _View(NamedTuple):
    """What a proof makes of a top-level node."""

    result: NodeResult
    runs: bool
    fed_ports: frozenset[int]


class Overlay:
    """Proofs that agree on each node which two of them run or feed."""

    def __init__(self, first: Inference) -> None:
        self.proofs = [first]
        self._views: dict[str, _View] = {}
        self._trunks: set[int] = set()
        """The identities of the inherited sets whose nodes are among the views. The proofs keep them alive."""

    def add(self, proof: Inference) -> bool:
        """Returns False, and adds nothing, if ``proof`` does not agree with the others."""
        first = self.proofs[0]
        if first.graph.looped or proof.trusts_records != first.trusts_records:  # a loop has more than one result
            return False
        if not self._views:
            self._note(first, self._new_views(first))
        views = self._new_views(proof)
        if not all(_agree(view, self._views.get(name, view)) for name, view in views.items()):
            return False
        self._note(proof, views)
        self.proofs.append(proof)
        return True

    def _new_views(self, proof: Inference) -> dict[str, _View]:
        running, lineage = proof.focus, proof.lineage
        assert running is not None
        fed: dict[str, set[int]] = {}
        for name, port in proof.fed:
            fed.setdefault(name, set()).add(port)
        unseen = lineage.revised if lineage and id(lineage.inherited) in self._trunks else running
        return {
            name: _View(proof.main.results[name], name in running, frozenset(fed.get(name, ())))
            for name in (*unseen, *fed)
        }

    def _note(self, proof: Inference, views: dict[str, _View]) -> None:
        self._views |= views
        if proof.lineage:
            self._trunks.add(id(proof.lineage.inherited))

    def as_inference(self) -> Inference:
        """A run of all the proofs' nodes at once. As in a proof, the other nodes have the general walk's results."""
        first, proofs = self.proofs[0], self.proofs
        goal = first.settings.goal
        assert goal is not None
        running = NodeSet(head=(name for name, view in self._views.items() if view.runs))
        feeds = {(feed.node, feed.port): feed for proof in proofs for feed in proof.feeds}
        fetches = {id(proof.settings.fetches): proof.settings.fetches for proof in proofs}  # mostly one for all
        own = {name: view.result for name, view in self._views.items()}
        main = Specialization(first.graph, ChainMap(own, goal.general.main.results), feeds.keys())
        callees = tuple(callee for proof in proofs for callee in proof.callees)
        results = (result for body in (main, *callees) for result in body.results.values())
        settings = first.settings._replace(
            feeds=tuple(feeds.values()),
            fetches=tuple(dict.fromkeys(port for ports in fetches.values() for port in ports)),
            goal=goal._replace(nodes=running, assumed=(), assumptions=Facts()),
        )
        return evolve(
            first,
            settings=settings,
            main=main,
            callees=callees,
            extents={name: extent for proof in proofs for name, extent in proof.extents.items()},
            limits_reached=tuple(dict.fromkeys(limit for proof in proofs for limit in proof.limits_reached)),
            distinct_types={tensor for result in results for tensor in result.outputs},
            lineage=None,
            focus=running,
        )


def overlays_of(proofs: Iterable[Inference]) -> list[Overlay]:
    """The proofs in order, in runs that agree."""
    overlays: list[Overlay] = []
    for proof in proofs:
        if not (overlays and overlays[-1].add(proof)):
            overlays.append(Overlay(proof))
    return overlays


def _agree(a: _View, b: _View) -> bool:
    return a == b or a._replace(result=_comparable(a.result)) == b._replace(result=_comparable(b.result))


def _comparable(result: NodeResult) -> NodeResult:
    return result._replace(inputs=tuple(map(_resolved, result.inputs)), outputs=tuple(map(_resolved, result.outputs)))


def _resolved(tensor: TensorType) -> TensorType:
    """A fed range belongs to one walk, so it is compared by what it says."""
    return tensor._replace(range=tensor.range.resolved()) if isinstance(tensor.range, Fed) else tensor

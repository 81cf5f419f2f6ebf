"""Which nodes the pass must go through to tell whether a graph makes any bad value. In most graphs there are none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter

from shapelint.checks.lints.finite.huge import is_huge
from shapelint.checks.lints.finite.local_bounds import LocalBounds, deciding_inputs
from shapelint.checks.lints.finite.transfer import rule_of
from shapelint.refiner import (
    ARGUMENTS,
    Frame,
    Inference,
    NodeInstance,
    Port,
    Reach,
    ResolvedGraph,
    ResolvedNode,
    Specialization,
)
from shapelint.registry import Calls, Trait
from shapelint.rules.binding import DISCRETE

_WHOLE, _ALONE = -1, -2
"""In place of an output's index: a node with all that it depends on, or with only what decides whether it runs."""
_Tensor = tuple[Specialization, Port]
_Place = tuple[Specialization, ResolvedNode]


class Screen:
    def __init__(self, inference: Inference) -> None:
        self._callers: dict[Specialization, list[_Place]] = {inference.main: []}
        for instance in inference.instances:
            for call in instance.result.calls if instance.specialization in self._callers else ():
                if call.reach is not Reach.NEVER and call.callee.results:
                    self._callers.setdefault(call.callee, []).append((instance.specialization, instance.node))
        rules = ((op, op.definition and op.definition.floats) for op in inference.program.bound_ops)
        self._restricted = {op for op, rule in rules if rule and rule.may_fault}

    def needed(self, huge: float | None) -> dict[ResolvedGraph, set[str]]:
        """The nodes that may leave their domains or work on a number beyond ``huge``, and all that they depend on."""
        needed: defaultdict[ResolvedGraph, set[str]] = defaultdict(set)
        pending = list(self._suspects())
        if huge is not None:
            pending += [(body, (node.name, _WHOLE)) for body, node in self._readers_of_huge_numbers(huge)]
        seen: set[_Tensor] = set()
        entered: set[Specialization] = set()
        while pending:
            body, port = item = pending.pop()
            if item not in seen:
                seen.add(item)
                if body not in entered:
                    entered.add(body)
                    pending += [(caller, (call.name, _ALONE)) for caller, call in self._callers.get(body, ())]
                needed[body.graph].add(port[0])
                pending += self._passed(body, port[1]) if port[0] == ARGUMENTS else _sources(body, port)
        return needed

    def _suspects(self) -> Iterator[_Tensor]:
        for body in self._callers:
            bounds = LocalBounds(body)
            for node in body.graph.nodes_with(self._restricted):
                if (rule := rule_of(node)) and (operands := bounds.unsafe_operands(node, rule)):
                    if rule.divisor is not None and operands[rule.divisor].least <= 0:
                        yield from [(body, (node.name, _ALONE)), (body, node.sources[rule.divisor])]
                    else:
                        yield body, (node.name, _WHOLE)

    def _passed(self, body: Specialization, argument: int) -> Iterator[_Tensor]:
        """What callers pass for an argument. A loop's variable has no witnesses, unless the loop leaves it alone."""
        for caller, call in self._callers.get(body, ()):
            operand = call.traits.operand_of(argument)
            if operand is None or operand >= len(call.sources):
                continue
            if Trait.LOOP not in call.traits:
                yield caller, call.sources[operand]
                continue
            for result in body.graph.returns[argument : argument + 1]:
                if Frame(body).value(result).port == (ARGUMENTS, argument):
                    yield from [(caller, call.sources[operand]), (body, result)]

    def _readers_of_huge_numbers(self, huge: float) -> Iterator[_Place]:
        """All that a huge number goes into, up to a layer with weights. A call is taken whole."""
        holders = {body: _holders_of_huge_numbers(body, huge) for body in self._callers}
        holding = [body for body in self._callers if holders[body]]
        calls = set()
        for body in holding:
            for caller, call in self._callers[body]:
                calls.add(call)
                holding += [] if caller in holding else [caller]
        for body in holding:
            reached = holders[body]
            for node in body.graph.in_order():
                if node in calls or (_reads(node.sources, reached) and _reads(deciding_inputs(body, node), reached)):
                    reached.add(node.name)
                    yield body, node


def _sources(body: Specialization, port: Port) -> list[_Tensor]:
    name, index = port
    if (node := body.graph.nodes.get(name)) is None:
        return []
    if (first := node.traits.first_operand) is None:
        return [] if index == _ALONE else [(body, source) for source in deciding_inputs(body, node)]
    found = [(body, source) for source in node.sources[:first]]
    if index != _ALONE and Trait.LOOP not in node.traits:
        for callee in (call.callee for call in body.results[name].calls if call.callee.results):
            returns = callee.graph.returns
            found += [(callee, each) for each in (returns if index == _WHOLE else returns[index : index + 1])]
    return found


def may_escape(instance: NodeInstance, fetched: Iterable[str]) -> bool:
    """False if all that a node gives goes into comparisons and integers, as the logarithm of a draw often does."""
    body, spoilt, read = instance.specialization, {instance.node.name}, set()
    for node in body.graph.in_order():
        if sources := spoilt.intersection(name for name, _ in node.sources):
            read |= sources
            dtypes = [each.dtype for each in body.results[node.name].outputs]
            if node.op.role or node.traits.get(Calls) or not dtypes:
                return True
            if not DISCRETE.issuperset(dtypes):
                spoilt.add(node.name)
    results = [name for name, _ in body.graph.returns] if body.graph.function else fetched
    return spoilt != read or not spoilt.isdisjoint(results)


def _holders_of_huge_numbers(body: Specialization, huge: float) -> set[str]:
    distinct = {id(result): result for result in body.results.values()}
    holding = {key for key, result in distinct.items() for each in result.outputs if each.value and is_huge(each, huge)}
    return {name for name, result in body.results.items() if id(result) in holding} if holding else set()


def _reads(ports: Iterable[Port], nodes: set[str]) -> bool:
    return not nodes.isdisjoint(map(itemgetter(0), ports))

"""The input sizes that a graph accepts, and the faults that show only when its nodes' demands are taken together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import lcm
from typing import NamedTuple

from attrs import frozen

from shapelint.checks.finding import Finding, Subject
from shapelint.checks.inferred import is_needed
from shapelint.diagnostics import Code, Fault, Severity
from shapelint.refiner import Reach, Site
from shapelint.refiner.schedule import in_order
from shapelint.types import Condition, Dim, Truth, is_made_up, simpler, symbol
from shapelint.types.conditions import Advice, Comparison, Junction
from shapelint.types.size_set import MAX_PERIOD, SizeSet, solve

_MAX_COMBINATIONS = 200
"""How many distinct sets of demands are tried, in search of one that contradicts itself."""
_USUAL_SIZES = (960, 1920, 64, 32, 2, 1)


@frozen
class Requirement:
    """Something that must be true of the input sizes for a node to succeed."""

    condition: str
    """A Python expression over the names of sizes."""
    node: str
    function: str | None
    conditional: bool
    """The node may be skipped: it is on a branch, or in a loop that may not run. Or this is advisory."""
    advisory: bool
    """Only some kernels insist on it. The others give an empty result, as from a window larger than its input."""


class Demand(NamedTuple):
    condition: Condition
    site: Site
    is_advice: bool = False

    @property
    def is_certain(self) -> bool:
        return self.site.reach is Reach.ALWAYS and not self.is_advice

    def stated(self, condition: object) -> Requirement:
        node, function = self.site.step.name, self.site.activation.plan.function_name
        return Requirement(str(condition), node, function, not self.is_certain, self.is_advice)


class Conjunction:
    """Demands that hold together. Equal sizes go by one name, and each size's own demands become one set."""

    def __init__(self, demands: Sequence[Demand]) -> None:
        self._aliases: dict[str, Dim] = {}
        self.sets: dict[str, SizeSet] = {}
        self.sources: dict[str, list[tuple[Demand, SizeSet]]] = {}
        """For each size, the demands that narrowed its set, with what each left."""
        self.equalities: list[Demand] = []
        self.others: list[Demand] = []
        self.contradiction: Demand | None = None
        rest = [demand for demand in demands if not self._take_equality(demand)]
        self.others = [demand for demand in rest if not self._take_single(demand)]
        self._progressions = {name: sizes.progression() for name, sizes in self.sets.items()}
        for demand in self.others:
            if self.decide(demand.condition) is False:
                self.contradiction = self.contradiction or demand

    def _renamed(self, condition: Condition) -> Truth:
        """``condition`` with one name for each class of equal sizes."""
        return condition.substitute({name: self._leader(name) for name in condition.symbols if name in self._aliases})

    def _leader(self, name: str) -> Dim:
        path = [name]
        while (following := str(self._aliases[path[-1]])) in self._aliases:
            path.append(following)
        self._aliases.update(dict.fromkeys(path, self._aliases[path[-1]]))
        return self._aliases[name]

    def _take_equality(self, demand: Demand) -> bool:
        condition = self._renamed(demand.condition)
        if not (isinstance(condition, Comparison) and condition.relation == "==" and len(condition.symbols) == 2):
            return condition is True
        a, b = map(symbol, sorted(condition.symbols))
        if condition.difference not in (a - b, b - a):
            return False
        kept = simpler(a, b)
        self._aliases[str(b if kept is a else a)] = kept
        self.equalities.append(demand)
        return True

    def _take_single(self, demand: Demand) -> bool:
        condition = self._renamed(demand.condition)
        if isinstance(condition, bool) or len(condition.symbols) != 1:
            return condition is True
        (name,) = condition.symbols
        before, wanted = self.sets.get(name, SizeSet()), solve(condition)
        if wanted is None or lcm(before.period, wanted.period) > MAX_PERIOD:
            return False
        after = before.intersection(wanted)
        if not any(after.classes):
            self.contradiction = self.contradiction or demand
        elif after.cardinality < before.cardinality:
            self.sets[name] = after
            self.sources.setdefault(name, []).append((demand, after))
        return True

    def decide(self, condition: Condition) -> bool | None:
        """Whether ``condition`` follows from these demands, or contradicts them."""
        renamed = self._renamed(condition)
        if isinstance(renamed, bool):
            return renamed
        steps = {name: self._progressions[name] for name in renamed.symbols if name in self.sets}
        truth = renamed.substitute({name: first + step * symbol(name) for name, (first, step) in steps.items()})
        return truth if isinstance(truth, bool) else None

    def requirements(self) -> Iterator[Requirement]:
        for name, sources in self.sources.items():
            history = [(demand, sizes.describe(name)) for demand, sizes in sources]
            if (final := history[-1][1]) is None:
                yield from (demand.stated(demand.condition) for demand, _ in history)
            for text in final or ():
                yield next(demand for demand, texts in history if text in (texts or ())).stated(text)
        yield from (demand.stated(demand.condition) for demand in self.equalities)
        yield from (demand.stated(demand.condition) for demand in self.others if not self.decide(demand.condition))


def demands_of(subject: Subject) -> list[Demand]:
    """What each node that may run asks of the input sizes, in the order of the walk."""
    return [
        demand
        for site in subject.inference.sites
        if site.outcome.requirements and site.reach is not Reach.NEVER and is_needed(site, subject)
        for condition in site.outcome.requirements
        for demand in _split(condition, site)
        if not any(map(is_made_up, demand.condition.symbols))
    ]


def _split(condition: Condition, site: Site) -> list[Demand]:
    if isinstance(condition, Advice):
        return [Demand(condition.condition, site, is_advice=True)]
    parts = condition.parts if isinstance(condition, Junction) and condition.word == "and" else (condition,)
    return [Demand(part, site) for part in parts]


def _distinct(demands: Iterable[Demand]) -> list[Demand]:
    first: dict[Condition, Demand] = {}
    for demand in demands:
        first.setdefault(demand.condition, demand)
    return list(first.values())


def certain(demands: list[Demand]) -> list[Demand]:
    """The first of each distinct demand that is made on every run."""
    return _distinct(demand for demand in demands if demand.is_certain)


def accepted_sizes(subject: Subject) -> list[Requirement]:
    """The graph's requirements, simplified and without repeats."""
    demands = demands_of(subject)
    always, groups = certain(demands), defaultdict[object, list[Demand]](list)
    together = Conjunction(always)
    for demand in demands:
        if not demand.is_certain and (together.contradiction or not together.decide(demand.condition)):
            groups[_company(demand)].append(demand)
    found = [requirement for group in (always, *groups.values()) for requirement in _simplified(_distinct(group))]
    distinct: dict[str, Requirement] = {}
    for requirement in found:
        distinct.setdefault(requirement.condition, requirement)
    return list(distinct.values())


def _company(demand: Demand) -> object:
    """A key that is the same for demands that are made, or not made, together."""
    site = demand.site
    is_own_branch = site.reach is Reach.MAYBE and (site.caller is None or site.activation.plan.has_switches)
    return site.activation if site.reach else None, site.reach, demand.is_advice, site.step if is_own_branch else None


def _simplified(demands: list[Demand]) -> Iterator[Requirement]:
    together = Conjunction(demands)
    if not together.contradiction:
        yield from together.requirements()
    elif len(demands) == 1:
        yield demands[0].stated(demands[0].condition)
    else:  # different outputs accept different sizes, so nothing may be combined
        for demand in demands:
            yield from _simplified([demand])


def check_requirements(subject: Subject) -> Iterator[Finding]:
    demands = [demand for demand in demands_of(subject) if demand.is_certain]
    if _leaves_room({demand.condition for demand in demands}):
        return
    together = Conjunction(certain(demands))
    if together.contradiction:
        yield from _contradictions(subject, demands)
        return
    for name, sizes in together.sets.items():
        size, step = sizes.progression()
        if not step:
            message = f"size '{name}' is declared dynamic, but this node works only if it is {size}"
            hint = f"declare the size as {size}, or take the fixed size out of the graph if it is meant to vary"
            yield _at(together.sources[name][-1][0].site, Fault(Code.FIXED_SIZE, message, Severity.WARNING, hint=hint))


def _leaves_room(conditions: set[Condition]) -> bool:
    """Whether two usual sizes each satisfy everything. Then there is no fault, and nothing has to be solved."""
    names = {name for condition in conditions for name in condition.symbols}
    trials = (dict.fromkeys(names, size) for size in _USUAL_SIZES)
    successes = (sizes for sizes in trials if all(condition.substitute(sizes) is True for condition in conditions))
    return len(list(islice(successes, 2))) == 2


def _contradictions(subject: Subject, demands: list[Demand]) -> Iterator[Finding]:
    """The first node on each way through the graph that needs demands which cannot all hold."""
    own: dict[str, int] = {}
    for index, demand in enumerate(demands):
        site = demand.site
        while site.caller:
            site = site.caller
        own[site.step.name] = own.get(site.step.name, 0) | 1 << index
    needs: dict[str, int] = {}  # a bit for each demand on the way to a node; all of them past a contradiction
    tried = {0: 0, -1: -1}
    for step in in_order(subject.inference.plan.schedule):
        if subject.needed is not None and step.name not in subject.needed:
            continue
        mask = own.get(step.name, 0)
        for name in (
            *(name for name, port in step.sources if (name, port) not in subject.inference.fed),
            *step.controls,
        ):
            mask |= needs.get(name, 0)
        if mask not in tried and len(tried) < _MAX_COMBINATIONS:
            on_the_way = certain([demand for index, demand in enumerate(demands) if mask >> index & 1])
            tried[mask] = -1 if Conjunction(on_the_way).contradiction else mask
            if tried[mask] == -1:
                reasons = ", and ".join(f"'{d.site.step.name}' needs {d.condition}" for d in _essential(on_the_way))
                yield Finding(Fault(Code.UNSATISFIABLE, f"no input sizes let this node run: {reasons}"), step.node)
        needs[step.name] = tried.get(mask, mask)


def _essential(demands: list[Demand]) -> list[Demand]:
    """Contradictory demands, less each that the contradiction can do without."""
    for spare in demands[:_MAX_COMBINATIONS]:
        if Conjunction(fewer := [demand for demand in demands if demand is not spare]).contradiction:
            demands = fewer
    return demands


def _at(site: Site, fault: Fault) -> Finding:
    return Finding(fault, site.step.node, site.activation.plan.function_name, site)

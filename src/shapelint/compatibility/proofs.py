"""Changes to what a contract leaves open: the nodes that are unproved, and the sizes that are not known."""

from __future__ import annotations

from collections.abc import Container, Iterator

from shapelint.compatibility.changes import Change, Impact, NotCompared, Outcome
from shapelint.compatibility.interface import Interface, KeptUnproved
from shapelint.compatibility.ledger import compares
from shapelint.compatibility.matching import Matching, without_names, without_names_or_numbers
from shapelint.diagnostics import format_list, join_words, pluralize
from shapelint.errors import UsageError
from shapelint.types import UNKNOWN, Condition
from shapelint.types.facts import Facts
from shapelint.types.parsing import parse_condition


@compares(Interface, "unproved", "computation", "runtime")
@compares(KeptUnproved, "node", "function", "reason", "remedy", "op", "needs", "computation")
def compare_open_parts(before: Interface, after: Interface, errors: Container[str]) -> Iterator[Outcome]:
    """Compare the unproved nodes and the unknown output sizes.

    They are unchanged if the digest of the computation is. Nodes that are unproved because of ``errors`` are reported
    elsewhere.
    """
    if before.runtime and after.runtime and before.runtime != after.runtime:
        reason = f"the old contract is for the runtime '{before.runtime}', and the new one for '{after.runtime}'"
        yield NotCompared("what each version does on the other's runtime", reason)
    nodes = Matching(*([each for each in side.unproved if each.reason not in errors] for side in (before, after)))
    has_needs = all(each.needs is not None for each in (*nodes.before, *nodes.after))
    alike, changed = _pair_by_needs(nodes) if has_needs else _pair_by_reasons(nodes)
    for old, new in changed:
        had, has = (_spell_needs(each) if has_needs else each.reason for each in (old, new))
        yield Change(Impact.WARNING, f"more requests may now fail{_place(new)}: {has}; before, {had}")
    if added := nodes.after:
        more = f", and at {pluralize(len(added) - 1, 'more node')}" if len(added) > 1 else ""
        yield Change(Impact.WARNING, f"a request may now fail{_place(added[0])} ({added[0].reason}){more}")
    if alike:
        names = format_list(new.node or new.reason for _, new in alike)
        yield NotCompared(f"which requests fail at {names}", "that is unproved in both versions")
    if before.computation is not None and before.computation == after.computation:
        return
    if unsized := [name for name in before.outputs if name in after.outputs and _is_open(before, name)]:
        noun = "output" if len(unsized) == 1 else "outputs"
        yield NotCompared(f"the whole type of {noun} {format_list(unsized)}", "the old contract leaves some of it open")


_Pairs = list[tuple[KeptUnproved, KeptUnproved]]


def _pair_by_needs(nodes: Matching[KeptUnproved]) -> tuple[_Pairs, _Pairs]:
    """Pair the unproved nodes: those whose stated needs are no stricter, and those whose needs may be."""
    nodes.pair_by(lambda each: (each.computation or id(each), *(each.needs or ())))  # unchanged nodes
    alike = nodes.pair_by(lambda each: (each.op, *(each.needs or ())))
    changed = []
    for old, new in nodes.pair_by(lambda each: (each.op, each.node)) + nodes.pair_by(lambda each: each.op):
        if _implies(old.needs or [], new.needs or []):
            alike.append((old, new))
        else:
            changed.append((old, new))
    return alike, changed


def _pair_by_reasons(nodes: Matching[KeptUnproved]) -> tuple[_Pairs, _Pairs]:
    """Pair the unproved nodes by their reasons, for a side without ``needs``.

    Different numbers count as a change. Different words do not, since a release may reword a reason.
    """
    alike = nodes.pair_by(lambda each: without_names(each.reason))
    changed = nodes.pair_by(lambda each: without_names_or_numbers(each.reason))
    return alike + nodes.pair_by(lambda each: each.node), changed


def _implies(had: list[str], has: list[str]) -> bool:
    try:
        known, wanted = ([parse_condition(each) for each in needs] for needs in (had, has))
    except UsageError:
        return False
    facts = Facts(each for each in known if isinstance(each, Condition))
    return all(map(facts.proves, wanted))


def _spell_needs(node: KeptUnproved) -> str:
    return f"the data must give {join_words(node.needs)}" if node.needs else "no size was asked of the data"


def _place(node: KeptUnproved) -> str:
    return f" at '{node.node}'" if node.node else ""


def _is_open(interface: Interface, output: str) -> bool:
    dtype, shape, _ = interface.outputs[output]
    return dtype is None or shape.rank is None or UNKNOWN in shape

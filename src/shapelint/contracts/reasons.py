"""Why a node is unproved, in words: what must hold, and what would settle it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import count

from shapelint.contracts.contract import Unproved
from shapelint.contracts.obligations import Obligation
from shapelint.contracts.provenance import Steps, names_behind
from shapelint.diagnostics import format_list, join_words
from shapelint.refiner import Inference, Port, Reach
from shapelint.registry import Trait
from shapelint.rules import Concern, Strength
from shapelint.types import MAYBE, Condition, Symbol, SymbolKind, is_data_dependent

_MAX_SHOWN = 120
_MAX_NAMED = 3
_MAX_TRACED = 200
"""Past this many nodes, a reason does not say which inputs it depends on."""
_DATA_SIZE = re.compile(r"(?<![\w/'])_\d+\b")
_REMEDIES = {
    Concern.OVERFLOW: "a wider dtype, or smaller sizes given with --input, would settle it",
    Concern.ATTR: "only a run can tell",
    Concern.NOT_MODELLED: "only a run can tell",
    Concern.OPAQUE: "only a run can tell",
    Concern.TERMINATION: "a limit on its iterations would settle it",
}


class Reasons:
    """Explains the obligations that one walk leaves open."""

    def __init__(self, inference: Inference, inputs: Mapping[str, Port]) -> None:
        self._inference = inference
        self._inputs = inputs
        self._traced = 0
        self._steps: Steps = {}

    def of(self, obligation: Obligation) -> Unproved:
        constraint, instance = obligation.constraint, obligation.instance
        place = instance.node.name, instance.function_name
        said = constraint.message.format(*constraint.args)
        if obligation.condition is False and constraint.strength in (Strength.NECESSARY, Strength.SOFT):
            fails = "it fails" if instance.reach is Reach.ALWAYS else "it fails if it runs"
            return Unproved(*place, self._without_numbered_sizes(f"{fails}: {said}"))
        return Unproved(*place, self._without_numbered_sizes(_demand(obligation, said)), self._remedy(obligation))

    def _without_numbered_sizes(self, text: str) -> str:
        """``text`` with a letter for each data-dependent size such as ``_3``, and the node that it comes from."""
        origins = {name: self._inference.origin_of(Symbol(name, SymbolKind.DATA)) for name in _DATA_SIZE.findall(text)}
        if not origins:
            return text
        letters = dict(zip(origins, _unused_letters(text)))
        by_node: dict[str | None, list[str]] = {}
        for name, node in origins.items():
            by_node.setdefault(node, []).append(letters[name])
        meanings = [
            f"{join_words(names)} {'comes' if len(names) == 1 else 'come'} from the data"
            + (f" at '{node}'" * bool(node))
            for node, names in by_node.items()
        ]
        return f"{_DATA_SIZE.sub(lambda name: letters[name[0]], text)}, where {join_words(meanings)}"

    def _remedy(self, obligation: Obligation) -> str:
        concern, condition = obligation.constraint.concern, obligation.condition
        if remedy := _REMEDIES.get(concern):
            return remedy
        if condition is False and concern is not Concern.VALUES:
            return "only a change to the model would settle it"
        is_stated = isinstance(condition, Condition) and condition is not MAYBE
        if isinstance(condition, Condition) and is_stated and not any(map(_is_of_elements, condition.symbols)):
            return "numbers for these sizes, given with --input, would settle it"
        unranked = [
            label for label, port in self._inputs.items() if self._inference.main.tensor(port).shape.rank is None
        ]
        if unranked and not is_stated and concern in (Concern.UNKNOWN_SHAPE, Concern.SIZES):
            return f"a shape for {format_list(unranked)}, given with --input, may settle it"
        if concern is Concern.UNKNOWN_SHAPE:
            return "a fixed shape for it in the model would settle it"
        if not (names := self._names_behind(obligation)):
            return "no shape or range of a request settles it"
        if concern is Concern.VALUES:
            return f"no range of {names} is found to settle it, but clipping the values in the model would"
        return f"that depends on the values in {names}, so the client must see to it"

    def _names_behind(self, obligation: Obligation) -> str:
        self._traced += 1
        names = names_behind(obligation.instance, self._inputs, self._steps) if self._traced <= _MAX_TRACED else []
        hidden = len(names) - _MAX_NAMED
        return join_words(names if hidden <= 1 else [*names[:_MAX_NAMED], f"{hidden} more"])


def _demand(obligation: Obligation, said: str) -> str:
    """What must hold, in words. A check's own message describes a failure, so its condition is stated instead."""
    constraint, condition, node = obligation.constraint, obligation.condition, obligation.instance.node
    if constraint.strength in (Strength.GOAL, Strength.SUFFICIENT):
        return said
    if Trait.ASSERTION in node.traits:
        text = said.partition(": ")[2]
        return f'its assertion must hold ("{text}")' if text else "its assertion must hold"
    if condition is not MAYBE and len(str(condition)) <= _MAX_SHOWN:
        return f"it needs {condition}"
    why = "one of them is not known" if condition is MAYBE else "the formula for that is too long to state"
    return f"the sizes and values of its inputs must suit {node.op.name}, and {why}"


def _is_of_elements(name: Symbol) -> bool:
    return is_data_dependent(name) or name.kind is SymbolKind.VALUE


def _unused_letters(text: str) -> Iterator[str]:
    words = set(re.findall(r"\w+", text))
    letters = (f"{letter}{number or ''}" for number in count() for letter in "nmkpq")
    return (each for each in letters if each not in words)

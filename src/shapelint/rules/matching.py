"""Patterns over the values upstream, for idioms and lints.

::

    steps = op(Operator.RANGE, equal_to(0), ANYTHING, equal_to(1))
    if found := match(mask, op(Operator.LESS, capture("steps", steps), capture("lengths"))):
        found["lengths"]

A pattern asks for traits, and matches each spelling of an op: a commutative one with its operands in either order, and
a comparison as its mirror image too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from shapelint.registry import Operator, Trait
from shapelint.rules.upstream import Upstream

_Value = TypeVar("_Value", bound=Upstream)
Captures: TypeAlias = Mapping[str, Any]
Pattern: TypeAlias = Callable[[Any, Captures], Iterator[Captures]]
"""From a value and what is captured so far, to the captures of each way in which the value matches."""

_MAX_STEPS = 64
MIRRORED: dict[object, Operator] = {
    Operator.LESS: Operator.GREATER,
    Operator.LESS_OR_EQUAL: Operator.GREATER_OR_EQUAL,
    Operator.GREATER: Operator.LESS,
    Operator.GREATER_OR_EQUAL: Operator.LESS_OR_EQUAL,
}


def matches(value: _Value, pattern: Pattern) -> Iterator[Mapping[str, _Value]]:
    """The captures of each way in which ``value`` matches. The value itself is captured as ``""``."""
    return pattern(value, {"": value})


def match(value: _Value, pattern: Pattern) -> Mapping[str, _Value] | None:
    return next(matches(value, pattern), None)


def spellings(value: Upstream, trait: object) -> Iterator[Sequence[Upstream]]:
    """The operands in each order in which ``value`` can be read as an op with ``trait``."""
    if trait in value.traits:
        yield value.operands
        if Trait.COMMUTATIVE in value.traits and len(value.operands) == 2:
            yield value.operands[::-1]
    elif MIRRORED.get(trait) in value.traits:
        yield value.operands[::-1]


def op(trait: object, *operands: Pattern) -> Pattern:
    """An op that has ``trait``, and whose first operands match ``operands``."""

    def pattern(value: Upstream, captures: Captures) -> Iterator[Captures]:
        for values in spellings(value, trait):
            if len(values) >= len(operands):
                yield from _in_turn(list(zip(operands, values)), captures)

    return pattern


def _in_turn(pairs: Sequence[tuple[Pattern, Upstream]], captures: Captures) -> Iterator[Captures]:
    if not pairs:
        yield captures
        return
    (pattern, value), *rest = pairs
    for found in pattern(value, captures):
        yield from _in_turn(rest, found)


def such_that(test: Callable[[Any], object]) -> Pattern:
    """A value that passes ``test``."""
    return lambda value, captures: iter([captures] if test(value) else [])


ANYTHING = such_that(lambda _: True)


def equal_to(*elements: object) -> Pattern:
    """A small tensor that is known to hold just ``elements``."""
    return such_that(lambda value: value.type.value == elements)


def capture(name: str, inner: Pattern = ANYTHING) -> Pattern:
    """A value that matches ``inner``. Wherever one name stands in a pattern, it is for the same tensor."""

    def pattern(value: Upstream, captures: Captures) -> Iterator[Captures]:
        if captures.get(name, value) == value:
            yield from inner(value, {**captures, name: value})

    return pattern


def either(*choices: Pattern) -> Pattern:
    return lambda value, captures: (found for choice in choices for found in choice(value, captures))


def behind(traits: Sequence[object], inner: Pattern) -> Pattern:
    """A value that matches ``inner``, or comes from one by ops that have one of ``traits``, as their first operand."""

    def pattern(value: Upstream, captures: Captures) -> Iterator[Captures]:
        yield from inner(value, captures)
        for _ in range(_MAX_STEPS):
            if value.traits.isdisjoint(traits):
                break
            value = value.operands[0]
            yield from inner(value, captures)

    return pattern

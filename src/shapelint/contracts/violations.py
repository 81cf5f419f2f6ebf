"""Checking a request against a contract. This needs no graph, and whatever cannot be checked is a violation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from attrs import frozen

from shapelint.contracts.elements import misfits
from shapelint.contracts.given import Given, Misfit, read_given
from shapelint.contracts.inputs import ContractInput
from shapelint.contracts.records import record_misfits
from shapelint.diagnostics import format_list, join_words
from shapelint.errors import UsageError
from shapelint.types import MAYBE, UNKNOWN, Condition, Expr, Symbol, Truth
from shapelint.types.constrained import constrained_sizes
from shapelint.types.parsing import parse_condition

_MAX_LISTED = 8


@frozen
class Violation:
    """One way in which a request does not fit a contract."""

    input: str | None
    """``None`` if it is about several inputs, or about the request as a whole."""
    message: str
    """A whole sentence, which names the input."""

    def __str__(self) -> str:
        return self.message


def violations_of(inputs: Mapping[str, ContractInput], conditions: Sequence[str], request: object) -> list[Violation]:
    if not isinstance(request, Mapping):
        return [Violation(None, f"a request maps the names of inputs to values, and is no {type(request).__name__}")]
    return list(_Judge(inputs, conditions).violations(request))


@lru_cache(maxsize=4096)
def read_condition(text: str) -> Truth:
    """`MAYBE` if it cannot be read."""
    try:
        return parse_condition(text)
    except UsageError:
        return MAYBE


def by_label(inputs: Mapping[str, ContractInput], request: Mapping[Any, object]) -> dict[Any, object]:
    """``request`` under the contract's names. In a graph without signatures, ``ids`` stands for ``ids:0``."""

    def label(name: object) -> object:
        tensor = f"{name}:0"
        return tensor if name not in inputs and tensor in inputs and tensor not in request else name

    return {label(name): value for name, value in request.items()}


class _Judge:
    """Checks one request. It reads the named sizes from the inputs' shapes, then checks conditions and values."""

    def __init__(self, inputs: Mapping[str, ContractInput], conditions: Sequence[str]) -> None:
        self._inputs = inputs
        self._conditions = {text: read_condition(text) for text in conditions}
        self._sizes: dict[str, int] = {}
        self._axes: dict[str, tuple[str, int]] = {}
        """The input and the axis that each size was read from."""

    def violations(self, request: Mapping[Any, object]) -> Iterator[Violation]:
        request = by_label(self._inputs, request)
        of_form = list(self._of_names(request))
        tensors: dict[str, Given] = {}
        for name in filter(request.__contains__, self._inputs):
            try:
                tensors[name] = self._read(name, request[name])
            except Misfit as misfit:
                of_form.append(_about(name, str(misfit)))
        yield from of_form
        yield from self._of_conditions(lacks_sizes=bool(of_form))
        for name, given in tensors.items():
            wanted = self._inputs[name]
            yield from (_about(name, each) for each in misfits(wanted, given, self._sizes))
            if wanted.features is not None:
                yield from (_about(name, each) for each in record_misfits(wanted.features, given, self._sizes))

    def _of_names(self, request: Mapping[Any, object]) -> Iterator[Violation]:
        if strangers := [name for name in request if name not in self._inputs]:
            takes = f"the model takes {format_list(self._inputs, _MAX_LISTED) or 'none'}"
            yield from (Violation(str(name), f"there is no input '{name}'; {takes}") for name in strangers)
        for name, wanted in self._inputs.items():
            if name in request:
                continue
            if not wanted.optional:
                yield _about(name, "is missing")
            elif self._depends_on_others(name):
                yield _about(name, "is left out, and its default is not known to suit the sizes of this request")

    def _depends_on_others(self, name: str) -> bool:
        """Whether the rest of a request decides what an input's sizes or values may be."""
        wanted = self._inputs[name]
        ends = [end for pair in wanted.ranges or [wanted.range or ()] for end in pair]
        if any(isinstance(end, Expr) and end.symbols for end in ends):
            return True
        return not wanted.shape.symbols.isdisjoint(self._constrained_sizes)

    @cached_property
    def _constrained_sizes(self) -> set[Symbol]:
        return constrained_sizes((each.shape for each in self._inputs.values()), self._conditions.values())

    def _read(self, name: str, value: object) -> Given:
        wanted = self._inputs[name]
        given = read_given(value, wanted.dtype)
        actual = list(given.shape)
        if wanted.shape.rank is None:
            if 0 in actual:
                raise Misfit("is empty, and must have an element")
            return given
        if isinstance(given.elements, list) and actual[-1:] == [0]:  # an empty list does not show the axes within
            actual += [dim if isinstance(dim, int) else 1 for dim in wanted.shape[len(actual) :]]
        numbers_differ = any(isinstance(dim, int) and dim != size for dim, size in zip(wanted.shape, actual))
        if len(actual) != wanted.shape.rank or numbers_differ:
            raise Misfit(f"has the shape {list(given.shape)}, and must have {wanted.shape}")
        for axis, (dim, size) in enumerate(zip(wanted.shape, actual)):
            if not isinstance(dim, int):
                self._bind(dim, size, name, axis)
        return given

    def _bind(self, dim: Expr, size: int, name: str, axis: int) -> None:
        if size == 0:
            raise Misfit(f"has size 0 along axis {axis}, and must have 1 or more")
        if dim is UNKNOWN:
            return
        if dim.operator != "symbol":
            raise Misfit(f"cannot be checked, since the size of axis {axis} is the formula {dim}")
        other, other_axis = self._axes.setdefault(str(dim), (name, axis))
        if (known := self._sizes.setdefault(str(dim), size)) != size:
            raise Misfit(f"has size {size} along axis {axis}, but {dim} is {known} in axis {other_axis} of '{other}'")

    def _of_conditions(self, lacks_sizes: bool) -> Iterator[Violation]:
        """Check the conditions.

        With ``lacks_sizes``, an earlier violation explains a missing size, so that is not reported.
        """
        for text, condition in self._conditions.items():
            names = condition.symbols if isinstance(condition, Condition) else frozenset()
            truth = condition if isinstance(condition, bool) else condition.substitute(self._sizes)
            if truth is False:
                yield self._unmet(text, sorted(name for name in names if name in self._sizes))
            elif truth is not True and not (lacks_sizes and names):
                yield Violation(None, f"the condition {text} cannot be checked")

    def _unmet(self, text: str, names: Sequence[str]) -> Violation:
        axes = [self._axes[name] for name in names]
        found = [f"{size} is {self._sizes[size]} (axis {axis} of '{name}')" for size, (name, axis) in zip(names, axes)]
        inputs = {name for name, _ in axes}
        message = f"a request must meet {text}" + (f", but {join_words(found)}" if found else "")
        return Violation(inputs.pop() if len(inputs) == 1 else None, message)


def _about(name: str, predicate: str) -> Violation:
    return Violation(name, f"input '{name}' {predicate}")

"""The requests that fit one contract, and what another contract asks of them."""

from __future__ import annotations

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Literal, NamedTuple

from shapelint.compatibility.interface import Interface
from shapelint.types import UNKNOWN, Condition, Dim, Shape, Truth, eq, substitute
from shapelint.types.region import FittingSizes, Point, SearchBudget

_MAX_INPUTS_SHOWN = 64
"""Of a signature with more inputs, an example has only those that the change is about."""


class Requests:
    """The requests that fit a contract, and that also meet ``conditions``."""

    def __init__(self, interface: Interface, budget: SearchBudget, conditions: Iterable[Truth] = ()) -> None:
        self.interface = interface
        self._inputs_with: defaultdict[str, list[str]] = defaultdict(list)
        for name, each in interface.inputs.items():
            for dim in each.shape if each.shape.rank else ():
                if not isinstance(dim, int):
                    self._inputs_with[str(dim)].append(name)
        self.region = FittingSizes(self._inputs_with, [*(interface.conditions or ()), *conditions], budget)

    def example(self, changed: Point | None = None, about: Iterable[str] = ()) -> dict[str, list[int]] | None:
        """The shapes of the smallest request, but for the ``changed`` sizes; ``None`` if no request was found."""
        if self.region.smallest is None:
            return None
        inputs = self.interface.inputs
        names: Iterable[str] = inputs
        if len(inputs) > _MAX_INPUTS_SHOWN:
            affected = (self._inputs_with[size][0] for size in changed or ())
            names = list(islice(dict.fromkeys([*about, *affected]), _MAX_INPUTS_SHOWN)) or islice(inputs, 1)
        return {name: self._shape_at(inputs[name].shape, changed) for name in names}

    def value(self, dim: Dim, changed: Point | None = None) -> Dim:
        """``dim`` in the request that `example` gives."""
        point = ChainMap(changed or {}, self.region.smallest or {})
        return substitute(dim, {name: point[name] for name in Shape(dim).symbols})

    def _shape_at(self, shape: Shape, changed: Point | None) -> list[int]:
        """An input of any rank is given a vector."""
        sizes = [1] if shape.rank is None else [self.value(dim, changed) for dim in shape]
        return [size for size in sizes if isinstance(size, int)]


class Demand(NamedTuple):
    """Something that the other contract asks of a request's sizes."""

    claim: Truth
    """In the names of the contract that the request fits."""
    subject: str
    predicate: str
    """The message is the subject, "must", and this."""
    inputs: tuple[str, ...] = ()
    kind: Literal["number", "tie", "condition"] = "condition"
    condition: Truth | None = None
    """As the other contract states it, if it is one of its conditions."""


class Translation:
    """The ``target`` contract in the names of the ``source`` one. Sizes correspond by input and axis, not by name."""

    def __init__(self, source: Interface, target: Interface) -> None:
        self._sizes: dict[str, Dim] = {}
        self.demands: list[Demand] = []
        first_uses: dict[str, tuple[str, int]] = {}
        for name, wanted in target.inputs.items():
            given = source.inputs.get(name)
            if given is None or wanted.shape.rank is None or given.shape.rank != wanted.shape.rank:
                continue
            for axis, (size, dim) in enumerate(zip(given.shape, wanted.shape)):
                subject = f"axis {axis} of input '{name}'"
                if isinstance(dim, int):
                    self.demands.append(Demand(eq(size, dim), subject, f"have size {dim}", (name,), "number"))
                elif str(dim) in first_uses:
                    other, other_axis = first_uses[str(dim)]
                    predicate = f"equal axis {other_axis} of input '{other}'"
                    claim = eq(size, self._sizes[str(dim)])
                    self.demands.append(Demand(claim, subject, predicate, (other, name), "tie"))
                else:
                    first_uses[str(dim)] = name, axis
                    self._sizes[str(dim)] = size
        for condition in target.conditions or ():
            if not isinstance(condition, Condition):
                self.demands.append(Demand(condition, "a request", "meet a condition that none can"))
            elif (sizes := self._sizes_of(condition.symbols)) is not None:
                inputs = tuple(first_uses[name][0] for name in sorted(condition.symbols))
                claim = condition.substitute(sizes)
                self.demands.append(Demand(claim, "a request", f"meet {condition}", inputs, condition=condition))

    def dim(self, dim: Dim) -> Dim | None:
        """``dim`` in the source's names; ``None`` if the source lacks one of its sizes, which is a separate change."""
        sizes = self._sizes_of(Shape(dim).symbols)
        return None if sizes is None else UNKNOWN if dim is UNKNOWN else substitute(dim, sizes)

    def _sizes_of(self, names: frozenset[str]) -> Mapping[str, Dim] | None:
        return {name: self._sizes[name] for name in names} if all(name in self._sizes for name in names) else None

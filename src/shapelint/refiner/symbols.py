"""Symbols for the sizes that the user did not name."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from shapelint.types import UNKNOWN, Dim, Shape, Symbol, SymbolKind, Truth, bounds, ge, is_data_dependent, le, symbol

_MAX_EXTENTS = 12
_RESERVED = re.compile(r"min|max|broadcast|_\d+")


def is_valid_name(name: str) -> bool:
    """Whether a user may call a size ``name``: it must read back as a variable in a Python expression."""
    return name.isidentifier() and not keyword.iskeyword(name) and not _RESERVED.fullmatch(name)


class Origin(NamedTuple):
    """Where a data-dependent size arises, or where a call is made. No edit elsewhere in the graph changes it."""

    call: Origin | None
    """The call whose body has the node; ``None`` at top level."""
    node: str
    ordinal: int
    """How many sizes and calls the node made before this one."""

    @property
    def path(self) -> tuple[str, ...]:
        """The nodes on the way here, which are the same in every iteration of the loops among them."""
        return (*self.call.path, self.node) if self.call else (self.node,)

    def moved(self, old_call: Origin, new_call: Origin) -> Origin | None:
        """The same place inside another call of a function; ``None`` if this one is not inside ``old_call``."""
        if self.call is None:
            return None
        call = new_call if self.call == old_call else self.call.moved(old_call, new_call)
        return call and self._replace(call=call)


class Extent(NamedTuple):
    """What a data-dependent size lies between, wherever it has been computed."""

    least: Dim = 0
    most: Dim = UNKNOWN
    is_attained: bool = False
    is_counter: bool = False
    """It counts the iterations of a loop, so whatever holds of it must hold for each value."""
    is_estimate: bool = False
    """No data has a part in it, so a request can see to what it must meet."""


def extent_facts(names: Iterable[Symbol], extents: Mapping[Symbol, Extent]) -> list[Truth]:
    """What the data-dependent sizes among ``names`` lie between, and in turn those in their bounds."""
    facts: list[Truth] = []
    pending = sorted(filter(is_data_dependent, names))
    for name in pending:
        extent = extents.get(name, Extent())
        facts += [ge(symbol(name), extent.least), le(symbol(name), extent.most)]
        further = sorted(filter(is_data_dependent, Shape(extent.least, extent.most).symbols))
        pending += [other for other in further if other not in pending][: _MAX_EXTENTS - len(pending)]
    return facts


class SymbolTable:
    """Gives each origin and each unnamed input size one name, for as long as the table lasts."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._copies: dict[str, int] = {}
        """For a name that several inputs ask for, the last number that was put after it."""
        self._input_sizes: dict[tuple[str, int], str] = {}
        self._names: dict[Origin, str] = {}
        self._origins: dict[str, Origin] = {}

    def copy(self) -> SymbolTable:
        copied = SymbolTable()
        copied._taken = self._taken.copy()
        copied._input_sizes = self._input_sizes.copy()
        copied._names = self._names.copy()
        copied._origins = self._origins.copy()
        return copied

    def __contains__(self, name: object) -> bool:
        return name in self._taken or name in self._origins

    def reserve(self, names: Iterable[str]) -> None:
        """Keep the user's own names from being given to other sizes."""
        self._taken.update(names)

    def input_size(self, tensor: str, axis: int, label: str = "") -> Dim:
        """The size that an input has along ``axis``, such as ``image_0``. It is called after ``label`` if given."""
        if (tensor, axis) not in self._input_sizes:
            stem = re.sub(r"\W+", "_", label or tensor, flags=re.ASCII).strip("_")
            name = f"{stem if stem[:1].isalpha() else 'input_' + stem}_{axis}"
            unique = name
            while unique in self._taken:
                self._copies[name] = self._copies.get(name, 1) + 1
                unique = f"{name}_{self._copies[name]}"
            self._taken.add(unique)
            self._input_sizes[tensor, axis] = unique
        return symbol(self._input_sizes[tensor, axis])

    def data_size(self, origin: Origin, kind: SymbolKind, extent: Extent) -> Symbol:
        """The size that arises at ``origin``, such as ``_3``."""
        name = self._names.setdefault(origin, f"_{len(self._names) + 1}")
        self._origins[name] = origin
        least, greatest = bounds(extent.least)[0], bounds(extent.most)[1]
        return Symbol(name, kind, max(least, 0), greatest, extent.is_attained)

    def origin_of(self, name: Symbol) -> Origin | None:
        return self._origins.get(name)

"""The kinds of handle that know more than a plain `Handle` does. Each extends the lattice operations to its fields."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from attrs import evolve, frozen

from shapelint.types.dims import UNKNOWN, Dim, Substitution, substitute
from shapelint.types.shape import Shape, relax_dims, simpler
from shapelint.types.symbols import Symbol
from shapelint.types.tensor import Handle, TensorType, handle_kinds

if TYPE_CHECKING:
    from typing_extensions import Self

Slots: TypeAlias = tuple[Shape | None, ...] | None
"""The shape of each element of a short list, with ``None`` for one that is not set. ``None`` if not tracked."""


@handle_kinds("variable")
class VariableHandle(Handle):
    """Its one part is the variable's value."""

    __slots__ = ()
    survives_opaque_ops = True


class ByPosition(NamedTuple):
    """The type of each element of a list, as a formula in the element's position."""

    position: Symbol
    element: TensorType

    def at(self, index: Dim) -> TensorType:
        return self.element.substitute({self.position: index})

    def substitute(self, sizes: Substitution) -> ByPosition:
        others = {name: size for name, size in sizes.items() if name != self.position}
        return self._replace(element=self.element.substitute(others))


class Journal(NamedTuple):
    """All that has happened to a list since an iteration began. Any change but a push ends the journal."""

    mark: Hashable
    pushed: tuple[TensorType, ...] = ()


@handle_kinds("list")
@frozen(cache_hash=True)
class ListHandle(Handle):
    """A TensorList. Its one part covers every element that is set."""

    declared_rank: Dim = UNKNOWN
    """The rank of its declared element shape, which is -1 if the declaration leaves that open."""
    is_dense: bool = False
    """Every slot is set."""
    has_element: bool = False
    """Some slot is known to be set."""
    filled: Dim = UNKNOWN
    """This many of the first slots are set. It is how a loop that sets one after another is seen to set them all."""
    capacity: Dim = UNKNOWN
    slots: Slots = None
    by_position: ByPosition | None = None
    """In a proof, what a loop has pushed. It is how the loop's gradient gets back each iteration's very values."""
    journal: Journal | None = None

    counters = ("length", "filled")

    def relax(self, other: Handle) -> Handle | None:
        relaxed = super().relax(other)
        if not isinstance(relaxed, ListHandle) or not isinstance(other, ListHandle):
            return None
        return evolve(
            relaxed,
            declared_rank=relax_dims(self.declared_rank, other.declared_rank),
            is_dense=self.is_dense and other.is_dense,
            has_element=self.has_element and other.has_element,
            filled=relax_dims(self.filled, other.filled),
            capacity=relax_dims(self.capacity, other.capacity),
            slots=_relax_slots(self.slots, other.slots),
            by_position=self.by_position if self.by_position == other.by_position else None,
            journal=self.journal if self.journal == other.journal else None,
        )

    def merge(self, other: Handle) -> Self | None:
        merged = super().merge(other)
        if merged is None or not isinstance(other, ListHandle):
            return merged
        filled = other.filled if self.filled is UNKNOWN else self.filled
        return evolve(merged, filled=filled, by_position=self.by_position or other.by_position)

    def substitute(self, sizes: Substitution) -> Self:
        slots = self.slots and tuple(None if slot is None else slot.substitute(sizes) for slot in self.slots)
        filled, capacity = substitute(self.filled, sizes), substitute(self.capacity, sizes)
        by_position = self.by_position and self.by_position.substitute(sizes)
        rest = super().substitute(sizes)
        return evolve(rest, filled=filled, capacity=capacity, slots=slots, by_position=by_position, journal=None)

    def with_parts(self, parts: tuple[TensorType, ...]) -> Self:
        return evolve(self, parts=parts, by_position=None, journal=None)

    @property
    def symbols(self) -> frozenset[Symbol]:
        found = super().symbols.union(*[each.symbols for each in self.journal.pushed] if self.journal else ())
        return found | (self.by_position.element.symbols - {self.by_position.position}) if self.by_position else found

    def shapes(self) -> Iterator[Shape]:
        yield from super().shapes()
        yield Shape(self.filled, self.capacity)
        yield from (slot for slot in self.slots or () if slot is not None)

    def summary(self) -> Handle:
        return evolve(self, filled=UNKNOWN, slots=None, journal=None)


def _relax_slots(these: Slots, those: Slots) -> Slots:
    if these is None or those is None or [a is None for a in these] != [b is None for b in those]:
        return None
    return tuple(None if a is None or b is None else a.relax(b) for a, b in zip(these, those))


@handle_kinds("tensor array")
@frozen(cache_hash=True)
class ArrayHandle(Handle):
    """A TensorArray. Its one part is what it was declared to hold."""

    is_mixed: bool = False
    """Its elements are known to be free to differ in shape."""
    clears_on_read: bool = False
    grows_from_empty: bool = False
    is_forward: bool = False
    """It is known to be no gradient array, which would read as zeros past its end."""

    def relax(self, other: Handle) -> Handle | None:
        relaxed = super().relax(other)
        if not isinstance(relaxed, ArrayHandle) or not isinstance(other, ArrayHandle):
            return None
        return evolve(
            relaxed,
            clears_on_read=self.clears_on_read and other.clears_on_read,
            grows_from_empty=self.grows_from_empty and other.grows_from_empty,
            is_mixed=self.is_mixed and other.is_mixed,
            is_forward=self.is_forward and other.is_forward,
        )


@handle_kinds("flow")
@frozen(cache_hash=True)
class FlowHandle(Handle):
    """In a proof, the scalar that orders the uses of an array. Its length counts the first slots that are written."""

    tail: Dim = UNKNOWN
    """How many of the last slots are written, as by a loop that runs backwards."""

    counters = ("length", "tail")

    def relax(self, other: Handle) -> Handle | None:
        relaxed = super().relax(other)
        if not isinstance(relaxed, FlowHandle) or not isinstance(other, FlowHandle):
            return None
        return evolve(relaxed, tail=relax_dims(self.tail, other.tail))

    def merge(self, other: Handle) -> Self | None:
        merged = super().merge(other)
        return merged and evolve(merged, tail=simpler(self.tail, getattr(other, "tail", UNKNOWN)))

    def substitute(self, sizes: Substitution) -> Self:
        return evolve(super().substitute(sizes), tail=substitute(self.tail, sizes))

    def shapes(self) -> Iterator[Shape]:
        yield Shape(self.length, self.tail)


@handle_kinds("dataset", "iterator")
@frozen(cache_hash=True)
class DatasetHandle(Handle):
    """A dataset, or an iterator over one. Its parts are the components of an element."""

    size_classes: tuple[Shape, ...] = ()
    """For each part, a number at each dim that varies between elements. Equal numbers mark equal sizes."""
    batch_sizes: tuple[tuple[int, int] | None, ...] = ()
    """For each of those numbers, the rows of the last batch and of a full one. The last is 0 if it may not come."""
    is_repeatable: bool = False
    """Every pass is known to give the same elements, in some order."""

    def relax(self, other: Handle) -> Handle | None:
        relaxed = super().relax(other)
        if not isinstance(relaxed, DatasetHandle) or not isinstance(other, DatasetHandle):
            return None
        return evolve(
            relaxed,
            size_classes=tuple(a.relax(b) for a, b in zip(self.size_classes, other.size_classes)),
            batch_sizes=self.batch_sizes
            if (self.batch_sizes, self.size_classes) == (other.batch_sizes, other.size_classes)
            else (),
            is_repeatable=self.is_repeatable and other.is_repeatable,
        )


@handle_kinds("table", "mutable table", "dense table")
@frozen(cache_hash=True)
class TableHandle(Handle):
    """A lookup table. Its parts are one key and one value."""

    reserved_keys: frozenset[int] = frozenset()
    """The keys that are known to mark a dense table's empty and deleted buckets."""

    def relax(self, other: Handle) -> Handle | None:
        relaxed = super().relax(other)
        if not isinstance(relaxed, TableHandle) or not isinstance(other, TableHandle):
            return None
        return evolve(relaxed, reserved_keys=self.reserved_keys & other.reserved_keys)


@handle_kinds("file")
@frozen(cache_hash=True)
class FileHandle(Handle):
    """The path of an asset. Its length is the file's number of lines."""

    path: str = ""
    """Where the file was read, if it is one of the model's own."""

"""Shapes, of known rank or not."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from typing import Any, SupportsIndex, overload

from shapelint.errors import Undetermined, UsageError
from shapelint.types.conditions import eq
from shapelint.types.dims import UNKNOWN, Dim, Expr, Substitution, product, substitute
from shapelint.types.symbols import Symbol, is_data_dependent

_DIM_TYPES = frozenset([int, Expr])
_NO_SYMBOLS: frozenset[Symbol] = frozenset()


class Shape(tuple[Dim, ...]):
    """A tuple of dims, such as ``Shape("batch", None, 3)``, or `UNKNOWN_SHAPE`.

    Indexing, slicing, ``+`` and the methods below work at unknown rank too, and give unknown results.
    """

    __slots__ = ()

    def __new__(cls, *dims: Dim | str | None) -> Shape:
        return tuple.__new__(cls, dims if _DIM_TYPES.issuperset(map(type, dims)) else map(_as_dim, dims))

    @staticmethod
    def of(dims: Iterable[Dim | str | None]) -> Shape:
        shape: Shape = tuple.__new__(Shape, dims)
        return shape if _DIM_TYPES.issuperset(map(type, shape)) else Shape(*shape)

    @staticmethod
    def unknown(rank: int | None) -> Shape:
        """The shape of which only ``rank`` is known, if that."""
        return UNKNOWN_SHAPE if rank is None or rank > MAX_RANK else Shape.of((UNKNOWN,) * rank)

    @property
    def rank(self) -> int | None:
        return len(self)

    @property
    def size(self) -> Dim:
        """The number of elements."""
        return product(self) if self else 1

    @property
    def static(self) -> tuple[int, ...] | None:
        """The dims, if all of them are numbers."""
        dims: tuple[Any, ...] = tuple(self)
        return None if Expr in map(type, dims) else dims

    @property
    def symbols(self) -> frozenset[Symbol]:
        found = _NO_SYMBOLS
        for dim in tuple.__iter__(self):
            if isinstance(dim, Expr):
                found |= dim.symbols
        return found

    @overload
    def __getitem__(self, index: SupportsIndex, /) -> Dim: ...
    @overload
    def __getitem__(self, index: slice, /) -> Shape: ...
    def __getitem__(self, index: Any, /) -> Dim | Shape:
        item: Any = tuple.__getitem__(self, index)
        return tuple.__new__(Shape, item) if type(item) is tuple else item

    def __add__(self, other: tuple[Dim, ...]) -> Shape:  # type: ignore[override]
        return UNKNOWN_SHAPE if other is UNKNOWN_SHAPE else Shape.of(tuple.__add__(self, other))

    def replaced(self, axis: int, dim: Dim) -> Shape:
        dims = list(self)
        dims[axis] = dim
        return Shape.of(dims)

    def inserted(self, axis: int, dim: Dim) -> Shape:
        """This shape with ``dim`` at ``axis`` of the result, which may count from the end."""
        at = axis if axis >= 0 else axis + len(self) + 1
        return Shape(*self[:at], dim, *self[at:])

    def without(self, *axes: int) -> Shape:
        dropped = {axis + len(self) if axis < 0 else axis for axis in axes}
        return Shape.of([dim for axis, dim in enumerate(self) if axis not in dropped])

    def transposed(self, really: bool = True) -> Shape:
        """This shape with its last two dims swapped."""
        return Shape(*self[:-2], self[-1], self[-2]) if really else self

    def substitute(self, sizes: Substitution) -> Shape:
        """This shape with symbols replaced, as by concrete sizes."""
        return Shape.of([substitute(dim, sizes) for dim in self])

    def merge(self, other: Shape) -> Shape | None:
        """What two descriptions of one tensor say together; ``None`` if they contradict each other."""
        if other is UNKNOWN_SHAPE or self == other:
            return self
        if len(self) != len(other) or any(eq(a, b) is False for a, b in zip(self, other)):
            return None
        return Shape.of(map(simpler, self, other))

    def refined(self, other: Shape) -> Shape:
        """This shape with what ``other`` adds to it, unless the two contradict each other."""
        merged = self.merge(other)
        return self if merged is None else merged

    def relax(self, other: Shape) -> Shape:
        """The most exact shape that covers both possibilities."""
        if self == other:
            return self
        if self is UNKNOWN_SHAPE or other is UNKNOWN_SHAPE or len(self) != len(other):
            return UNKNOWN_SHAPE
        return Shape.of(map(relax_dims, self, other))

    def __getnewargs__(self) -> tuple[Dim, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return f"[{', '.join(map(str, self))}]"


class _UnknownRank(Shape):
    __slots__ = ()

    def __len__(self) -> int:
        raise Undetermined("the rank is unknown")

    def __iter__(self) -> Iterator[Dim]:
        raise Undetermined("the rank is unknown")

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: Any, /) -> Any:
        if isinstance(index, slice):
            return SCALAR if index.stop == 0 else self
        return UNKNOWN

    def _stay_unknown(self, *_: Any, **__: Any) -> Shape:
        return self

    __add__ = __radd__ = replaced = inserted = without = transposed = substitute = relax = _stay_unknown

    @property
    def rank(self) -> None:
        return None

    @property
    def size(self) -> Dim:
        return UNKNOWN

    @property
    def static(self) -> None:
        return None

    def merge(self, other: Shape) -> Shape:
        return other

    def __reduce__(self) -> str:
        return "UNKNOWN_SHAPE"

    def __repr__(self) -> str:
        return "[...]"


MAX_RANK = 254
"""The highest rank that TensorFlow can represent."""
SCALAR = Shape()
UNKNOWN_SHAPE: Shape = tuple.__new__(_UnknownRank, (...,))


def _as_dim(given: object) -> Dim:
    if given is None:
        return UNKNOWN
    if isinstance(given, Expr):
        return given
    if isinstance(given, str):
        from shapelint.types.parsing import parse_dim

        return parse_dim(given)
    if isinstance(given, SupportsIndex):
        return operator.index(given)
    raise UsageError(f"{given!r} is not a size: give Shape numbers, names and None, each as an argument")


def numbers_only(shape: Shape) -> Shape:
    """``shape`` as TensorFlow's importer sees it: each dim that is not a number is unknown."""
    return Shape.of([dim if isinstance(dim, int) else UNKNOWN for dim in shape]) if shape.symbols else shape


def simpler(a: Dim, b: Dim) -> Dim:
    """The more useful spelling of two dims that are equal: a number, else a short formula over input sizes."""
    if a is b or isinstance(a, int) or b is UNKNOWN:
        return a
    if isinstance(b, int) or a is UNKNOWN:
        return b
    return min(a, b, key=lambda dim: (any(map(is_data_dependent, dim.symbols)), dim.weight, str(dim)))


def relax_dims(a: Dim, b: Dim) -> Dim:
    """The most exact dim that covers both possibilities."""
    return a if a == b else UNKNOWN

"""Everything that is known about one tensor."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias, TypeVar

from attrs import evolve, frozen

from shapelint.types.conditions import MAYBE, Condition, eq
from shapelint.types.dims import UNKNOWN, Dim, Expr, Substitution, substitute
from shapelint.types.dtypes import DType
from shapelint.types.fed import Fed
from shapelint.types.ranges import ANY_VALUE, Ascending, ColumnRanges, Ranged, Truths, ValueRange, range_of_elements
from shapelint.types.shape import UNKNOWN_SHAPE, Shape, relax_dims, simpler
from shapelint.types.symbols import Symbol

if TYPE_CHECKING:
    from typing_extensions import Self

MAX_VALUE_SIZE = 1024
"""The most elements of one tensor that are tracked."""
MAX_FLOATS = 16
"""Floats rarely decide a shape. Tracking them costs time downstream, and keeps like nodes from sharing a result."""
_NARROW_BITS = 16
_MAX_UNIFORM_SIZE = 16

Element: TypeAlias = Any
"""One element of a value, according to the tensor's dtype: a `Dim` for integers, a `Truth` for booleans, ``bytes``
for strings, and for floats a ``float``, or an `Expr` or `Ratio` that it equals. Any may be `UNKNOWN`."""
Value: TypeAlias = tuple[Element, ...]
"""A tensor's elements in row-major order."""


class Rounding(enum.Flag):
    """How a float that was rounded may differ from its ratio, where that is a whole number or a half.

    Elsewhere it is so near to its ratio that both have the same floor, ceiling and nearest integer.
    """

    NEITHER = 0
    BELOW = enum.auto()
    ABOVE = enum.auto()


@frozen(cache_hash=True)
class Ratio:
    """A float that is a symbolic integer over a number, such as half of a size."""

    numerator: Expr
    denominator: int
    rounding: Rounding | None = None
    """``None`` if the float is exactly that. Its denominator is then a power of two."""

    @property
    def symbols(self) -> frozenset[Symbol]:
        return self.numerator.symbols

    def substitute(self, sizes: Substitution) -> Element:
        numerator = substitute(self.numerator, sizes)
        if isinstance(numerator, int):
            return numerator / self.denominator if self.rounding is None else UNKNOWN
        return UNKNOWN if numerator is UNKNOWN else evolve(self, numerator=numerator)

    def __repr__(self) -> str:
        return f"{'' if self.rounding is None else 'about '}({self.numerator}) / {self.denominator}"


_CLASS_BY_KIND: dict[str, type[Handle]] = {}
_HandleClass = TypeVar("_HandleClass", bound="type[Handle]")


def handle_kinds(*kinds: str) -> Callable[[_HandleClass], _HandleClass]:
    """A decorator that makes ``Handle(kind, ...)`` an instance of a subclass, for each of ``kinds``."""

    def register(cls: _HandleClass) -> _HandleClass:
        _CLASS_BY_KIND.update(dict.fromkeys(kinds, cls))
        return cls

    return register


@frozen(cache_hash=True)
class Handle:
    """What a resource, a variant or a reference stands for. The kinds that know more have subclasses."""

    kind: str
    """``"variable"``, ``"list"``, ``"queue"``, ``"dataset"`` and so on."""
    parts: tuple[TensorType, ...] = ()
    """The types of what it holds: a variable's value, a list's elements, the components of a queue's."""
    declared: tuple[Shape, ...] = ()
    """For each part, the shape that the kernels hold writes to, if they do."""
    length: Dim = UNKNOWN
    empty: bool = False
    """Nothing has been put in, so ``parts`` says only what was declared."""
    resources: frozenset[str] = frozenset()
    """The mutable resources that this may refer to; none if that is unknown, or if it is a plain value."""

    survives_opaque_ops: ClassVar[bool] = False
    """What it holds is taken to keep its type when a node that is not understood gets the handle."""
    counters: ClassVar[tuple[str, ...]] = ()
    """The fields that may be induction variables of a loop."""

    def __new__(cls, kind: str = "", *_: object, **__: object) -> Any:
        return object.__new__(_CLASS_BY_KIND.get(kind, cls))

    def relax(self, other: Handle) -> Handle | None:
        """The most exact handle that covers both possibilities, if there is one."""
        if self.kind != other.kind:
            return None
        if self.empty != other.empty:
            parts = other.parts if self.empty else self.parts
        elif len(self.parts) == len(other.parts):
            parts = relax_all(self.parts, other.parts)
        else:
            return None
        return Handle(
            self.kind,
            parts,
            tuple(a.relax(b) for a, b in zip(self.declared, other.declared)),
            relax_dims(self.length, other.length),
            self.empty and other.empty,
            self.resources | other.resources if self.resources and other.resources else frozenset(),
        )

    def merge(self, other: Handle) -> Self | None:
        """What two descriptions of one handle say together; ``None`` if they contradict each other."""
        if self.kind != other.kind or len(self.parts) != len(other.parts) or eq(self.length, other.length) is False:
            return None
        parts = [merged for a, b in zip(self.parts, other.parts) if (merged := a.merge(b)) is not None]
        if len(parts) != len(self.parts):
            return None
        return evolve(
            self,
            parts=tuple(parts),
            length=simpler(self.length, other.length),
            resources=self.resources or other.resources,
        )

    def substitute(self, sizes: Substitution) -> Self:
        return evolve(
            self,
            parts=tuple(part.substitute(sizes) for part in self.parts),
            declared=tuple(shape.substitute(sizes) for shape in self.declared),
            length=substitute(self.length, sizes),
        )

    def with_parts(self, parts: tuple[TensorType, ...]) -> Self:
        """A like container that holds other elements."""
        return evolve(self, parts=parts)

    def shapes(self) -> Iterator[Shape]:
        """Every dim that the handle has apart from those of its parts."""
        yield from self.declared
        yield Shape(self.length)

    @property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*[part.symbols for part in self.parts], *[shape.symbols for shape in self.shapes()])

    def summary(self) -> Handle:
        """This handle without what it knows of single elements."""
        return self


class TensorType(NamedTuple):
    """The abstract value of a tensor. ``None`` in a field means that it is unknown."""

    dtype: DType | None = None
    shape: Shape = UNKNOWN_SHAPE
    value: Value | None = None
    """The content of a small tensor, whose shape is then static."""
    handle: Handle | None = None
    dead: bool = False
    """No run computes this tensor: it lies on a branch that is never taken."""
    range: Ranged | None = None
    """What the elements of an integer tensor lie between, where ``value`` does not tell. Read it with `range_of`."""

    def relax(self, other: TensorType) -> TensorType:
        """The most exact type that covers both possibilities. A dead tensor is no possibility."""
        if self == other or (other.dead and not self.dead):
            return self
        if self.dead and not other.dead:
            return other
        value = None
        if self.value is not None and other.value is not None and self.shape == other.shape:
            value = known_value([a if a == b else UNKNOWN for a, b in zip(self.value, other.value)])
        return TensorType(
            self.dtype if self.dtype is other.dtype else None,
            self.shape.relax(other.shape),
            value,
            self.handle.relax(other.handle) if self.handle and other.handle else None,
            self.dead,
            _relax_ranges(self, other),
        )

    def merge(self, other: TensorType) -> TensorType | None:
        """What two descriptions of one tensor say together; ``None`` if they contradict each other."""
        shape = self.shape.merge(other.shape)
        if shape is None or (self.dtype and other.dtype and self.dtype is not other.dtype):
            return None
        value, handle = other.value if self.value is None else self.value, self.handle or other.handle
        if self.value and other.value:
            pairs = list(zip(self.value, other.value))
            if any(a != b and not isinstance(a, _SYMBOLIC) and not isinstance(b, _SYMBOLIC) for a, b in pairs):
                return None
            value = tuple(min(pair, key=lambda x: (x is UNKNOWN, isinstance(x, _SYMBOLIC), str(x))) for pair in pairs)
        if self.handle and other.handle and (handle := self.handle.merge(other.handle)) is None:
            return None
        return TensorType(
            self.dtype or other.dtype, shape, value, handle, self.dead or other.dead, self.range or other.range
        )

    @property
    def symbols(self) -> frozenset[Symbol]:
        """The names of the sizes that this type mentions."""
        found = self.shape.symbols
        for element in self.value or ():
            if isinstance(element, _SYMBOLIC):
                found |= element.symbols
        if self.handle:
            found |= self.handle.symbols
        return found | self.range.symbols if self.range else found

    def substitute(self, sizes: Substitution) -> TensorType:
        """This type with symbols replaced, as by concrete sizes."""
        value = self.value and known_value([_substitute_element(element, sizes) for element in self.value])
        handle = self.handle and self.handle.substitute(sizes)
        elements = self.range and self.range.substitute(sizes)
        return TensorType(self.dtype, self.shape.substitute(sizes), value, handle, self.dead, elements)

    def __repr__(self) -> str:
        held = ""
        if self.handle and self.handle.parts and not (self.dtype and self.dtype.is_ref):
            held = f"<{', '.join(map(repr, self.handle.parts))}>"
        return f"{self.dtype or '?'}{self.shape}{held}"


_SYMBOLIC = (Expr, Condition, Ratio)
_WHOLE_NUMBERS = frozenset([int, bool, Expr])


def _relax_ranges(a: TensorType, b: TensorType) -> Ranged | None:
    if a.range == b.range and not (a.range and (a.value or b.value)):
        return a.range
    if a.dtype and a.dtype.is_integer and (whole := ValueRange.between(*a.dtype.limits)) in (a.range, b.range):
        return whole
    return known_range(range_of(a).widened(range_of(b)))


def _substitute_element(element: Element, sizes: Substitution) -> Element:
    if isinstance(element, Condition | Ratio):
        return element.substitute(sizes)
    return substitute(element, sizes) if isinstance(element, Expr) else element


def known_value(elements: Sequence[Element]) -> Value | None:
    """``elements`` as a value, or ``None`` if there are too many or they say nothing."""
    if len(elements) > MAX_VALUE_SIZE:
        return None
    value = tuple(elements)
    if MAYBE in value:
        value = tuple([UNKNOWN if element is MAYBE else element for element in value])
    return None if value and value.count(UNKNOWN) == len(value) else value


def range_of(tensor: TensorType) -> ValueRange:
    """What the elements of an integer or boolean tensor lie between, by all that its type says."""
    dtype, value = tensor.dtype, tensor.value
    if value and _WHOLE_NUMBERS.issuperset(map(type, value)) and UNKNOWN not in value:
        is_integer = dtype is None or dtype.kind != "float"
        return range_of_elements([int(x) if type(x) is bool else x for x in value]) if is_integer else ANY_VALUE
    if tensor.range:
        return tensor.range.resolved()
    if dtype and dtype.kind == "bool":
        return ValueRange.between(0, 1)
    if dtype and dtype.kind == "uint" and dtype.bits <= _NARROW_BITS:
        return ValueRange.between(0, dtype.wrap(-1))
    return ANY_VALUE


def known_range(elements: ValueRange) -> ValueRange | None:
    """``elements`` as a type holds it: ``None`` if it says nothing."""
    return None if elements.is_open else elements


def fitted_to_shape(tensor: TensorType) -> TensorType:
    """``tensor`` without any content that is laid out for another shape, and so cannot be true of it."""
    shape, elements = tensor.shape, tensor.range
    if tensor.value is not None and len(tensor.value) != shape.size:
        tensor = tensor._replace(value=None)
    if elements is None:
        return tensor
    if type(elements) is ColumnRanges and shape[-1:] != (len(elements.columns),):
        return tensor._replace(range=None)
    if type(elements) is Fed and elements.columns and shape[-1:] != (len(elements.columns),):
        return tensor._replace(range=evolve(elements, columns=None))
    if type(elements) is Ascending and shape.rank != 1:
        return tensor._replace(range=elements.resolved())
    return tensor


def with_range(tensor: TensorType, elements: Ranged | None) -> TensorType:
    """``tensor`` with this range. If that leaves a small tensor no choice, it gets the value instead."""
    count = tensor.shape.size
    if isinstance(elements, ValueRange | Truths) and isinstance(count, int) and 0 < count <= _MAX_UNIFORM_SIZE:
        only: Element = elements.resolved().only_value
        if isinstance(elements, Truths):
            only = elements.all_true if count == 1 else UNKNOWN if only is UNKNOWN else bool(only)
        elif only is not UNKNOWN and tensor.dtype and tensor.dtype.kind == "bool":
            only = eq(only, 1)
        if value := known_value([only] * count):
            return tensor._replace(value=value, range=None)
    says_nothing = elements in (ANY_VALUE, Truths(MAYBE, MAYBE))
    return fitted_to_shape(tensor._replace(range=None if says_nothing else elements))


def valued(shape: Shape, elements: Sequence[Element] | None) -> TensorType:
    """A shape function's result that has content. Its dtype is filled in from the op's declaration."""
    return TensorType(None, shape, None if elements is None else known_value(elements))


def relax_all(these: Iterable[TensorType], those: Iterable[TensorType]) -> tuple[TensorType, ...]:
    return tuple(map(TensorType.relax, these, those))

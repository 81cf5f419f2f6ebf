"""What is known of a TensorList, and how writes and reads bear on it.

A list is a value: each write gives a new one. It has a declared element shape, which writes must fit but which may
leave sizes open, so its elements can differ. Slots that were never set read as zeros, of a shape that the list's
declaration, the reader's and failing that the other elements supply.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.common.handles import check_dtype, container, held_to, prove_known_handle
from shapelint.ops.common.positions import check_range
from shapelint.registry import Operator
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.rules.matching import ANYTHING, equal_to, match, op
from shapelint.types import (
    MAX_RANK,
    SCALAR,
    UNKNOWN,
    UNKNOWN_SHAPE,
    Dim,
    DType,
    Handle,
    ListHandle,
    Shape,
    TensorType,
    Truth,
    all_of,
    eq,
    ge,
    lt,
    valued,
)
from shapelint.types.shape import simpler

OPEN = -1
"""A size or a rank that is known to be declared as open. `UNKNOWN` means that the declaration is not known."""

MAX_SLOTS = 32
"""The longest list whose elements are told apart."""


class Declaration(NamedTuple):
    """An ``element_shape``."""

    sizes: Shape = UNKNOWN_SHAPE
    rank: Dim = UNKNOWN

    @classmethod
    def read(cls, c: InferenceContext, element_shape: Input, is_checked_on_import: bool = True) -> Declaration:
        rank, sizes = element_shape.ranked(max_rank=1).rank, element_shape.value()
        if rank == 0:
            only = element_shape.element()
            message = "a scalar element shape must be -1, for an unknown rank, but is {}"
            c.require(only == OPEN or not isinstance(only, int), message, only)
            c.prove(eq(only, OPEN), "a scalar element shape may not be -1", concern=Concern.UNKNOWN_CONTENT)
            if only is UNKNOWN and is_checked_on_import:
                c.import_error("a scalar element shape must be the constant -1, but its value is not known")
            return cls(UNKNOWN_SHAPE, OPEN)
        if sizes is None or len(sizes) > MAX_RANK:
            return cls()
        for size in sizes:
            c.require(ge(size, OPEN), "the element shape holds the size {}", size)
        return cls(Shape.of(size if size == OPEN or ge(size, 0) is True else UNKNOWN for size in sizes), len(sizes))

    @classmethod
    def of(cls, shape: Shape) -> Declaration:
        """What an attr declares."""
        if shape.rank is None:
            return cls(UNKNOWN_SHAPE, OPEN)
        return cls(Shape.of(OPEN if size is UNKNOWN else size for size in shape), shape.rank)

    @property
    def shape(self) -> Shape:
        return self.sizes if self.sizes.rank is None else Shape.of(UNKNOWN if n == OPEN else n for n in self.sizes)

    @property
    def is_known(self) -> bool:
        return self.rank == OPEN or (self.sizes.rank is not None and UNKNOWN not in self.sizes)

    def leaves_open(self, axis: int) -> bool:
        return self.rank == OPEN or self.sizes[axis] == OPEN

    def merged(self, other: Declaration) -> Declaration:
        """What two declarations that agree say together."""
        if OPEN in (self.rank, other.rank):
            return other if self.rank == OPEN else self
        if self.sizes.rank is None or other.sizes.rank is None:
            return Declaration()
        sizes = (b if a == OPEN else a if b == OPEN else simpler(a, b) for a, b in zip(self.sizes, other.sizes))
        return self._replace(sizes=Shape.of(sizes))

    def as_tensor(self) -> TensorType:
        if self.rank == OPEN:
            return valued(SCALAR, [OPEN])
        return TensorType() if self.sizes.rank is None else valued(Shape(self.sizes.rank), self.sizes)


class ListState(NamedTuple):
    element: TensorType
    """Covers every element that is set; the declared shape while there is none."""
    declaration: Declaration = Declaration()
    length: Dim = UNKNOWN
    is_unwritten: bool = False
    is_dense: bool = False
    """Every slot is set."""
    capacity: Dim = UNKNOWN
    slots: tuple[Shape | None, ...] | None = None
    has_element: bool = False
    filled: Dim = UNKNOWN
    """How many of the first slots are set. Only a proof tracks it, since it makes each iteration of a loop differ."""

    @classmethod
    def new(cls, c: InferenceContext, element_shape: Input, element_dtype: DType) -> ListState:
        """A list of no slots."""
        declaration = Declaration.read(c, element_shape)
        element = TensorType(element_dtype, declaration.shape)
        empty = cls(element, declaration, 0, is_unwritten=declaration.is_known, is_dense=True, capacity=OPEN, slots=())
        return empty._replace(filled=0 if c.effects.is_proving else UNKNOWN)

    @classmethod
    def of(cls, c: InferenceContext, source: Input, /, element_dtype: DType | None = None) -> ListState:
        """The list in an input, which must hold the node's ``element_dtype``."""
        handle = container(c, source, "list")
        if handle is None:
            return cls(TensorType(element_dtype))
        check_dtype(c, handle.parts[0], element_dtype, "the list")
        return cls.held_in(handle)

    @classmethod
    def held_in(cls, handle: Handle) -> ListState:
        assert isinstance(handle, ListHandle)
        declaration = Declaration(handle.declared[0] if handle.declared else UNKNOWN_SHAPE, handle.declared_rank)
        element, length = handle.parts[0], handle.length
        return cls(
            element,
            declaration,
            length,
            handle.empty,
            handle.is_dense or ge(handle.filled, length) is True,
            handle.capacity,
            handle.slots,
            handle.has_element,
            handle.filled,
        )

    @property
    def is_all_set(self) -> Truth:
        return self.is_dense or ge(self.filled, self.length)

    @property
    def handle(self) -> ListHandle:
        return ListHandle(
            "list",
            (self.element,),
            (self.declaration.sizes,),
            self.length,
            self.is_unwritten,
            declared_rank=self.declaration.rank,
            is_dense=self.is_dense,
            capacity=self.capacity,
            slots=self.slots,
            has_element=self.has_element,
            filled=self.filled,
        )

    def resized(self, length: Dim) -> ListState:
        """The list cut to ``length``, or padded to it with unset slots."""
        slots = None
        if self.slots is not None and isinstance(length, int) and 0 <= length <= MAX_SLOTS:
            slots = (*self.slots, *[None] * length)[:length]
        is_dense = self.is_dense and ge(self.length, length) is True
        has_element = self.has_element and ge(length, self.length) is True
        filled = self.filled if self.filled == 0 or ge(length, self.length) is True else UNKNOWN
        return self._replace(length=length, slots=slots, is_dense=is_dense, has_element=has_element, filled=filled)

    def written(self, c: InferenceContext, item: TensorType, indices: Sequence[Dim]) -> ListState:
        """The list with slots set to something like ``item``, of a shape that the declaration must allow."""
        shape = held_to(c, self.declaration.shape, item.shape, "the shapes of the list's elements and of the new one")
        return self.holding(item._replace(dtype=item.dtype and item.dtype.base, shape=shape), indices)

    def holding(self, item: TensorType, indices: Sequence[Dim]) -> ListState:
        element = item if self.is_unwritten or (self.length == 1 and len(indices) == 1) else self.element.relax(item)
        written = self._replace(element=element, is_unwritten=False, has_element=self.has_element or len(indices) > 0)
        if self.filled is not UNKNOWN and list(indices) == [self.filled]:
            written = written._replace(filled=self.filled + 1)
        if self.slots is None or not all(isinstance(index, int) for index in indices):
            return written._replace(slots=None)
        slots = tuple(item.shape if index in indices else slot for index, slot in enumerate(self.slots))
        return written._replace(slots=slots, is_dense=None not in slots)

    def set_throughout(self, c: InferenceContext, item: TensorType) -> ListState:
        """The list with every slot set to something like ``item``."""
        indices = range(len(self.slots or ()))
        return self._replace(is_unwritten=True).written(c, item, indices)._replace(is_dense=True)

    def plus(self, c: InferenceContext, other: ListState) -> ListState:
        """The sum of two lists, slot by slot. A slot that is set in only one of them keeps that element."""
        length = c.same(self.length, other.length, "the lengths of the lists")
        held_to(c, self.declaration.shape, other.declaration.shape, "the element shapes of the lists")
        both = self.handle.relax(other.handle)
        assert both is not None
        declaration, is_dense = self.declaration.merged(other.declaration), self.is_dense or other.is_dense
        summed = self.held_in(both)._replace(declaration=declaration, length=length, is_dense=is_dense)
        if summed.is_unwritten:
            summed = summed._replace(element=summed.element._replace(shape=declaration.shape))
        if self.slots is None or other.slots is None:
            return summed
        pairs = zip(self.slots, other.slots)
        slots = tuple(b if a is None else a if b is None else a.refined(b) for a, b in pairs)
        return summed._replace(slots=slots, is_dense=None not in slots)

    def _zeros(self, reader: Declaration) -> Shape | None:
        """The shape that an unset slot gets without the help of other elements, unless it cannot get one."""
        shape = self.declaration.shape.merge(reader.shape)
        if shape is None or shape.rank is None:
            return None if shape is None or reader.rank == OPEN else shape
        return None if any(n is UNKNOWN and reader.leaves_open(axis) for axis, n in enumerate(shape)) else shape

    def item(self, c: InferenceContext, index: Dim, element_shape: Input) -> TensorType:
        """One element. The reader's declaration matters only for an unset slot."""
        if self.slots is not None and isinstance(index, int) and (slot := self.slots[index]) is not None:
            return self.element._replace(shape=slot)
        if self.is_dense and not self.is_unwritten:
            return self.element
        reader = Declaration.read(c, element_shape, is_checked_on_import=False)
        if self.is_unwritten:
            return TensorType(None, self.common_shape(c, reader, None))
        zeros = self._zeros(reader)
        if zeros is not None and self.slots is not None and isinstance(index, int):
            return TensorType(None, zeros)
        return TensorType(None, self.element.shape if zeros is None else self.element.shape.relax(zeros))

    def common_shape(self, c: InferenceContext, reader: Declaration, indices: Sequence[Dim] | None) -> Shape:
        """The one shape of the elements that a node takes together, which both declarations must allow."""
        shape = held_to(c, self.declaration.shape, reader.shape, "the list's element shape and the node's")
        if self.declaration.shape.static is not None:  # then the kernel does not look at the elements
            return shape
        taken = None
        if self.slots is not None and indices is not None and all(isinstance(index, int) for index in indices):
            taken = [slot for index, slot in enumerate(self.slots) if index in indices and slot is not None]
            for slot in taken:
                shape = held_to(c, shape, slot, "the shapes of the elements that the node takes")
        if self._zeros(reader) is None and self.declaration.is_known and (self.is_unwritten or taken == []):
            message = "the node takes no element that is set, and the declared shape {} is not fully known"
            c.fail(message, shape, code=Code.HANDLE_MISMATCH)
        count = self.length if indices is None else len(indices)
        if self._zeros(reader) is None and self.declaration.is_known:
            message = "the node takes no element, and the declared shape {} is not fully known"
            c.require(ge(count, 1), message, self.declaration.shape, code=Code.HANDLE_MISMATCH)
        takes_one = self._zeros(reader) is None or (self.is_dense and ge(count, 1) is True)
        return shape.refined(self.element.shape) if takes_one else shape


def check_indices(c: InferenceContext, indices: Input, length: Dim) -> None:
    """Check indices into a list one by one if they are known, and else by their range."""
    known = indices.value()
    if known is None or UNKNOWN in known:
        check_range(c, indices, [length])
    for index in known or ():
        if index is not UNKNOWN:
            is_inside = all_of(ge(index, 0), lt(index, length))
            c.require(is_inside, "index {} is out of range for a list of length {}", index, length)


_COUNTING = op(Operator.RANGE, equal_to(0), ANYTHING, equal_to(1))


def counts_from_zero(c: InferenceContext, indices: Input) -> bool:
    """Whether an input is 0, 1, 2 and so on."""
    if (value := indices.type.value) is not None:
        return value == tuple(range(len(value)))
    sources = c.effects.sources()
    return bool(sources and match(sources[indices.port], _COUNTING))


def prove_known_list(c: InferenceContext, source: Input, state: ListState) -> bool:
    """Whether the list's declaration is known, so that the shape rule could check against it."""
    prove_known_handle(c, source)
    if not state.declaration.is_known:
        c.cannot_prove("what the list was declared to hold is not known", concern=Concern.UNKNOWN_CONTENT)
    return state.declaration.is_known


def prove_known_declaration(c: InferenceContext, declaration: Declaration) -> None:
    message = "the content of input 'element_shape' is not known"
    c.prove(declaration.is_known, message, concern=Concern.UNKNOWN_CONTENT)

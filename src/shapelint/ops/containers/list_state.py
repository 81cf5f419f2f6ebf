"""What is known of a TensorList, and how writes and reads bear on it.

A list is a value: each write gives a new one. It has a declared element shape, which writes must fit but which may
leave sizes open, so its elements can differ. Slots that were never set read as zeros, of a shape that the list's
declaration, the reader's and failing that the other elements supply.
"""

from __future__ import annotations

from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.containers.handles import container, held_to
from shapelint.refiner import InferenceContext, Key
from shapelint.types import MAX_RANK, SCALAR, UNKNOWN, UNKNOWN_SHAPE, Dim, DType, Handle, Shape, TensorType, ge, valued

OPEN = -1
"""A size, or a rank, that a declaration leaves open. That is more than `UNKNOWN` says, which may be any declaration."""


class Declaration(NamedTuple):
    """An ``element_shape`` input."""

    sizes: Shape = UNKNOWN_SHAPE
    rank: Dim = UNKNOWN

    @classmethod
    def read(cls, c: InferenceContext, is_checked_on_import: bool = True) -> Declaration:
        key = "element_shape"
        rank, sizes = c.input(key, max_rank=1).rank, c.value(key)
        if rank == 0:
            message = "a scalar element shape must be -1, for an unknown rank, but is {}"
            c.require(c.constant(key) in (None, OPEN), message, c.element(key))
            if c.element(key) is UNKNOWN and is_checked_on_import and c.effects.is_plain_to_importer():
                c.fail("a scalar element shape must be the constant -1, but its value is not known")
            return cls(UNKNOWN_SHAPE, OPEN)
        if sizes is None or len(sizes) > MAX_RANK:
            return cls()
        for size in sizes:
            c.require(ge(size, OPEN), "the element shape holds the size {}", size)
        return cls(Shape.of(size if size == OPEN or ge(size, 0) is True else UNKNOWN for size in sizes), len(sizes))

    @property
    def shape(self) -> Shape:
        return self.sizes if self.sizes.rank is None else Shape.of(UNKNOWN if n == OPEN else n for n in self.sizes)

    @property
    def is_known(self) -> bool:
        return self.rank == OPEN or (self.sizes.rank is not None and UNKNOWN not in self.sizes)

    def leaves_open(self, axis: int) -> bool:
        return self.rank == OPEN or self.sizes[axis] == OPEN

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

    @classmethod
    def new(cls, c: InferenceContext, length: Dim) -> ListState:
        declaration = Declaration.read(c)
        element = TensorType(c.attr("element_dtype"), declaration.shape)
        return cls(element, declaration, length, is_unwritten=declaration.is_known, is_dense=length == 0)

    @classmethod
    def of(cls, c: InferenceContext, key: Key = "input_handle") -> ListState:
        """The list in an input, which must hold the node's ``element_dtype``."""
        handle = container(c, key, "list")
        dtype: DType | None = c.attr("element_dtype", None)
        if handle is None:
            return cls(TensorType(dtype))
        element = handle.parts[0]
        if dtype and element.dtype and element.dtype is not dtype:
            c.fail("the list holds {}, but the node uses it as {}", element.dtype, dtype, code=Code.HANDLE_MISMATCH)
        rank, dense, capacity = handle.facts or (UNKNOWN,) * 3
        declaration = Declaration(handle.declared[0] if handle.declared else UNKNOWN_SHAPE, rank)
        return cls(element, declaration, handle.length, handle.empty, dense == 1, capacity)

    @property
    def handle(self) -> Handle:
        facts = (self.declaration.rank, int(self.is_dense), self.capacity)
        return Handle("list", (self.element,), (self.declaration.sizes,), self.length, self.is_unwritten, facts=facts)

    def written(self, c: InferenceContext, item: TensorType) -> ListState:
        """The list with one more element like ``item``, of a shape that the declaration must allow."""
        shape = held_to(c, self.declaration.shape, item.shape, "the shapes of the list's elements and of the new one")
        item = item._replace(dtype=item.dtype and item.dtype.base, shape=shape)
        return self._replace(element=item if self.is_unwritten else self.element.relax(item), is_unwritten=False)

    def _zeros(self, reader: Declaration) -> Shape | None:
        """The shape that an unset slot gets without the help of other elements, unless it cannot get one."""
        shape = self.declaration.shape.merge(reader.shape)
        if shape is None or shape.rank is None:
            return None if shape is None or reader.rank == OPEN else shape
        return None if any(n is UNKNOWN and reader.leaves_open(axis) for axis, n in enumerate(shape)) else shape

    def item(self, c: InferenceContext) -> TensorType:
        """One element. The reader's declaration matters only for an unset slot."""
        if self.is_dense and not self.is_unwritten:
            return self.element
        reader = Declaration.read(c, is_checked_on_import=False)
        if self.is_unwritten:
            return TensorType(None, self.common_shape(c, reader))
        zeros = self._zeros(reader)
        return TensorType(None, self.element.shape if zeros is None else self.element.shape.relax(zeros))

    def common_shape(self, c: InferenceContext, reader: Declaration) -> Shape:
        """The one shape of the elements that a node takes together, which both declarations must allow."""
        declared = held_to(c, self.declaration.shape, reader.shape, "the list's element shape and the node's")
        if self._zeros(reader) is None:
            if self.is_unwritten:
                message = "the list has no element that is set, and the declared shape {} is not fully known"
                c.fail(message, declared, code=Code.HANDLE_MISMATCH)
        elif not (self.is_dense and ge(self.length, 1) is True):
            return declared
        return declared.merge(self.element.shape) or declared

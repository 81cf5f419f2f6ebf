"""One input of a node, as a rule gets it."""

from __future__ import annotations

from typing import TypeAlias

from shapelint.rules.checker import Checker
from shapelint.rules.constraint import Concern
from shapelint.types import (
    MAX_RANK,
    MAX_VALUE_SIZE,
    UNKNOWN,
    UNKNOWN_SHAPE,
    Dim,
    DType,
    Element,
    Handle,
    Shape,
    TensorType,
    Value,
    eq,
    ge,
    range_of,
)


class Input:
    """Its fields say what is known. Its methods *ask*: in a proof, a question without an answer is an obligation."""

    __slots__ = ("_c", "port", "shape", "type")

    def __init__(self, c: Checker, port: int) -> None:
        self._c = c
        self.port = port
        """Its position among the node's inputs."""
        self.type: TensorType = c.arguments[port]
        self.shape: Shape = self.type.shape

    @property
    def name(self) -> str:
        """What a message calls it: ``bias``, or ``values[2]``."""
        assert self._c.op.inputs is not None
        return self._c.op.inputs.name(self.port)

    @property
    def dtype(self) -> DType | None:
        return self.type.dtype

    @property
    def handle(self) -> Handle | None:
        return self.type.handle

    def __repr__(self) -> str:
        return f"input '{self.name}'"

    def ranked(self, rank: int | None = None, *, min_rank: int = 0, max_rank: int = MAX_RANK) -> Shape:
        """The shape, with its rank checked. With ``rank`` the result has that rank; with bounds it may have none."""
        shape = self.shape
        if rank is not None:
            min_rank = max_rank = rank
        if shape is UNKNOWN_SHAPE:
            if min_rank or max_rank < MAX_RANK:
                self._c.note_unanswered(Concern.UNKNOWN_SHAPE, self.port)
            return Shape.unknown(rank)
        if not min_rank <= len(shape) <= max_rank:
            self._c.ranked(shape, str(self), min_rank=min_rank, max_rank=max_rank)
        return shape

    def value(self) -> Value | None:
        """The elements, if their number is known and small. Any of them may be symbolic or `UNKNOWN`."""
        value = self.type.value
        if value is None and self.shape.size == 0:
            return ()
        if value is None or UNKNOWN in value:
            self._c.note_unanswered(Concern.UNKNOWN_CONTENT, self.port)
        if value is None and isinstance(count := self.shape.size, int) and count <= MAX_VALUE_SIZE:
            return (UNKNOWN,) * count
        return value

    def element(self) -> Element:
        """The only element, or `UNKNOWN`. This checks no rank."""
        value = self.type.value
        element = value[0] if value is not None and len(value) == 1 else UNKNOWN
        if element is UNKNOWN:
            self._c.note_unanswered(Concern.UNKNOWN_CONTENT, self.port)
        return element

    def scalar(self) -> Element:
        """The element, or `UNKNOWN`, of an input that must have rank 0."""
        self.ranked(0)
        return self.element()

    def constant(self) -> int | None:
        """The only element of an integer input, if it is a known number. This checks no rank."""
        if isinstance(element := self.element(), int):
            return element
        self._c.note_unanswered(Concern.UNKNOWN_CONTENT, self.port)
        return None

    def constants(self) -> tuple[int, ...] | None:
        """The elements of an integer input, if all are known numbers. This checks no rank."""
        value = self.value()
        if value is not None and all(isinstance(element, int) for element in value):
            return value
        self._c.note_unanswered(Concern.UNKNOWN_CONTENT, self.port)
        return None

    def as_shape(self, *, min_rank: int = 1) -> Shape:
        """The shape that a vector of sizes spells. With ``min_rank=0``, a scalar counts as a vector of one."""
        self.ranked(min_rank=min_rank, max_rank=1)
        sizes = self.value()
        if sizes is None or len(sizes) > MAX_RANK:
            return UNKNOWN_SHAPE
        for size in sizes:
            if (is_size := ge(size, 0)) is not True:
                self._c.require(is_size, "input '{}' holds the negative size {}", self.name, size)
        return Shape.of(sizes)

    def least(self) -> Dim:
        """A lower bound of the elements of an integer input, or `UNKNOWN`."""
        return self._bound(range_of(self.type).low.value)

    def greatest(self) -> Dim:
        """An upper bound of the elements of an integer input, or `UNKNOWN`."""
        return self._bound(range_of(self.type).high.value)

    def _bound(self, bound: Dim) -> Dim:
        if bound is UNKNOWN:
            self._c.prove(eq(self.shape.size, 0), "the range of input '{}' is not known", self.name)
        return bound


Inputs: TypeAlias = tuple[Input, ...]
"""The tensors of a list input."""

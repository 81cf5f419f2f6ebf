"""What an op is like, apart from what it computes. The walk and the checks ask for these, and know no op's name."""

from __future__ import annotations

import enum
from functools import cached_property
from typing import TypeVar

from attrs import frozen

_Kind = TypeVar("_Kind")


class _Named(enum.Enum):
    """Members hash by identity. Sets of traits are asked at every turn, and `enum` would hash a name in Python."""

    __hash__ = object.__hash__


class Trait(_Named):
    """A trait that an op simply has or lacks."""

    # At the edges of a graph
    INPUT = enum.auto()
    """Its output comes from the client."""
    MUST_BE_FED = enum.auto()
    """It is an input that has no value of its own."""
    RESULT = enum.auto()
    """It marks its input as a result of a function that was dumped as a graph."""
    CONSTANT = enum.auto()
    """Its output is its attr ``value``."""
    STEP_BOUNDARY = enum.auto()
    """It is found only in the graphs that the runtime makes for one step."""
    GROUP = enum.auto()
    """It does nothing, and is there for its control inputs."""

    # Data
    DATA_SOURCE = enum.auto()
    """It brings data in, with the shapes that the user declared."""
    DATA_SUPPLY = enum.auto()
    """It fills a queue or makes a dataset."""
    BATCHING = enum.auto()
    """It makes a dataset of batches."""
    NEXT_ELEMENT = enum.auto()
    """It takes an element from the iterator in its first input."""
    EXAMPLE_PARSER = enum.auto()
    """Its first input holds serialized ``tf.Example`` messages."""
    CHECKPOINTING = enum.auto()
    """It writes or reads a checkpoint."""
    RESTORE = enum.auto()
    """Its outputs are the tensors of a checkpoint, whose keys and slices are its second and third inputs."""

    # Running code
    CONDITIONAL = enum.auto()
    """It runs one of two functions, as its first input says."""
    CALLBACK = enum.auto()
    """It calls a Python function that is not in the graph."""
    MODULE_CALL = enum.auto()
    """It runs a StableHLO module."""
    ON_ELEMENTS = enum.auto()
    """Its functions only combine or compare single elements."""
    ASSERTION = enum.auto()
    """It is there to fail."""
    INLINED = enum.auto()
    """TensorFlow puts the function's body in the node's place, and then prunes what no used result needs."""
    LOOP = enum.auto()
    """It runs a function repeatedly, and that function's results are its next arguments and at last the outputs."""

    # What its outputs hold
    COPY = enum.auto()
    """Each output that is alive equals the input at the same position."""
    RESHAPE = enum.auto()
    """Its output has the elements of its first input, in the same order."""
    REPEAT = enum.auto()
    """Its output repeats its first input, whose axes go where attr ``broadcast_dimensions`` says."""
    SELECTION = enum.auto()
    """Each element of its outputs is one of an input's, and its range rule takes any dtype."""
    ELEMENTWISE = enum.auto()
    """Each element of its output follows from the inputs' elements at the same position, after broadcasting."""
    COMMUTATIVE = enum.auto()
    """The order of its inputs does not matter."""
    MEASURE = enum.auto()
    """Its outputs are sizes of its inputs."""
    RANDOM = enum.auto()
    """It draws from a generator that each run moves on."""
    UNIFORM = enum.auto()
    """It draws floats evenly from 0 to 1."""
    BATCH_NORMALIZATION = enum.auto()
    """Its outputs after the first are the statistics of a batch."""
    CROSS_ENTROPY = enum.auto()
    """It holds the logits in its first input against labels."""
    FINITENESS_TEST = enum.auto()
    """It tells which elements are NaN or infinite."""


class Operator(_Named):
    """What an op computes, where several ops compute the same or where an idiom is made of it."""

    ADD = enum.auto()
    SUBTRACT = enum.auto()
    MULTIPLY = enum.auto()
    DIVIDE = enum.auto()
    """Of integers, the quotient is rounded towards zero."""
    TRUNCATE_DIVIDE = enum.auto()
    """The quotient is rounded towards zero, of floats too."""
    FLOOR_DIVIDE = enum.auto()
    FLOOR_MODULO = enum.auto()
    NEGATE = enum.auto()
    MINIMUM = enum.auto()
    MAXIMUM = enum.auto()
    SQUARE = enum.auto()
    SQUARE_ROOT = enum.auto()
    EXPONENTIAL = enum.auto()
    LOGARITHM = enum.auto()
    LOGISTIC = enum.auto()
    SOFTMAX = enum.auto()
    FLOOR = enum.auto()
    CEILING = enum.auto()
    ROUND = enum.auto()
    """To the nearest whole number, and from a tie to the even one."""
    CAST = enum.auto()

    EQUAL = enum.auto()
    NOT_EQUAL = enum.auto()
    LESS = enum.auto()
    LESS_OR_EQUAL = enum.auto()
    GREATER = enum.auto()
    GREATER_OR_EQUAL = enum.auto()
    IS_FINITE = enum.auto()
    AND = enum.auto()
    OR = enum.auto()
    NOT = enum.auto()
    SELECT = enum.auto()

    RANGE = enum.auto()
    ONE_HOT = enum.auto()
    TRANSPOSE = enum.auto()
    GATHER = enum.auto()
    BROADCAST = enum.auto()
    TILE = enum.auto()
    SLICE = enum.auto()
    STRIDED_SLICE = enum.auto()
    CONCATENATE = enum.auto()
    """Along the axis in its last input."""
    PARTITION = enum.auto()
    """Each row of its first input goes to one of its outputs."""
    GREATEST = enum.auto()
    """Along the axes in its second input."""
    SUM = enum.auto()
    SEGMENT_SUM = enum.auto()
    """Into the segments that its second input names. A negative id names none."""
    MEAN = enum.auto()
    POSITION_OF_EXTREME = enum.auto()
    """Along the axis in its second input."""
    SPARSE_SLICE = enum.auto()
    """Of the sparse tensor in its first three inputs, from the position in its fourth."""
    BIN_COUNT = enum.auto()
    """Of its first input, into as many bins as its second says, with the weights in its third."""
    BROADCAST_AXES = enum.auto()
    """For each of two shapes, the axes along which it is broadcast to the other."""


class Makes(_Named):
    """The resource that an op's first output refers to."""

    VARIABLE = enum.auto()
    TABLE = enum.auto()
    """One that an initializer fills once."""
    ITERATOR = enum.auto()
    ARRAY = enum.auto()


class Access(_Named):
    """What an op does with the variable, table or iterator in its first input."""

    READ = enum.auto()
    """It needs the resource to be filled, and puts nothing in."""
    ASSIGN = enum.auto()
    """It replaces the variable's value by its second input."""
    ADJUST = enum.auto()
    """It adds its second input to the variable, or subtracts it."""
    IMPORT = enum.auto()
    """It replaces the table's content."""
    TEST = enum.auto()
    """It tells whether the variable has a value."""


class SlotAccess(_Named):
    """What an op does with the array in its first input. The slots that it reads or writes are in its second."""

    READ = enum.auto()
    WRITE = enum.auto()
    READ_ALL = enum.auto()
    COUNT = enum.auto()


class Role(_Named):
    """The part that an op plays in dataflow (v1) control."""

    SWITCH = enum.auto()
    """Kills the outputs that its last input does not select."""
    MERGE = enum.auto()
    """Runs if any input is alive, and may close a cycle."""
    TRIGGER = enum.auto()
    """Runs even if its control inputs are dead."""
    ENTER = enum.auto()
    EXIT = enum.auto()
    NEXT_ITERATION = enum.auto()
    LOOP_CONDITION = enum.auto()


class Storage(_Named):
    """Where an op keeps its first output, if not in memory that it allocates."""

    CONSTANT = enum.auto()
    """In the model, for as long as that is loaded."""
    ALIAS = enum.auto()
    """Where its first input is. So are its other outputs."""
    IN_PLACE = enum.auto()
    """Over an input of the same size that nothing else will read, if there is one."""
    UPDATE = enum.auto()
    """In the container that is its first input, which it grows or shrinks."""


@frozen
class Calls:
    """The op hands its inputs to a function, and gives that function's results."""

    first_operand: int = 0
    """The position of the input that is the first argument."""


@frozen
class OperandTrait:
    """A trait that is about one input. Its name is resolved when the op is defined."""

    operand: str


class FailsOnIntegers(OperandTrait):
    """The op is element-wise, and fails on some integers in that input, as a division does on 0."""


class ClampsIndices(OperandTrait):
    """The op takes any integers in that input, and nothing that is known of its outputs follows from them."""


class ReadsTableFile(OperandTrait):
    """The op fills a table from the file whose path is in that input."""


class FillsTable(OperandTrait):
    """The op fills the table in its first input, with the keys in that one."""


class Traits(frozenset[object]):
    """An op's traits. Test for one with ``in``, and ask which of a kind it has with `get`."""

    def get(self, kind: type[_Kind]) -> _Kind | None:
        for trait in self:
            if isinstance(trait, kind):
                return trait
        return None

    @cached_property
    def role(self) -> Role | None:
        return self.get(Role)

    @cached_property
    def operator(self) -> Operator | None:
        return self.get(Operator)

    @cached_property
    def first_operand(self) -> int | None:
        """The input that is the first argument of the op's function, if it `Calls` one."""
        calls = self.get(Calls)
        return calls.first_operand if calls else None

    def operand_of(self, argument: int) -> int | None:
        """The input that the op passes as one argument of its function, if it `Calls` one."""
        return None if self.first_operand is None else self.first_operand + argument


NO_TRAITS = Traits()
INLINED_CALL = Traits([Calls(), Trait.INLINED])
"""Also the traits of a function that is used as an op."""

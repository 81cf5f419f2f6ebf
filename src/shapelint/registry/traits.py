"""What an op is to the graph around it, apart from the shapes that it gives. The walk knows these, and no op's name."""

from __future__ import annotations

import enum
from typing import NamedTuple


class Role(enum.Enum):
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


class Traits(NamedTuple):
    role: Role | None = None
    is_input: bool = False
    """Its output comes from the client."""
    must_be_fed: bool = False
    """It is an input that has no value of its own."""
    is_result: bool = False
    """It marks its input as a result of a function that was dumped as a graph."""
    is_loop: bool = False
    """It runs a function repeatedly, and that function's results are its next arguments and at last the outputs."""
    first_operand: int | None = None
    """For an op that hands its inputs to a function and gives its results, the input that is the first argument."""
    is_inlined: bool = False
    """TensorFlow puts the function's body in the node's place, and then prunes what no used result needs."""

    def operand_of(self, argument: int) -> int | None:
        """The input that the op passes as one argument of its function, if it is of the kind that does."""
        return None if self.first_operand is None else self.first_operand + argument


PLAIN = Traits()
INLINED_CALL = Traits(first_operand=0, is_inlined=True)
"""Also the traits of a function that is used as an op."""

_BY_OPS = {
    "Switch RefSwitch _SwitchN": Traits(Role.SWITCH),
    "Merge RefMerge _XlaMerge": Traits(Role.MERGE),
    "ControlTrigger": Traits(Role.TRIGGER),
    "Enter RefEnter": Traits(Role.ENTER),
    "Exit RefExit": Traits(Role.EXIT),
    "NextIteration RefNextIteration": Traits(Role.NEXT_ITERATION),
    "LoopCond": Traits(Role.LOOP_CONDITION),
    "Placeholder PlaceholderV2": Traits(is_input=True, must_be_fed=True),
    "PlaceholderWithDefault _Arg _DeviceArg": Traits(is_input=True),
    "_Retval _DeviceRetval": Traits(is_result=True),
    "PartitionedCall StatefulPartitionedCall": INLINED_CALL,
    "TPUPartitionedCall XlaLaunch XlaLaunchV2": Traits(first_operand=0),
    "RemoteCall If StatelessIf _If XlaIf Case StatelessCase": Traits(first_operand=1),
    "While StatelessWhile _While XlaWhile RiscWhile": Traits(is_loop=True, first_operand=0),
    "For": Traits(is_loop=True, first_operand=2),  # the counter stands where the third input, `delta`, does
}
_TRAITS = {op: traits for ops, traits in _BY_OPS.items() for op in ops.split()}


def traits_of(op: str) -> Traits:
    return _TRAITS.get(op, PLAIN)

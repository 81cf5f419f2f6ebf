"""TensorArrays, whose slots must be written once, and before they are read."""

from collections.abc import Sequence

from shapelint.ops.common.ranges import is_empty
from shapelint.ops.containers.arrays import counts_from_zero, slots_written, written_shape
from shapelint.registry.companions import proof_fn
from shapelint.rules import InferenceContext
from shapelint.rules.constraint import SLOT_MAY_BE_USED_UP
from shapelint.types import UNKNOWN, ArrayHandle, TensorType, any_of, lt, range_of

Outputs = Sequence[TensorType]


@proof_fn("TensorArrayV3 TensorArraySizeV3")
def declaration(c: InferenceContext, outputs: Outputs) -> None:
    c.prove_known_shapes()


def _access(c: InferenceContext, indices: str, *, uses_up: bool) -> None:
    c.prove_known_shapes()
    shape = written_shape(c)
    if shape.rank is None or UNKNOWN in shape:
        c.cannot_prove("the array's elements may differ in shape")
    if c.input(indices).rank and not counts_from_zero(c, indices):
        c.cannot_prove("an index may be repeated")
    if uses_up:
        c.cannot_prove(SLOT_MAY_BE_USED_UP)


@proof_fn("TensorArrayWriteV3 TensorArrayScatterV3")
def write(c: InferenceContext, outputs: Outputs) -> None:
    _access(c, "index" if c.has_input("index") else "indices", uses_up=True)


@proof_fn("TensorArrayReadV3 TensorArrayGatherV3")
def read(c: InferenceContext, outputs: Outputs) -> None:
    name, array = "index" if c.has_input("index") else "indices", c.tensor("handle").handle
    _access(c, name, uses_up=not isinstance(array, ArrayHandle) or not array.is_forward or array.clears_on_read)
    is_written = lt(range_of(c.tensor(name)).high.value, slots_written(c))
    c.prove(any_of(is_empty(c.input(name)), is_written), "a slot may be read before it is written")

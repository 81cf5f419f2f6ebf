"""TensorArrays, whose slots must be written once, and before they are read."""

from collections.abc import Sequence

from shapelint.ops.containers.arrays import as_grown, counts_from_zero, slots_written, written_shape
from shapelint.registry.companions import proof_fn
from shapelint.rules import Concern, InferenceContext
from shapelint.types import MAYBE, UNKNOWN, TensorType, any_of, ge, lt, range_of

Outputs = Sequence[TensorType]


@proof_fn("TensorArrayV3 TensorArraySizeV3")
def declaration(c: InferenceContext, outputs: Outputs) -> None:
    c.prove_known_shapes()


def _prove_elements(c: InferenceContext) -> None:
    c.prove_known_shapes()
    shape = written_shape(c)
    if shape.rank is None or UNKNOWN in shape:
        c.cannot_prove("the array's elements may differ in shape")


def _indices(c: InferenceContext) -> TensorType:
    name = "index" if c.has_input("index") else "indices"
    if c.input(name).rank and not counts_from_zero(c, name):
        c.cannot_prove("an index may be repeated")
    return c.tensor(name)


@proof_fn("TensorArrayWriteV3 TensorArrayScatterV3")
def write(c: InferenceContext, outputs: Outputs) -> None:
    _prove_elements(c)
    _indices(c)
    c.cannot_prove("a slot may be written twice, or read again after a read has cleared it", concern=Concern.SLOT_REUSE)


@proof_fn("TensorArrayReadV3 TensorArrayGatherV3 TensorArrayConcatV3")
def read(c: InferenceContext, outputs: Outputs) -> None:
    array = as_grown(c)
    if not array.is_forward:
        c.cannot_prove("the array is not known")
        return
    _prove_elements(c)
    if array.clears_on_read:
        c.cannot_prove(
            "a slot may be written twice, or read again after a read has cleared it", concern=Concern.SLOT_REUSE
        )
    low, high = (0, array.length - 1) if "Concat" in c.op.name else (end.value for end in range_of(_indices(c)))
    if "Concat" in c.op.name:
        c.assume(ge(array.length, 1), "the array may be empty")
    first, last = slots_written(c)
    ways = [lt(high, first), ge(low, array.length - last)]
    if "Concat" not in c.op.name and len(array.resources) == 1 and not array.is_mixed:
        # A slot that is not written reads as zeros, of the shape that is declared or else fixed by the first write.
        ways += [array.parts[0].shape.static is not None, ge(first, 1), ge(last, 1)]
    c.prove(any_of(*(way for way in ways if way is not MAYBE)), "a slot may be read before it is written")

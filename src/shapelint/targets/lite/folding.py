"""Which tensors the converter may turn into constants, and what those would hold."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from shapelint.checks.lints.finite.transfer import is_settled, output_ranges
from shapelint.refiner import NodeInstance, frame_of
from shapelint.registry import Trait
from shapelint.registry.traits import Access, Operator
from shapelint.targets.lite.samples import Sample
from shapelint.types import TensorType, dtypes
from shapelint.types.float_ranges import FloatRange

_KEEP_ALL_ELEMENTS = {Access.READ, Trait.COPY, Trait.RESHAPE, Operator.TRANSPOSE, Operator.BROADCAST, Operator.TILE}


def sample_of(instance: NodeInstance, port: int, operands: Sequence[Sample | None]) -> Sample | None:
    """What an output holds if it becomes a constant. ``None`` if it is sure to be computed in each run."""
    output, op = instance.result.outputs[port], instance.node.op
    if output.shape.static is None:
        return None
    if is_settled(output) and not output.symbols:
        return Sample.of(output.value)
    if Trait.CONSTANT in op.traits:
        return Sample.of(op.attrs["value"].stored_elements())
    constants = [each for each in operands if each is not None]
    if len(constants) == len(operands):
        return None if Trait.RANDOM in op.traits else _folded(instance, constants)
    may_ignore_the_rest = any(map(_may_decide_alone, operands, instance.result.inputs))
    return Sample() if may_ignore_the_rest and {Trait.ELEMENTWISE, Operator.SELECT} & op.traits else None


def _may_decide_alone(operand: Sample | None, tensor: TensorType) -> bool:
    """Whether a constant may make the other operands needless, as in ``x * 0``, ``x ** 0`` or ``x | True``."""
    if operand is None:
        return False
    return operand.may_be_all(0) or operand.may_be_infinite or (tensor.dtype is dtypes.BOOL and operand.may_be_all(1))


def _folded(instance: NodeInstance, operands: Sequence[Sample]) -> Sample:
    op = instance.node.op
    if op.name == "Fill":
        return operands[1]
    # A gather also reads a variable, but leaves elements out.
    is_gather = Access.READ in op.traits and len(operands) > 1
    if _KEEP_ALL_ELEMENTS & op.traits and not is_gather:
        return operands[0]
    if Trait.ELEMENTWISE not in op.traits:
        return Sample()
    firsts = [FloatRange(each.least, each.greatest) for each in operands]
    first = output_ranges(instance.node, instance.result, firsts, partial(frame_of, instance))[0]
    return Sample(first.least, first.greatest)

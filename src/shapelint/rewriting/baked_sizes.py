"""Finding where tracing may have turned an input's size into a constant, which resizing the input would leave behind.

The model is inferred with a symbol for each size that is to change. A node is suspect if it treats such an axis by a
fixed number, divides a sum along it by a count, or counts up to the old size. Other constants equal a size by chance.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from shapelint.errors import UsageError
from shapelint.passes import Execution, ForwardAnalysis, Step
from shapelint.refiner import Inference, NodeInstance, Port
from shapelint.registry import Trait
from shapelint.registry.traits import Operator
from shapelint.rewriting.resized_axis import Axis
from shapelint.targets.nodes import is_well_formed
from shapelint.types import Shape, TensorType, Value, symbol

_SCALING = {Operator.MULTIPLY, Operator.DIVIDE, Operator.TRUNCATE_DIVIDE, Operator.FLOOR_DIVIDE}
_KEEPING_SUMS = {Trait.ELEMENTWISE, Trait.COPY, Trait.RESHAPE, Operator.SUM}
_TOLERANCE = 1e-3
"""A constant in float16 is no closer than this to the number that it stands for."""
_MAX_COUNT = 2**24
"""A larger float is a multiple of every small number, and stands for infinity more often than for a count."""

_Summed: TypeAlias = frozenset[Axis]
"""The axes along which a tensor was summed."""


class Suspect(NamedTuple):
    node: str
    function: str | None
    size: int
    """The one that the input had."""
    reason: str


def changing_sizes(declared: Shape, wanted: Shape) -> dict[int, int]:
    """The fixed sizes that ``wanted`` changes or opens, by axis. Tracing cannot have baked in an open one."""
    if declared.rank is None:
        return {}
    new = wanted if wanted.rank == declared.rank else Shape.unknown(declared.rank)
    return {axis: size for axis, size in enumerate(declared) if isinstance(size, int) and size != new[axis]}


def with_symbols(declared: Shape, changing: Mapping[int, int]) -> Shape:
    """Equal sizes share a symbol, since the model may rely on their being equal."""
    return Shape.of([symbol(_name(changing[axis])) if axis in changing else size for axis, size in enumerate(declared)])


def _name(size: int) -> str:
    return f"_was_{size}"


def suspects(inference: Inference, sizes: Iterable[int], outputs: Sequence[Port]) -> Iterator[Suspect]:
    """Among the nodes that ``outputs`` need, in an inference of the inputs `with_symbols`."""
    old = {_name(size): size for size in sorted(sizes)}
    axes = [Axis(name, old) for name in old]
    needed = inference.needed_by([name for name, _ in outputs], inference.fed)
    sums = _Sums(Execution(inference, needed, inference.fed, outputs), axes)
    steps = [step for step in sums.steps(sums.solve()) if is_well_formed(step.instance.node, step.instance.result)]
    if sums.is_spent:
        raise UsageError("the model makes too many calls to tell whether a size was traced into it")
    constants = list(_constant_operands(steps))
    for axis in axes:
        for step in steps:
            if reason := axis.misuse(step.instance):
                yield Suspect(step.instance.node.name, step.instance.function_name, axis.size, reason)
        for step, position, number in constants:
            if reason := _as_count(axis, step, position, number):
                yield Suspect(step.instance.node.name, step.instance.function_name, axis.size, reason)
        for port in filter(inference.has_tensor, outputs):
            if reason := _left_behind(axis, inference.main.tensor(port)):
                yield Suspect(port[0], None, axis.size, reason)


class _Sums(ForwardAnalysis[_Summed]):
    """Follows each sum along an axis through the arithmetic that could make a mean, a variance or a norm of it."""

    unknown_is_top = False

    def __init__(self, execution: Execution, axes: Sequence[Axis]) -> None:
        super().__init__(execution)
        self._axes = axes

    def unknown(self, tensor: TensorType) -> _Summed:
        return frozenset()

    def join(self, a: _Summed, b: _Summed) -> _Summed:
        return a | b

    def transfer(self, step: Step[_Summed]) -> Sequence[_Summed]:
        summed = frozenset(axis for axis in self._axes if axis.is_summed_by(step.instance))
        if _KEEPING_SUMS & step.instance.node.traits:
            summed = summed.union(*step.inputs)
        return [summed] * len(step.instance.result.outputs)


def _left_behind(axis: Axis, output: TensorType) -> str | None:
    """How an output goes on showing the old size, as its length or as a number."""
    if axis.stays_in(output.shape) and output.shape[0] == axis.size:
        return f"would keep the shape {axis.as_before(output.shape)}"
    if axis.size in (output.value or ()) and axis.name not in output.symbols:
        return "gives that number as a constant"
    return None


def _constant_operands(steps: Iterable[Step[_Summed]]) -> Iterator[tuple[Step[_Summed], int, float]]:
    """Each operand that is one known number, with its position. A loop's counter is not."""
    found: dict[tuple[object, int], dict[Value | None, list[Step[_Summed]]]] = defaultdict(lambda: defaultdict(list))
    for step in steps:
        if Trait.ELEMENTWISE in step.instance.node.traits:
            for position, operand in enumerate(step.instance.result.inputs):
                found[_path_to(step.instance), position][operand.value].append(step)
    for (_, position), values in found.items():
        match list(values.items()):
            case [((int(number) | float(number),), visits)]:
                yield from ((step, position, number) for step in visits)


def _path_to(instance: NodeInstance | None) -> tuple[object, ...]:
    """The node and the calls around it. All the iterations of a loop have one path."""
    return () if instance is None else (*_path_to(instance.caller), instance.node)


def _as_count(axis: Axis, step: Step[_Summed], position: int, number: float) -> str | None:
    """How a node may use a constant operand as the number of elements along the axis."""
    traits = step.instance.node.traits
    if _SCALING & traits and axis in step.inputs[1 - position] and _may_be_count(number, axis.size):
        return f"scales a sum along that axis by the constant {number:g}"
    is_upper_bound = (Operator.GREATER if position == 0 else Operator.LESS) in traits
    counter = step.instance.result.inputs[1 - position] if is_upper_bound else None
    if counter and counter.shape.rank == 0 and isinstance(number, int) and number == axis.size:
        return f"counts up to the constant {number}"
    return None


def _may_be_count(number: float, size: int) -> bool:
    """Whether a factor or a divisor may be what a mean, a variance or a norm along the axis is scaled by."""
    if not 1 / _MAX_COUNT <= abs(number) <= _MAX_COUNT:
        return False
    factor = max(abs(number), 1 / abs(number))
    nearest_multiple = round(factor / max(size, 1)) * size
    return any(math.isclose(factor, each, rel_tol=_TOLERANCE) for each in (nearest_multiple, size - 1, math.sqrt(size)))

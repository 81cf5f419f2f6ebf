"""Finding where tracing may have turned an input's size into a constant, which resizing the input would leave behind.

The model is inferred with a symbol for each size that is to change. A node is suspect if it treats such an axis by a
fixed number, or takes the old size as a constant. A file does not say what its author meant, so a coincidence counts.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from shapelint.errors import UsageError
from shapelint.passes import Execution, ForwardAnalysis, Step
from shapelint.refiner import Inference, NodeInstance, Port
from shapelint.registry import Trait
from shapelint.registry.traits import Operator
from shapelint.targets.nodes import is_well_formed
from shapelint.types import UNKNOWN, Dim, Expr, Shape, TensorType, Value, divides, symbol

_SLICING = {Operator.SLICE, Operator.STRIDED_SLICE, Operator.GATHER}
_GENERATING = {Operator.RANGE, Operator.BROADCAST, Operator.TILE, Operator.ONE_HOT}
_DIVIDING = {Operator.DIVIDE, Operator.TRUNCATE_DIVIDE, Operator.FLOOR_DIVIDE, Operator.FLOOR_MODULO}
_SCALING = {Operator.MULTIPLY, *_DIVIDING}
_ORDERING = {Operator.LESS, Operator.LESS_OR_EQUAL, Operator.GREATER, Operator.GREATER_OR_EQUAL}
_ARITHMETIC = {Operator.ADD, Operator.SUBTRACT, Operator.SQUARE_ROOT, *_SCALING, *_ORDERING}
_LARGE = 1 << 20
"""Past any bound that a graph puts on a size, and a multiple of the usual strides."""
_ODD_SIZE = 101
_TOLERANCE = 1e-3
"""A constant in float16 is no closer than this to the number that it stands for."""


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
    needed = inference.needed_by([name for name, _ in outputs], inference.fed)
    traversal = _Traversal(Execution(inference, needed, inference.fed, outputs))
    steps = traversal.steps(traversal.solve())
    instances = [step.instance for step in steps if is_well_formed(step.instance.node, step.instance.result)]
    if traversal.is_spent:
        raise UsageError("the model makes too many calls to tell whether a size was traced into it")
    old = {_name(size): size for size in sorted(sizes)}
    constants = list(_constant_operands(instances))
    for name, size in old.items():
        axis = _Axis(name, old)
        for instance in instances:
            if reason := axis.misuse(instance):
                yield Suspect(instance.node.name, instance.function_name, size, reason)
        is_reduced = any(map(axis.is_reduced_by, instances))
        for instance, position, number in constants:
            if _may_be_size(instance, position, number, size) or (is_reduced and _may_be_count(instance, number, size)):
                yield Suspect(
                    instance.node.name, instance.function_name, size, f"computes with the constant {number:g}"
                )
        for port in filter(inference.has_tensor, outputs):
            output = inference.main.tensor(port)
            if axis.stays_in(output.shape):
                yield Suspect(port[0], None, size, f"would keep the shape {axis.as_before(output.shape)}")
            elif size in (output.value or ()) and name not in output.symbols:
                yield Suspect(port[0], None, size, "gives that number as a constant")


class _Traversal(ForwardAnalysis[None]):
    """It has no facts, and is there to list the nodes that a run reaches."""

    def unknown(self, tensor: TensorType) -> None:
        return None

    def join(self, a: None, b: None) -> None:
        return None

    def transfer(self, step: Step[None]) -> Sequence[None]:
        return ()


class _Axis:
    """The axes that had one size, and all that are computed from them."""

    def __init__(self, name: str, old: Mapping[str, int]) -> None:
        self._name = name
        self._old = old
        self._size = old[name]

    def as_before(self, shape: Shape) -> Shape:
        return shape.substitute(self._old)

    def misuse(self, instance: NodeInstance) -> str | None:
        """How a node treats the axis by a fixed number, if it does. A call is judged by its body."""
        op, result = instance.node.op, instance.result
        if result.calls or op.role or not result.outputs or Trait.MEASURE in op.traits:
            return None
        output = result.outputs[0].shape
        if self._is_told_the_size(result.inputs):
            return None
        if Trait.RESHAPE in op.traits and result.inputs and self._is_regrouped(result.inputs[0].shape, output):
            return f"reshapes {self.as_before(result.inputs[0].shape)} to {self.as_before(output)} by fixed numbers"
        if self._is_dropped_by(instance) and self._is_cut_to_size(instance):
            return f"gives the shape {self.as_before(output)} whatever that size is"
        if Trait.RESHAPE not in op.traits and self._is_spanned_by(instance):
            return "covers the whole axis by a fixed number"
        if self._is_generated_by(instance):
            return f"makes a tensor of the fixed shape {self.as_before(output)}"
        if Operator.CONCATENATE in op.traits and self._is_doubled_by(instance):
            return "appends a tensor of that fixed size"
        return None

    def is_reduced_by(self, instance: NodeInstance) -> bool:
        """Whether the node combines the elements along the axis, so that a count of them may be needed."""
        traits = instance.node.op.traits
        passes_on = instance.result.calls or Trait.MEASURE in traits or Trait.RESHAPE in traits or _SLICING & traits
        gives_handle = any(each.handle for each in instance.result.outputs)
        return not passes_on and not gives_handle and self._is_dropped_by(instance)

    def stays_in(self, shape: Shape) -> bool:
        """Whether a shape has the old size where it could have had the new one. A 1 counts only as a leading size."""
        if not _is_followed(shape) or self._positions(shape):
            return False
        return self._size in (shape[:1] if self._size == 1 else shape)

    # Which dims follow the axis

    def _grows(self, size: Dim) -> bool:
        if not isinstance(size, Expr) or self._name not in size.symbols:
            return False
        large, larger = (Shape(size).substitute({**self._old, self._name: each}) for each in (_LARGE, 2 * _LARGE))
        return large != larger

    def _positions(self, shape: Shape) -> list[int]:
        return [axis for axis, size in enumerate(shape) if self._grows(size)] if shape.rank else []

    def _most_axes(self, tensors: Iterable[TensorType]) -> int:
        return max((len(self._positions(each.shape)) for each in tensors), default=0)

    def _is_told_the_size(self, inputs: Sequence[TensorType]) -> bool:
        """Whether an operand holds the size as it is in the run, as one that comes from ``tf.shape`` does."""
        return any(isinstance(each, Expr) and self._name in each.symbols for t in inputs for each in t.value or ())

    def _is_dropped_by(self, instance: NodeInstance) -> bool:
        result = instance.result
        is_followed = bool(result.outputs) and all(_is_followed(each.shape) for each in result.outputs)
        return is_followed and self._most_axes(result.outputs) < self._most_axes(result.inputs)

    # The kinds of misuse

    def _is_regrouped(self, before: Shape, after: Shape) -> bool:
        """Whether a reshape's ``-1`` takes up the axis, and yet the fixed sizes around it cut across that axis."""
        source, target = self._positions(before), self._positions(after)
        if not source or not target:
            return False
        # Nothing is known to divide by a symbol, which may be 0. So each other size gets a number of its own.
        others = dict(zip(sorted((before.symbols | after.symbols) - {self._name}), count(_ODD_SIZE, 2)))
        before, after = before.substitute(others), after.substitute(others)
        leading, new_leading = before[: source[0]], after[: target[0]]
        if self._size == 1 and new_leading.count(1) > leading.count(1):  # such a 1 may be the old size
            return True
        fits_before = divides(new_leading.size, leading.size)
        fits_after = divides(after[target[-1] + 1 :].size, before[source[0] :].size)
        return fits_before is not True or fits_after is not True

    def _is_cut_to_size(self, instance: NodeInstance) -> bool:
        """Of a node that drops the axis. A reduction or a contraction suits any size, and brings in no new one."""
        traits, result = instance.node.op.traits, instance.result
        if _SLICING & traits:
            return not self._takes_an_end(instance)
        if Trait.RESHAPE in traits:
            return not self._positions(result.outputs[0].shape)
        if Trait.ELEMENTWISE in traits:
            return True
        given = Counter(size for each in result.inputs if each.shape.rank for size in each.shape)
        made: Counter[Dim] = Counter(size for size in result.outputs[0].shape if isinstance(size, int) and size != 1)
        return bool(made - given)

    def _takes_an_end(self, instance: NodeInstance) -> bool:
        """Whether a slice takes just the first element, or counts from the last. Those mean the same at any size."""
        traits, (data, start, *_) = instance.node.op.traits, instance.result.inputs
        indices: Sequence[object] = start.value or ()
        if Operator.GATHER not in traits:
            indices = self._starts_along_axis(instance)
        if not indices or not all(isinstance(index, int) for index in indices):
            return Operator.GATHER in traits  # the client's indices are no constant
        output = instance.result.outputs[0].shape
        is_single = self.as_before(output).size * self._size == self.as_before(data.shape).size
        is_first = set(indices) == {0} and self._size > 1 and (is_single or len(output) < len(data.shape))
        return is_first or all(isinstance(index, int) and index < 0 for index in indices)

    def _starts_along_axis(self, instance: NodeInstance) -> Sequence[object]:
        data, start = instance.result.inputs[:2]
        attrs, starts = instance.node.op.attrs, start.value or ()
        if attrs.get("ellipsis_mask") or attrs.get("new_axis_mask"):  # the entries then do not line up with the axes
            return [each for each in starts if each != 0] or starts
        return [starts[axis] for axis in self._positions(data.shape) if axis < len(starts)]

    def _is_spanned_by(self, instance: NodeInstance) -> bool:
        """Whether a window, a split or a slice left one element of several, and would leave more at another size."""
        inputs, outputs = instance.result.inputs, instance.result.outputs
        if instance.node.op.attrs.get("num_split") == self._size == 1:  # nobody splits in one on purpose
            return bool(self._most_axes(inputs))
        before = [size for each in inputs for size in self._old_sizes(each.shape)]
        # A stride of 2 leaves one element of two as a matter of course.
        least = 3 if len(outputs) == 1 and not _SLICING & instance.node.op.traits else 2
        is_long = bool(before) and all(isinstance(size, int) and size >= least for size in before)
        return is_long and 1 in self._old_sizes(outputs[0].shape)

    def _old_sizes(self, shape: Shape) -> list[Dim]:
        return [self.as_before(shape)[axis] for axis in self._positions(shape)]

    def _is_generated_by(self, instance: NodeInstance) -> bool:
        """A size of 1 broadcasts to the right values, unless each element was to be drawn by itself."""
        op, result = instance.node.op, instance.result
        is_drawn = Trait.RANDOM in op.traits or Trait.UNIFORM in op.traits or op.name.startswith("StatelessRandom")
        is_made = self._size > 1 and (op.name == "Fill" or bool(_GENERATING & op.traits))
        takes_size = any(self._size in (each.value or ()) for each in result.inputs)
        return (is_drawn or is_made) and takes_size and self.stays_in(result.outputs[0].shape)

    def _is_doubled_by(self, instance: NodeInstance) -> bool:
        *parts, axis = instance.result.inputs
        match axis.value:
            case (int(along),):
                sizes = [each.shape[along] for each in parts if -len(each.shape) <= along < len(each.shape)]
                return self._size in sizes and any(map(self._grows, sizes))
        return False


def _is_followed(shape: Shape) -> bool:
    return shape.rank is not None and UNKNOWN not in shape


# Constants in arithmetic


def _constant_operands(instances: Iterable[NodeInstance]) -> Iterator[tuple[NodeInstance, int, float]]:
    """Each operand of arithmetic that is one known number, with its position. A loop's counter is not."""
    found: dict[tuple[object, int], dict[Value | None, NodeInstance]] = defaultdict(dict)
    for instance in instances:
        if _ARITHMETIC & instance.node.op.traits:
            for position, operand in enumerate(instance.result.inputs):
                found[_path_to(instance), position].setdefault(operand.value, instance)
    for (_, position), values in found.items():
        match list(values.items()):
            case [((int(number) | float(number),), instance)]:
                yield instance, position, number


def _path_to(instance: NodeInstance | None) -> tuple[object, ...]:
    """The node and the calls around it. All the iterations of a loop have one path."""
    return () if instance is None else (*_path_to(instance.caller), instance.node)


def _may_be_size(instance: NodeInstance, position: int, number: float, size: int) -> bool:
    """A half does not count, and a 1 only as a factor, a divisor or a loop's bound: those are in most models."""
    traits = instance.node.op.traits
    if size > 2 and Operator.MULTIPLY in traits and math.isclose(number * size, 1, rel_tol=_TOLERANCE):
        return True
    if number != size:
        return False
    is_scale = Operator.MULTIPLY in traits or (bool(_DIVIDING & traits) and position == 1)
    is_bound = (Operator.GREATER, Operator.LESS)[position] in traits and isinstance(number, int)
    return size > 1 or is_scale or is_bound


def _may_be_count(instance: NodeInstance, number: float, size: int) -> bool:
    """Whether a factor or a divisor may be what a mean, a variance or a norm along the axis is scaled by."""
    if not _SCALING & instance.node.op.traits or not 0 < abs(number) < math.inf:
        return False
    factor = max(abs(number), 1 / abs(number))
    is_multiple = math.isclose(factor, round(factor / max(size, 1)) * size, rel_tol=_TOLERANCE)
    return is_multiple or any(math.isclose(factor, each, rel_tol=_TOLERANCE) for each in (size - 1, math.sqrt(size)))

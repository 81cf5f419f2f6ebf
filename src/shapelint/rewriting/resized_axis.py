"""An axis whose fixed size is to change, and the ways in which a node may treat it by that number."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

from shapelint.refiner import NodeInstance
from shapelint.registry import Trait
from shapelint.registry.traits import Operator
from shapelint.types import UNKNOWN, Dim, Expr, Shape, TensorType, divides

_SLICING = {Operator.SLICE, Operator.STRIDED_SLICE, Operator.GATHER}
_GENERATING = {Operator.RANGE, Operator.BROADCAST, Operator.TILE, Operator.ONE_HOT}
_LARGE = 1 << 20
"""Past any bound that a graph puts on a size, and a multiple of the usual strides."""
_ODD_SIZE = 101


class Axis:
    """The axes that had one size, and all that are computed from them."""

    def __init__(self, name: str, old: Mapping[str, int]) -> None:
        self.name = name
        self._old = old
        self.size = old[name]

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

    def is_summed_by(self, instance: NodeInstance) -> bool:
        """Whether the node adds up the elements along the axis, as a sum or a matrix product does."""
        op = instance.node.op
        multiplies_and_adds = op.definition is not None and op.definition.cost is not None
        return (Operator.SUM in op.traits or multiplies_and_adds) and self._is_dropped_by(instance)

    def stays_in(self, shape: Shape) -> bool:
        """Whether a shape has the old size where it could have had the new one. A 1 counts only as a leading size."""
        if not _is_followed(shape) or self._positions(shape):
            return False
        return self.size in (shape[:1] if self.size == 1 else shape)

    # Which dims follow the axis

    def _grows(self, size: Dim) -> bool:
        if not isinstance(size, Expr) or self.name not in size.symbols:
            return False
        large, larger = (Shape(size).substitute({**self._old, self.name: each}) for each in (_LARGE, 2 * _LARGE))
        return large != larger

    def _positions(self, shape: Shape) -> list[int]:
        return [axis for axis, size in enumerate(shape) if self._grows(size)] if shape.rank else []

    def _most_axes(self, tensors: Iterable[TensorType]) -> int:
        return max((len(self._positions(each.shape)) for each in tensors), default=0)

    def _is_told_the_size(self, inputs: Sequence[TensorType]) -> bool:
        """Whether an operand holds the size as it is in the run, as one that comes from ``tf.shape`` does."""
        return any(isinstance(each, Expr) and self.name in each.symbols for t in inputs for each in t.value or ())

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
        others = dict(zip(sorted((before.symbols | after.symbols) - {self.name}), count(_ODD_SIZE, 2)))
        before, after = before.substitute(others), after.substitute(others)
        leading, new_leading = before[: source[0]], after[: target[0]]
        if self.size == 1 and new_leading.count(1) > leading.count(1):  # such a 1 may be the old size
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
        is_single = self.as_before(output).size * self.size == self.as_before(data.shape).size
        is_first = set(indices) == {0} and self.size > 1 and (is_single or len(output) < len(data.shape))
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
        if instance.node.op.attrs.get("num_split") == self.size == 1:  # nobody splits in one on purpose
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
        is_made = self.size > 1 and (op.name == "Fill" or bool(_GENERATING & op.traits))
        takes_size = any(self.size in (each.value or ()) for each in result.inputs)
        return (is_drawn or is_made) and takes_size and self.stays_in(result.outputs[0].shape)

    def _is_doubled_by(self, instance: NodeInstance) -> bool:
        *parts, axis = instance.result.inputs
        match axis.value:
            case (int(along),):
                sizes = [each.shape[along] for each in parts if -len(each.shape) <= along < len(each.shape)]
                return self.size in sizes and any(map(self._grows, sizes))
        return False


def _is_followed(shape: Shape) -> bool:
    return shape.rank is not None and UNKNOWN not in shape

"""What a step of a job is given, whichever form the data has."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import tensorflow as tf
from attrs import evolve, frozen
from tensorflow.python.data.util.structure import NoneTensorSpec
from tensorflow.python.util import nest

from shapelint.fit.values import ArrayValues
from shapelint.types import UNKNOWN, UNKNOWN_SHAPE, Attained, Shape, ValueRange
from shapelint.types.ranges import ColumnRanges, Ranged

Path: TypeAlias = tuple[Any, ...]
"""The position of a tensor in a batch: 0 for ``x``, 1 for ``y`` and 2 for the weights, then any keys."""
_ARGUMENTS = ("x", "y", "sample_weight")


class Data(NamedTuple):
    """What ``fit`` is told about the data of training, or of validation."""

    x: Any
    y: Any
    sample_weight: Any
    class_weight: Any
    batch_size: int | None
    steps: int | None
    """The number of steps in one epoch."""
    epochs: int
    is_validation: bool = False
    share: tuple[float, float] = (0, 1)
    """The part of the rows that ``validation_split`` leaves to it."""

    @property
    def steps_argument(self) -> str:
        return "validation_steps" if self.is_validation else "steps_per_epoch"

    @property
    def noun(self) -> str:
        return "the validation data" if self.is_validation else "the training data"

    def label(self, path: Path) -> str:
        """What a message calls one tensor."""
        keys = "".join(f"[{key!r}]" for key in path[1:])
        return f"{'the validation ' if self.is_validation else ''}`{_argument(path)}{keys}`"


@frozen
class Component:
    """One tensor of a batch."""

    path: Path
    spec: Any
    """The tensor's spec, as Keras's own dataset declares it."""
    shapes: tuple[Shape, ...]
    """Its real shape in each kind of batch."""
    values: ArrayValues | None = None
    """Its values over all batches, if they are in memory."""
    bounds: ValueRange | None = None
    """The range of its elements, as inferred from a pipeline's ops."""

    @property
    def name(self) -> str:
        """The name of its input in a step's graph."""
        return "/".join(map(str, (_argument(self.path), *self.path[1:])))

    @property
    def is_dense(self) -> bool:
        return isinstance(self.spec, tf.TensorSpec)

    @property
    def common_shape(self) -> Shape:
        return reduce(Shape.relax, self.shapes)

    @property
    def elements(self) -> Ranged | None:
        """Its range in a batch that holds the least and the greatest of its values."""
        if not self.values or not self.values.are_whole:
            return self.bounds
        attained = Attained.ALWAYS if self.values.are_all_used else Attained.SOMETIMES
        parts = self.values.columns or [self.values]
        ranges = [ValueRange.between(int(each.least), int(each.greatest), attained) for each in parts]
        return ColumnRanges(tuple(ranges)) if self.values.columns else ranges[0]


@frozen
class Batches:
    data: Data
    structure: Any
    """The specs of one batch."""
    components: tuple[Component, ...]
    count: int | None
    """The number of batches in one pass: ``None`` if unknown, and `tf.data.INFINITE_CARDINALITY` if endless."""
    form: str
    """``"arrays"``, ``"sequence"`` or ``"dataset"``."""
    kinds: int = 1
    """The number of distinct batch shapes. The first kind is the full batch."""
    lacks_batching: bool = False
    """Whether the dataset yields single examples, because it slices arrays and never batches them."""

    def as_far_as_used(self) -> Batches:
        """The batches that the job reaches. If it stops early, it skips the last batch and may skip any given value."""
        steps = self.data.steps
        if not steps or not self.count or self.count <= steps * self.data.epochs:
            return self
        components = [
            evolve(each, shapes=each.shapes[:1], values=each.values and each.values.partly_used())
            for each in self.components
        ]
        return evolve(self, components=tuple(components), kinds=1)

    def with_any_rows(self) -> Batches:
        """The batches with an unknown number of rows, as one of several replicas gets them."""
        components = [
            _with_any_rows(each) if each.is_dense and each.spec.shape.rank else each for each in self.components
        ]
        return evolve(self, components=tuple(components), kinds=1)

    def rows(self, kind: int) -> int | None:
        """The number of examples in one kind of batch."""
        sizes = (each.shapes[kind][0] for each in self.components if each.shapes[kind].rank)
        return next((size for size in sizes if isinstance(size, int)), None)


def leaves(batch: Any) -> Iterator[tuple[Path, Any]]:
    """Each leaf of a batch with its path, in TensorFlow's order. A batch that is not a tuple is all ``x``."""
    for position, part in enumerate(batch if isinstance(batch, tuple) else (batch,)):
        for keys, leaf in nest.flatten_with_tuple_paths(part):
            yield (position, *keys), leaf


def is_tensor_spec(spec: Any) -> bool:
    """Whether a spec describes a tensor. For any other spec, Keras passes ``None`` to the step."""
    return spec is not None and not isinstance(spec, tf.OptionalSpec | NoneTensorSpec)


def declared_shape(spec: Any) -> Shape:
    shape = getattr(spec, "shape", None)
    if shape is None or (shape := tf.TensorShape(shape)).rank is None:
        return UNKNOWN_SHAPE
    return Shape.of([UNKNOWN if size is None else size for size in shape])


def static_sizes(shape: Shape, default: int | None = None) -> list[int | None] | None:
    """A shape as TensorFlow takes it, with ``default`` for each size that is no number."""
    return None if shape.rank is None else [size if isinstance(size, int) else default for size in shape]


def _with_any_rows(component: Component) -> Component:
    spec = tf.TensorSpec([None, *component.spec.shape[1:]], component.spec.dtype)
    return evolve(component, spec=spec, shapes=(Shape(UNKNOWN) + component.common_shape[1:],))


def _argument(path: Path) -> str:
    return _ARGUMENTS[path[0]] if path[0] < len(_ARGUMENTS) else f"element_{path[0]}"

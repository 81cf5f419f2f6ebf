"""The features that a node parses from Example and SequenceExample messages, and the shapes that they come out in.

Each kind of feature is declared by several inputs and attrs, whose names start with the group that it is in: nothing
for an Example, and ``context_`` or ``feature_list_`` for a SequenceExample. The versions of the ops differ in whether
the keys are an attr, a list of scalars or a vector.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from shapelint.diagnostics import Code
from shapelint.ops.common.attrs import check_length
from shapelint.ops.common.inputs import check_empty_or_shaped
from shapelint.ops.common.operands import by_name
from shapelint.ops.common.sizes import exactly
from shapelint.ops.common.sparse import sparse_result, sparse_results
from shapelint.registry import Output, derived, named
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import UNKNOWN, DType, Shape, minimum

Keys: TypeAlias = Input | Inputs | tuple[str, ...]


class DenseFeature(NamedTuple):
    shape: Shape
    is_padded: bool = False
    """Its first size is that of the longest in the batch."""


def known_keys(keys: Keys) -> list[str]:
    """The keys that are constants."""
    tensors = [keys] if isinstance(keys, Input) else keys
    flat = [key for each in tensors for key in (each.type.value or () if isinstance(each, Input) else [each])]
    return [key.decode(errors="replace") if isinstance(key, bytes) else key for key in flat if key is not UNKNOWN]


def _count(c: InferenceContext, keys_name: str, keys: Keys, types: Sequence[DType]) -> int:
    """The number of features of one kind, on which their dtypes and their keys agree."""
    if isinstance(keys, Input):
        exactly(c, keys.shape.size, len(types), f"the number of keys in {keys}")
    else:
        for key in check_length(c, keys_name, keys, len(types)):
            if isinstance(key, Input):
                exactly(c, key.shape.size, 1, f"the number of keys in {key}")
    return len(types)


def _counted(types_name: str, keys_name: str, *count_names: str) -> int:
    """A parameter's default that gives it `_count`, with which any attr that counts the features must agree too."""

    def count_features(
        c: InferenceContext,
        types: Sequence[DType] = named(types_name),
        keys: Keys = named(keys_name),
        counts: dict[str, Any] = by_name(count_names, optional=True),
    ) -> int:
        for name, count in counts.items():
            if count != len(types):
                c.fail(
                    "attr '{}' is {}, but '{}' lists {}", name, count, types_name, len(types), code=Code.INVALID_ATTR
                )
        return _count(c, keys_name, keys, types)

    return derived(count_features)


def _check_defined(c: InferenceContext, attr: str, shape: Shape, part: Shape) -> None:
    if part.static is None:
        c.fail("attr '{}' holds the shape {}, of which too little is known", attr, shape, code=Code.INVALID_ATTR)


# Parameters' defaults that give them what a node declares


def sparse_count(group: str) -> int:
    counts = [f"N{group}sparse"] if group else ["Nsparse", "num_sparse"]
    return _counted(f"{group}sparse_types", f"{group}sparse_keys", *counts)


def ragged_count(group: str) -> int:
    """The older ops have no ragged features."""

    def count_ragged_features(
        c: InferenceContext,
        keys: Input | None = named(f"{group}ragged_keys", default=None),
        value_types: Sequence[DType] = named(f"{group}ragged_value_types", default=()),
        split_types: Sequence[DType] = named(f"{group}ragged_split_types", default=()),
    ) -> int:
        count = _count(c, f"{group}ragged_keys", keys or (), value_types)
        return len(check_length(c, f"{group}ragged_split_types", split_types, count))

    return derived(count_ragged_features)


def dense_features(group: str) -> list[DenseFeature]:
    """An Example's feature whose first size is unknown is padded."""
    attr = f"{group}dense_shapes"

    def check_dense_features(
        c: InferenceContext,
        count: int = _counted(f"T{group}dense", f"{group}dense_keys", f"N{group}dense"),
        defaults: Inputs = named(f"{group}dense_defaults"),
        shapes: Sequence[Shape] = named(attr),
    ) -> list[DenseFeature]:
        features = []
        for default, shape in zip(defaults, check_length(c, attr, shapes, count)):
            is_padded = not group and bool(shape.rank) and shape[0] is UNKNOWN
            _check_defined(c, attr, shape, shape[1:] if is_padded else shape)
            if is_padded:
                exactly(c, default.shape.size, 1, f"the size of the padding in {default}")
            else:
                check_empty_or_shaped(c, default, shape, str(default), "its feature's")
            features.append(DenseFeature(shape, is_padded))
        return features

    return derived(check_dense_features)


def dense_lists(
    c: InferenceContext,
    feature_list_dense_shapes: Sequence[Shape],
    count: int = _counted("feature_list_dense_types", "feature_list_dense_keys", "Nfeature_list_dense"),
) -> list[DenseFeature]:
    """The rule for the dense feature lists, which are padded along their steps."""
    for shape in check_length(c, "feature_list_dense_shapes", feature_list_dense_shapes, count):
        _check_defined(c, "feature_list_dense_shapes", shape, shape)
    return [DenseFeature(Shape(UNKNOWN) + shape, is_padded=True) for shape in feature_list_dense_shapes]


# Outputs


def sparse_outputs(c: InferenceContext, count: int, batch: Shape, *, steps: bool = False) -> list[Output]:
    """All the sparse features' indices, then their values, then their dense shapes."""

    def feature() -> tuple[Output, ...]:
        entries = c.fresh()
        step_counts = Shape(c.fresh(minimum(entries, 1))) if steps else Shape()
        return sparse_result(entries, batch + step_counts + Shape(c.fresh(minimum(entries, 1), entries)))

    return sparse_results([feature() for _ in range(count)])


def dense_outputs(c: InferenceContext, features: Sequence[DenseFeature], batch: Shape) -> list[Output]:
    return [batch + (shape.replaced(0, c.fresh()) if is_padded else shape) for shape, is_padded in features]


def ragged_outputs(c: InferenceContext, count: int, splits: Shape, *, steps: bool = False) -> list[Output]:
    """All the ragged features' values, then their splits into examples, then any splits into steps."""
    values = [Shape(c.fresh()) for _ in range(count)]
    step_splits = [Shape(c.fresh() + 1) for _ in range(count)] if steps else []
    return [*values, *[splits] * count, *step_splits]

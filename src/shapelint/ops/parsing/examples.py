"""Parsing Example and SequenceExample messages.

A SequenceExample is an Example, its context, with feature lists that have a dim of steps.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.common.ragged import made_splits
from shapelint.ops.common.sizes import exactly
from shapelint.ops.common.sparse import made_indices
from shapelint.ops.parsing.features import (
    DenseFeature,
    Keys,
    dense_features,
    dense_lists,
    dense_outputs,
    known_keys,
    ragged_count,
    ragged_outputs,
    sparse_count,
    sparse_outputs,
)
from shapelint.registry import (
    ALL,
    Output,
    Outputs,
    Proof,
    Ranges,
    Results,
    Trait,
    Unprovable,
    any_value,
    define,
    defines,
    derived,
    named,
)
from shapelint.registry.definition import Parts
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.types import SCALAR, UNKNOWN, DType, Shape, any_of, eq, known_range, range_of
from shapelint.types.fed import Fed
from shapelint.types.ranges import Ranged

_MAY_NOT_FIT = "a record may lack a feature, or hold it in another type or size"


class _Features(NamedTuple):
    """The features of one group."""

    sparse: int
    dense: list[DenseFeature]
    ragged: int

    def outputs(self, c: InferenceContext, batch: Shape, splits: Shape) -> list[Output]:
        return [
            *sparse_outputs(c, self.sparse, batch),
            *dense_outputs(c, self.dense, batch),
            *ragged_outputs(c, self.ragged, splits),
        ]


def _batch(c: InferenceContext, serialized: Input, names: Input, rank: int | None) -> Shape:
    """The shape of the batch of messages. The names that errors give them are optional."""
    batch, count = serialized.ranked(rank, max_rank=1), names.ranked(rank, max_rank=1).size
    message = "there are {} messages, but {} names for them"
    c.require(any_of(eq(count, 0), eq(count, batch.size)), message, batch.size, count, code=Code.SHAPE_MISMATCH)
    return batch


# Examples

_SPARSE, _DENSE, _RAGGED = sparse_count(""), dense_features(""), ragged_count("")


def _fed_features(
    c: InferenceContext,
    serialized: Input,
    sparse_keys: Keys,
    dense_keys: Keys,
    dense_defaults: Inputs,
    sparse_types: Sequence[DType],
    dense_types: Sequence[DType] = named("Tdense"),
    ragged_keys: Keys = named("ragged_keys", default=()),
    ragged_value_types: Sequence[DType] = named("ragged_value_types", default=()),
) -> list[list[Ranged | None]]:
    """For records that a client sends, the ranges of the sparse, the dense and the ragged features' values."""
    records = serialized.type.range

    def ranges(keys: Keys, types: Sequence[DType]) -> list[Ranged | None]:
        if not isinstance(records, Fed) or len(texts := known_keys(keys)) != len(types):
            return [None] * len(types)
        return [records.feature(text, dtype) for text, dtype in zip(texts, types)]

    dense = list(map(_or_default, ranges(dense_keys, dense_types), dense_defaults))
    return [ranges(sparse_keys, sparse_types), dense, ranges(ragged_keys, ragged_value_types)]


def _or_default(sent: Ranged | None, default: Input) -> Ranged | None:
    if sent is None or default.shape.size == 0:
        return sent
    return known_range(sent.resolved().union(range_of(default.type)).weakened())


def _example_ranges(
    c: InferenceContext, results: Results, serialized: Input, values: list[list[Ranged | None]] = derived(_fed_features)
) -> Ranges:
    """The sparse features' indices are the first outputs, and the ragged features' splits are the last."""
    sparse, dense, ragged = values
    indices = [made_indices(sizes) for sizes in results[2 * len(sparse) : 3 * len(sparse)]]
    first_split = len(results) - len(ragged)
    is_batch = serialized.shape.rank == 1
    splits = [
        made_splits(flat.shape[0]) if is_batch else None for flat in results[first_split - len(ragged) : first_split]
    ]
    return [*indices, *sparse, *[None] * len(sparse), *dense, *ragged, *splits]


def _prove_format(c: InferenceContext, results: Results) -> None:
    """The records must be well formed. For an input, a contract can require that by listing its features."""
    c.cannot_prove(_MAY_NOT_FIT, concern=Concern.RECORD_FORMAT)


_FEATURE_ATTRS = "sparse_keys sparse_types dense_keys Tdense dense_shapes ragged_value_types ragged_split_types"
_EXAMPLE_PARSER = Parts(
    traits=[Trait.DATA_SOURCE, Trait.EXAMPLE_PARSER],
    ranges=_example_ranges,
    proof=Proof(
        data=ALL,
        any_shape="ragged_row_splits",
        covers=dict.fromkeys(_FEATURE_ATTRS.split(), any_value),
        check=_prove_format,
    ),
)


def _examples(
    c: InferenceContext, sparse: int = _SPARSE, dense: list[DenseFeature] = _DENSE, ragged: int = _RAGGED
) -> _Features:
    return _Features(sparse, dense, ragged)


def parse_example(
    c: InferenceContext, serialized: Input, names: Input, features: _Features = derived(_examples), *, rank: int | None
) -> Outputs:
    """``rank`` is that of the batch, if the op fixes it."""
    batch = _batch(c, serialized, names, rank)
    return features.outputs(c, batch, Shape(batch[0] + 1 if batch.rank else UNKNOWN))


define("ParseExample", partial(parse_example, rank=1), **_EXAMPLE_PARSER)
define("ParseExampleV2", partial(parse_example, rank=None), **_EXAMPLE_PARSER)


@defines("ParseSingleExample", **_EXAMPLE_PARSER)
def parse_single_example(c: InferenceContext, serialized: Input, features: _Features = derived(_examples)) -> Outputs:
    return features.outputs(c, serialized.ranked(0), SCALAR)


# SequenceExamples

_SEQUENCE_PARSER = Parts(traits=[Trait.DATA_SOURCE], proof=Unprovable(_MAY_NOT_FIT))


def _sequences(
    c: InferenceContext,
    sparse: int = sparse_count("context_"),
    dense: list[DenseFeature] = dense_features("context_"),
    ragged: int = ragged_count("context_"),
    sparse_lists: int = sparse_count("feature_list_"),
    padded_lists: list[DenseFeature] = derived(dense_lists),
    ragged_lists: int = ragged_count("feature_list_"),
) -> tuple[_Features, _Features]:
    """The context, and the feature lists."""
    return _Features(sparse, dense, ragged), _Features(sparse_lists, padded_lists, ragged_lists)


def parse_sequence_example(
    c: InferenceContext,
    serialized: Input,
    debug_name: Input,
    may_be_missing: Input | tuple[str, ...] = named("feature_list_dense_missing_assumed_empty"),
    features: tuple[_Features, _Features] = derived(_sequences),
    *,
    rank: int | None,
) -> Outputs:
    """For a lone message, the kernel gives a meaningless scalar as the splits of a ragged feature."""
    batch, (context, lists) = _batch(c, serialized, debug_name, rank), features
    if isinstance(may_be_missing, Input):
        exactly(c, may_be_missing.shape.size, len(lists.dense), f"the size of {may_be_missing}")
    splits = Shape(batch[0] + 1) if batch.rank else batch
    return [
        *context.outputs(c, batch, splits),
        *sparse_outputs(c, lists.sparse, batch, steps=True),
        *dense_outputs(c, lists.dense, batch),
        *[batch] * len(lists.dense),
        *ragged_outputs(c, lists.ragged, splits, steps=True),
    ]


define("ParseSequenceExample", partial(parse_sequence_example, rank=1), **_SEQUENCE_PARSER)
define("ParseSequenceExampleV2", partial(parse_sequence_example, rank=None), **_SEQUENCE_PARSER)


@defines("ParseSingleSequenceExample", **_SEQUENCE_PARSER)
def parse_single_sequence_example(
    c: InferenceContext,
    serialized: Input,
    debug_name: Input,
    feature_list_dense_missing_assumed_empty: Input,
    features: tuple[_Features, _Features] = derived(_sequences),
) -> Outputs:
    context, lists = features
    c.scalars(serialized, debug_name)
    feature_list_dense_missing_assumed_empty.ranked(1)
    return [
        *context.outputs(c, SCALAR, SCALAR),
        *sparse_outputs(c, lists.sparse, SCALAR, steps=True),
        *dense_outputs(c, lists.dense, SCALAR),
    ]

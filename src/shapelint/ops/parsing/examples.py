"""Parsing Example and SequenceExample messages.

A SequenceExample is an Example, its context, with feature lists that have a dim of steps.
"""

from functools import partial
from typing import NamedTuple

from shapelint.diagnostics import Code
from shapelint.ops.common.ragged import made_splits
from shapelint.ops.common.sizes import exactly
from shapelint.ops.common.sparse import made_indices
from shapelint.ops.parsing.features import (
    DenseFeature,
    dense_features,
    dense_lists,
    dense_outputs,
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
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN, Shape, any_of, eq
from shapelint.types.ranges import Ranged

_MAY_NOT_FIT = "a record may lack a feature, or hold it in another type or size"


class _Features(NamedTuple):
    """Those of one group."""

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


def _example_ranges(
    c: InferenceContext, results: Results, serialized: Input, sparse: int = _SPARSE, ragged: int = _RAGGED
) -> Ranges:
    """The sparse features' indices are the first outputs, and the ragged features' splits are the last."""
    indices: list[Ranged | None] = [made_indices(sizes) for sizes in results[2 * sparse : 3 * sparse]]
    first_split = len(results) - ragged
    is_batch = serialized.shape.rank == 1
    splits = [
        made_splits(values.shape[0]) if is_batch else None for values in results[first_split - ragged : first_split]
    ]
    return [*indices, *[None] * (first_split - sparse), *splits]


def _prove_format(c: InferenceContext, results: Results) -> None:
    """A contract can ask this of an input."""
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

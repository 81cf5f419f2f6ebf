"""Defining a dataset op. The inputs that configure one mean the same in every op, so they are checked by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from shapelint.ops.common.operands import by_name
from shapelint.ops.datasets.elements import Record, dataset, record_of
from shapelint.registry import Outputs, Trait, any_value, define, derived
from shapelint.registry.definition import Parts
from shapelint.registry.parameters import Rule
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import DatasetHandle, all_of, any_of, eq, ge, gt

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Rule = TypeVar("_Rule", bound=Rule)

_AUTOMATIC = -1
_POSITIVE = """
    batch_size block_length num_replicas num_workers record_bytes shift size stride window_shift window_size
    window_stride
"""
_POSITIVE_OR_AUTOMATIC = "cycle_length num_parallel_calls num_shards"
_SCALAR_OR_VECTOR = "batch_sizes filenames patterns"
_VECTORS = """
    dense_shape exclude_cols optimizations optimizations_default optimizations_disabled optimizations_enabled row_shape
    select_cols transformations values
"""
_ANY_SHAPE = "byte_offsets indices iteration_counter stats_aggregator thread_pool"

DECLARED: dict[str, Coverage] = {"output_types": any_value, "output_shapes": any_value}
RECORDED: dict[str, Coverage] = {**DECLARED, "metadata": any_value}
"""What a proof covers of the attrs that only describe a dataset."""
DETERMINISM = ("default", "true", "false")
"""The values of attr ``deterministic``."""


def experimental(ops: str) -> str:
    """These ops, and the names that they had before they left ``tf.data.experimental``."""
    return " ".join([ops, *[f"Experimental{op}" for op in ops.split()], ""])


def _among(names: str) -> list[Input]:
    """A parameter's default that gives it those of the named inputs that the op has."""

    def settings(c: InferenceContext, found: dict[str, Any] = by_name(names.split(), optional=True)) -> list[Input]:
        return [each for each in found.values() if isinstance(each, Input)]

    return derived(settings)


def _check_settings(
    c: InferenceContext,
    positive: list[Input] = _among(_POSITIVE),
    positive_or_automatic: list[Input] = _among(_POSITIVE_OR_AUTOMATIC),
    scalar_or_vector: list[Input] = _among(_SCALAR_OR_VECTOR),
    vectors: list[Input] = _among(_VECTORS),
    of_any_shape: list[Input] = _among(_ANY_SHAPE),
) -> None:
    """Unless a table says otherwise, an input that is no list is a scalar."""
    assert c.op.op_def is not None
    shaped = {setting.name for setting in (*scalar_or_vector, *vectors, *of_any_shape)}
    singles = [arg.name for arg in c.op.op_def.inputs if not (arg.number_attr or arg.type_list_attr)]
    c.scalars(*(name for name in singles if name not in shaped))
    for setting in scalar_or_vector:
        setting.ranked(max_rank=1)
    for setting in vectors:
        setting.ranked(1)
    for setting in (*positive, *positive_or_automatic):
        value = setting.element()
        is_valid = any_of(gt(value, 0), setting in positive_or_automatic and eq(value, _AUTOMATIC))
        c.require(is_valid, "input '{}' must be positive, but is {}", setting.name, value)


def _prove_end(c: InferenceContext, data: DatasetHandle) -> None:
    """Prove that an empty dataset ends. It does not if it drops every element of an endless one."""
    if data.length == 0:
        lengths = [tensor.handle.length for tensor in c.arguments if isinstance(tensor.handle, DatasetHandle)]
        all_end = all_of(*(ge(length, 0) for length in lengths))
        c.prove(all_end, "the dataset that it reads cannot be shown to end", concern=Concern.TERMINATION)


def dataset_op(ops: str, **parts: Unpack[Parts]) -> Callable[[_Rule], _Rule]:
    """Like `defines`, but checks the node's settings first. Unknown elements get the node's recorded types."""

    def register(rule: _Rule) -> _Rule:
        def with_settings(
            c: InferenceContext,
            settings: None = derived(_check_settings),
            outputs: Outputs = derived(rule),
            record: Record = derived(record_of),
        ) -> Outputs:
            if not isinstance(outputs, DatasetHandle):
                return outputs
            _prove_end(c, outputs)
            return outputs if outputs.parts else dataset(c, record.completed(c, ()), outputs.length)

        define(ops, with_settings, **parts | {"traits": [Trait.DATA_SUPPLY, *parts.get("traits", ())]})
        return rule

    return register

"""The inputs that configure a dataset op. Their names mean the same in every op, so they are checked by name."""

from collections.abc import Callable
from functools import wraps

from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import any_of, eq, gt

_Rule = Callable[[InferenceContext], Outputs]

_AUTOMATIC = -1
_POSITIVE = frozenset([
    "batch_size", "block_length", "num_replicas", "num_workers", "record_bytes", "shift", "size", "stride",
    "window_shift", "window_size", "window_stride",
])  # fmt: skip
_POSITIVE_OR_AUTOMATIC = frozenset(["cycle_length", "num_parallel_calls", "num_shards"])
_SCALAR_OR_VECTOR = frozenset(["batch_sizes", "filenames", "patterns"])
_VECTORS = frozenset([
    "dense_shape", "exclude_cols", "optimizations", "optimizations_default", "optimizations_disabled",
    "optimizations_enabled", "row_shape", "select_cols", "transformations", "values",
])  # fmt: skip
_ANY_SHAPE = frozenset(["byte_offsets", "indices", "iteration_counter", "stats_aggregator", "thread_pool"])


def experimental(*ops: str) -> list[str]:
    """These ops, and the names that they had before they left ``tf.data.experimental``."""
    return [*ops, *[f"Experimental{op}" for op in ops]]


def dataset_fn(*ops: str) -> Callable[[_Rule], _Rule]:
    """Like `shape_fn`, and checks the node's settings first. Unless a table above says otherwise, one is a scalar."""

    def register(rule: _Rule) -> _Rule:
        @wraps(rule)
        def checked(c: InferenceContext) -> Outputs:
            _check_settings(c)
            return rule(c)

        return shape_fn(*ops)(checked)

    return register


def _check_settings(c: InferenceContext) -> None:
    assert c.op.op_def is not None
    for arg in c.op.op_def.inputs:
        name = arg.name
        if arg.number_attr or arg.type_list_attr or name in _ANY_SHAPE:
            continue
        if name in _SCALAR_OR_VECTOR:
            c.input(name, max_rank=1)
        elif name in _VECTORS:
            c.input(name, 1)
        else:
            value = c.scalar(name)
            if name in _POSITIVE or name in _POSITIVE_OR_AUTOMATIC:
                is_valid = any_of(gt(value, 0), name in _POSITIVE_OR_AUTOMATIC and eq(value, _AUTOMATIC))
                c.require(is_valid, "input '{}' must be positive, but is {}", name, value)

"""Dataset ops that sort elements into groups by a key, and reduce each group."""

from attrs import evolve

from shapelint.ops.datasets.calls import Closure, call_on, closure, dataset_result, reach_of, scalar_result
from shapelint.ops.datasets.elements import (
    Record,
    dataset,
    element,
    record_of,
    source,
)
from shapelint.ops.datasets.folds import fold
from shapelint.ops.datasets.settings import dataset_op, experimental
from shapelint.registry import Unprovable, derived
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, DatasetHandle, Handle, TensorType, dtypes

_KEY = TensorType(dtypes.INT64, SCALAR)


def _function(attr: str) -> Closure:
    return closure(attr, f"{attr}_other_arguments")


def _keyed(
    c: InferenceContext, data: DatasetHandle = derived(source), key: Closure = _function("key_func")
) -> DatasetHandle:
    """The dataset, once the function that says which group an element belongs to has been checked."""
    _, results = call_on(c, data, key)
    scalar_result(c, results, dtypes.INT64, key.attr)
    return data


@dataset_op(experimental("GroupByWindowDataset"), proof=Unprovable("the size of a window may not be positive"))
def group_by_window(
    c: InferenceContext,
    data: DatasetHandle = derived(_keyed),
    window_size: Closure = _function("window_size_func"),
    reducer: Closure = _function("reduce_func"),
    record: Record = derived(record_of),
) -> Handle:
    scalar_result(c, window_size.call(c, (_KEY,), reach_of(data)), dtypes.INT64, window_size.attr)
    window = TensorType(dtypes.VARIANT, SCALAR, handle=evolve(data, length=UNKNOWN))
    reduced = dataset_result(c, reducer.call(c, (_KEY, window), reach_of(data)), reducer.attr)
    return dataset(c, record.completed(c, element(c, reduced)))


@dataset_op(experimental("GroupByReducerDataset"), proof=Unprovable("a state may not have its declared shape"))
def group_by_reducer(
    c: InferenceContext,
    data: DatasetHandle = derived(_keyed),
    start: Closure = _function("init_func"),
    step: Closure = _function("reduce_func"),
    finish: Closure = _function("finalize_func"),
    record: Record = derived(record_of),
) -> Handle:
    group = data if data.length == 0 else evolve(data, length=UNKNOWN)
    state = fold(c, group, start.call(c, (_KEY,), reach_of(data)), step).outputs
    return dataset(c, record.completed(c, finish.call(c, state, reach_of(data))))

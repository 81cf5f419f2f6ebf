"""Dataset ops that sort elements into groups by a key, and reduce each group."""

from attrs import evolve

from shapelint.ops.datasets.calls import call_on, dataset_result, reach_of, scalar_result
from shapelint.ops.datasets.elements import Components, dataset, element, recorded, source
from shapelint.ops.datasets.folds import fold
from shapelint.ops.datasets.settings import dataset_fn, experimental
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN, Handle, TensorType, dtypes

_KEY = TensorType(dtypes.INT64, SCALAR)


def _call_with(c: InferenceContext, data: Handle, attr: str, *arguments: TensorType) -> Components:
    """Call the function in ``attr`` for a group of ``data``, on ``arguments`` and the tensors that it captures."""
    return c.effects.call(c.attr(attr), (*arguments, *c.tensors(f"{attr}_other_arguments")), reach_of(data))


def _check_key(c: InferenceContext, data: Handle) -> None:
    """Check the function that says which group an element of ``data`` belongs to."""
    _, results = call_on(c, data, "key_func", "key_func_other_arguments")
    scalar_result(c, results, dtypes.INT64, "key_func")


@dataset_fn(*experimental("GroupByWindowDataset"))
def group_by_window(c: InferenceContext) -> Handle:
    data = source(c)
    _check_key(c, data)
    scalar_result(c, _call_with(c, data, "window_size_func", _KEY), dtypes.INT64, "window_size_func")
    window = TensorType(dtypes.VARIANT, SCALAR, handle=evolve(data, length=UNKNOWN))
    reduced = dataset_result(c, _call_with(c, data, "reduce_func", _KEY, window), "reduce_func")
    return dataset(c, recorded(c, element(c, reduced)))


@dataset_fn(*experimental("GroupByReducerDataset"))
def group_by_reducer(c: InferenceContext) -> Handle:
    data = source(c)
    _check_key(c, data)
    group = data if data.length == 0 else evolve(data, length=UNKNOWN)
    state = fold(c, group, _call_with(c, data, "init_func", _KEY), "reduce_func", "reduce_func_other_arguments").outputs
    return dataset(c, recorded(c, _call_with(c, data, "finalize_func", *state)))

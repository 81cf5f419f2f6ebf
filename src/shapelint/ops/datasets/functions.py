"""Dataset ops that call a function on each element."""

from collections.abc import Sequence

from shapelint.diagnostics import Code, counted
from shapelint.graph import FunctionRef
from shapelint.ops.datasets import lengths
from shapelint.ops.datasets.batching import batched
from shapelint.ops.datasets.elements import (
    KIND,
    STEADY,
    Element,
    dataset,
    either,
    element,
    lasting_size,
    output_types,
    recorded,
    resized,
    source,
)
from shapelint.ops.datasets.settings import dataset_fn, experimental
from shapelint.ops.state.resources import check_dtypes
from shapelint.refiner import Activation, InferenceContext, Reach
from shapelint.types import SCALAR, UNKNOWN, Dim, DType, Handle, TensorType, dtypes

KEY = TensorType(dtypes.INT64, SCALAR)

_PURE_SOURCES = frozenset([
    "CSVDataset", "CSVDatasetV2", "FixedLengthRecordDataset", "FixedLengthRecordDatasetV2", "RangeDataset",
    "TFRecordDataset", "TFRecordDatasetV2", "TensorDataset", "TensorSliceDataset", "TextLineDataset",
])  # fmt: skip
"""These are marked as stateful only so that TensorFlow does not fold them."""


def arguments_from(c: InferenceContext, data: Handle, function: FunctionRef, others: int) -> Element:
    """An element of ``data``. If nothing is known of it, it has as many components as ``function`` has room for."""
    if data.parts or not (known := c.effects.engine.library.functions.get(function.name)):
        return element(c, data)
    return (TensorType(),) * (len(known.signature.input_arg) - others)


def reach_of(data: Handle) -> Reach:
    """A function that is called for each element is taken to run, unless there provably is none."""
    return Reach.NEVER if data.length == 0 else Reach.LOOP


def call_on(c: InferenceContext, data: Handle, attr: str, captured: str) -> tuple[Activation, Element]:
    """Call the function in ``attr`` on an element of ``data``, followed by the list input ``captured``."""
    function, extra = c.attr(attr), c.tensors(captured)
    activation, results = c.effects.try_call(function, (*arguments_from(c, data, function, len(extra)), *extra))
    c.effects.attach(activation, reach_of(data))
    return activation, results


def scalar_result(c: InferenceContext, results: Sequence[TensorType], dtype: DType, attr: str) -> TensorType:
    """The result of the function in ``attr``, which must give one scalar of ``dtype``."""
    if len(results) != 1 or results[0].dtype not in (None, dtype) or results[0].shape.merge(SCALAR) is None:
        given = results[0] if len(results) == 1 else counted(len(results), "tensor")
        message = "the function in attr '{}' must give one scalar {}, but gives {}"
        c.fail(message, attr, dtype, given, code=Code.FUNCTION_MISMATCH)
    return results[0]


def _dataset_result(c: InferenceContext, results: Sequence[TensorType], attr: str) -> Handle:
    handle = scalar_result(c, results, dtypes.VARIANT, attr).handle or Handle(KIND)
    message = "the function in attr '{}' must give a dataset, but gives a handle of kind '{}'"
    c.require(handle.kind == KIND, message, attr, handle.kind, code=Code.HANDLE_MISMATCH)
    return handle


def _is_pure(body: Activation) -> bool:
    ops = [step.op for step in body.plan.steps.values()]
    return all(op.op_def and (not op.op_def.is_stateful or op.name in _PURE_SOURCES) for op in ops)


def mapped_length(c: InferenceContext, data: Handle, body: Activation) -> Dim:
    """A function may end the dataset early by running out of something itself, unless the node forbids that."""
    return data.length if c.attr("preserve_cardinality") or _is_pure(body) else UNKNOWN


@dataset_fn(*experimental("MapDataset"), "ParallelMapDataset", "ParallelMapDatasetV2")
def map_(c: InferenceContext) -> Handle:
    data = source(c)
    body, results = call_on(c, data, "f", "other_arguments")
    if results:
        check_dtypes(c, results, output_types(c), "the function's result")
    return dataset(c, recorded(c, results), mapped_length(c, data, body))


@dataset_fn(*experimental("MapAndBatchDataset"))
def map_and_batch(c: InferenceContext) -> Handle:
    data = source(c)
    body, results = call_on(c, data, "f", "other_arguments")
    batches = batched(c, results, mapped_length(c, data, body))
    return dataset(c, recorded(c, element(c, batches)), batches.length)


@dataset_fn("FilterDataset", "ParallelFilterDataset", *experimental("TakeWhileDataset"))
def filter_(c: InferenceContext) -> Handle:
    data = source(c)
    _, results = call_on(c, data, "predicate", "other_arguments")
    scalar_result(c, results, dtypes.BOOL, "predicate")
    return resized(c, data, lengths.thinned(data.length) if "Filter" in c.op.name else UNKNOWN)


@dataset_fn(
    "FlatMapDataset", "InterleaveDataset", *experimental("ParallelInterleaveDataset"), "ParallelInterleaveDatasetV2",
    "ParallelInterleaveDatasetV3", "ParallelInterleaveDatasetV4", "LegacyParallelInterleaveDatasetV2",
)  # fmt: skip
def flat_map(c: InferenceContext) -> Handle:
    data = source(c)
    body, results = call_on(c, data, "f", "other_arguments")
    inner = _dataset_result(c, results, "f")
    length = lengths.flattened(data.length, lasting_size(c, inner.length))
    if length is UNKNOWN and UNKNOWN not in (data.length, inner.length) and data.facts == STEADY and _is_pure(body):
        length = c.fresh()  # as when files are read in turn: whatever the sum of their lengths, every pass has it
    return dataset(c, recorded(c, element(c, inner)), length)


@dataset_fn(*experimental("GroupByWindowDataset"))
def group_by_window(c: InferenceContext) -> Handle:
    data = source(c)
    scalar_result(c, call_on(c, data, "key_func", "key_func_other_arguments")[1], dtypes.INT64, "key_func")
    sizes = c.effects.call(
        c.attr("window_size_func"), (KEY, *c.tensors("window_size_func_other_arguments")), reach_of(data)
    )
    scalar_result(c, sizes, dtypes.INT64, "window_size_func")
    window = TensorType(dtypes.VARIANT, SCALAR, handle=data._replace(length=UNKNOWN))
    results = c.effects.call(
        c.attr("reduce_func"), (KEY, window, *c.tensors("reduce_func_other_arguments")), reach_of(data)
    )
    return dataset(c, recorded(c, element(c, _dataset_result(c, results, "reduce_func"))))


@dataset_fn("ChooseFastestBranchDataset")
def choose_fastest_branch(c: InferenceContext) -> Handle:
    """Each branch is tried on a stretch of the input, with its own share of the captured tensors."""
    stretch = TensorType(dtypes.VARIANT, SCALAR, handle=source(c)._replace(length=UNKNOWN))
    branches, captured, choices = c.attr("branches"), c.tensors("other_arguments"), []
    for branch, count in zip(branches, c.attr_list("other_arguments_lengths", len(branches))):
        results = c.effects.call(branch, (stretch, *captured[:count]), Reach.LOOP)
        choices.append(_dataset_result(c, results, "branches"))
        captured = captured[count:]
    return dataset(c, recorded(c, element(c, either(c, choices))))


@dataset_fn("GeneratorDataset")
def generator(c: InferenceContext) -> Handle:
    state = c.effects.call(c.attr("init_func"), c.tensors("init_func_other_args"), Reach.LOOP)
    results = c.effects.call(c.attr("next_func"), (*state, *c.tensors("next_func_other_args")), Reach.LOOP)
    c.effects.call(c.attr("finalize_func"), (*state, *c.tensors("finalize_func_other_args")), Reach.MAYBE)
    return dataset(c, recorded(c, results))

"""Dataset ops that call a function on each element."""

from attrs import evolve

from shapelint.graph import FunctionRef
from shapelint.ops.common.attrs import check_length
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.common.handles import check_dtypes
from shapelint.ops.datasets import lengths
from shapelint.ops.datasets.batching import Batching, batched, batching_of
from shapelint.ops.datasets.calls import (
    Closure,
    call_on,
    closure,
    dataset_result,
    is_pure,
    mapped_length,
    scalar_result,
)
from shapelint.ops.datasets.elements import (
    Record,
    dataset,
    either,
    element,
    record_of,
    resized,
    source,
)
from shapelint.ops.datasets.local_symbols import size_without_local_symbols
from shapelint.ops.datasets.settings import DETERMINISM, RECORDED, dataset_op, experimental
from shapelint.registry import Proof, Results, Trait, Unprovable, any_value, derived
from shapelint.rules import InferenceContext, Input, Inputs, Reach
from shapelint.types import SCALAR, UNKNOWN, DatasetHandle, Handle, TensorType, dtypes, ge

_FUNCTION = closure("f", "other_arguments")
_CALLING = {**RECORDED, "Targuments": any_value, "deterministic": DETERMINISM}
_MAPPING = {**_CALLING, "f": any_value, "sloppy": BOOLEANS}
_MAP_FLAGS = "use_inter_op_parallelism preserve_cardinality force_synchronous use_unbounded_threadpool"


@dataset_op(
    experimental("MapDataset") + "ParallelMapDataset ParallelMapDatasetV2",
    proof=Proof(
        data="input_dataset other_arguments",
        any_shape="other_arguments",
        covers={**_MAPPING, **dict.fromkeys(_MAP_FLAGS.split(), BOOLEANS)},
    ),
)
def map_(
    c: InferenceContext,
    preserve_cardinality: bool,
    data: DatasetHandle = derived(source),
    function: Closure = _FUNCTION,
    record: Record = derived(record_of),
) -> Handle:
    body, results = call_on(c, data, function)
    if results:
        check_dtypes(c, results, record.types, "the function's result")
    return dataset(c, record.completed(c, results), mapped_length(data, body, preserve_cardinality))


@dataset_op(
    experimental("MapAndBatchDataset"),
    traits=[Trait.BATCHING],
    proof=Unprovable("the elements of a batch may differ in shape"),
)
def map_and_batch(
    c: InferenceContext,
    preserve_cardinality: bool,
    data: DatasetHandle = derived(source),
    function: Closure = _FUNCTION,
    batching: Batching = derived(batching_of),
    record: Record = derived(record_of),
) -> Handle:
    body, results = call_on(c, data, function)
    batches = batched(c, results, mapped_length(data, body, preserve_cardinality), batching)
    return dataset(c, record.completed(c, element(c, batches)), batches.length)


def _check_predicate(
    c: InferenceContext,
    data: DatasetHandle = derived(source),
    predicate: Closure = closure("predicate", "other_arguments"),
) -> DatasetHandle:
    """Check that the predicate gives a boolean scalar, and return the dataset that it is called on."""
    _, results = call_on(c, data, predicate)
    scalar_result(c, results, dtypes.BOOL, predicate.attr)
    return data


_FILTER = Proof(
    data="input_dataset other_arguments", any_shape="other_arguments", covers={**_CALLING, "predicate": any_value}
)


@dataset_op("FilterDataset ParallelFilterDataset", proof=_FILTER)
def filter_(c: InferenceContext, data: DatasetHandle = derived(_check_predicate)) -> Handle:
    return resized(c, data, lengths.thinned(data.length))


@dataset_op(experimental("TakeWhileDataset"), proof=_FILTER)
def take_while(c: InferenceContext, data: DatasetHandle = derived(_check_predicate)) -> Handle:
    return resized(c, data, UNKNOWN)


def _prove_buffers(
    c: InferenceContext,
    results: Results,
    buffer_output_elements: Input | None = None,
    prefetch_input_elements: Input | None = None,
) -> None:
    for buffer in filter(None, (buffer_output_elements, prefetch_input_elements)):
        size = buffer.element()
        c.prove(size == -1 or ge(size, 1), "input '{}' may not be positive", buffer.name)


def flat_map(
    c: InferenceContext,
    data: DatasetHandle = derived(source),
    function: Closure = _FUNCTION,
    record: Record = derived(record_of),
) -> Handle:
    body, results = call_on(c, data, function)
    inner = dataset_result(c, results, function.attr)
    length = lengths.flattened(data.length, size_without_local_symbols(c, inner.length))
    if length is UNKNOWN and UNKNOWN not in (data.length, inner.length) and data.is_repeatable and is_pure(body):
        length = c.fresh()  # as when files are read in turn: whatever the sum of their lengths, every pass has it
    return dataset(c, record.completed(c, element(c, inner)), length)


dataset_op(
    "FlatMapDataset InterleaveDataset ParallelInterleaveDatasetV4",
    proof=Proof(data="input_dataset other_arguments", covers={**_CALLING, "f": any_value}, check=_prove_buffers),
)(flat_map)
dataset_op(
    experimental("ParallelInterleaveDataset")
    + "ParallelInterleaveDatasetV2 ParallelInterleaveDatasetV3 LegacyParallelInterleaveDatasetV2"
)(flat_map)


@dataset_op("ChooseFastestBranchDataset")
def choose_fastest_branch(
    c: InferenceContext,
    other_arguments: Inputs,
    branches: tuple[FunctionRef, ...],
    other_arguments_lengths: tuple[int, ...],
    data: DatasetHandle = derived(source),
    record: Record = derived(record_of),
) -> Handle:
    """Each branch is tried on a stretch of the input, with its own share of the captured tensors."""
    stretch = TensorType(dtypes.VARIANT, SCALAR, handle=evolve(data, length=UNKNOWN))
    captured, choices = [tensor.type for tensor in other_arguments], []
    for branch, count in zip(
        branches, check_length(c, "other_arguments_lengths", other_arguments_lengths, len(branches))
    ):
        results = c.effects.call(branch, (stretch, *captured[:count]), Reach.LOOP)
        choices.append(dataset_result(c, results, "branches"))
        captured = captured[count:]
    return dataset(c, record.completed(c, element(c, either(c, choices))))


@dataset_op("GeneratorDataset", proof=Unprovable("the generator may fail, or give elements of other shapes"))
def generator(
    c: InferenceContext,
    start: Closure = closure("init_func", "init_func_other_args"),
    step: Closure = closure("next_func", "next_func_other_args"),
    finish: Closure = closure("finalize_func", "finalize_func_other_args"),
    record: Record = derived(record_of),
) -> Handle:
    state = start.call(c, (), Reach.LOOP)
    results = step.call(c, state, Reach.LOOP)
    finish.call(c, state, Reach.MAYBE)
    return dataset(c, record.completed(c, results))

"""Dataset ops that call a function on each element."""

from attrs import evolve

from shapelint.ops.common.handles import check_dtypes
from shapelint.ops.datasets import lengths
from shapelint.ops.datasets.batching import batched
from shapelint.ops.datasets.calls import call_on, dataset_result, is_pure, mapped_length, scalar_result
from shapelint.ops.datasets.elements import dataset, either, element, output_types, recorded, resized, source
from shapelint.ops.datasets.local_symbols import size_without_local_symbols
from shapelint.ops.datasets.settings import dataset_fn, experimental
from shapelint.rules import InferenceContext, Reach
from shapelint.types import SCALAR, UNKNOWN, Handle, TensorType, dtypes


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
    inner = dataset_result(c, results, "f")
    length = lengths.flattened(data.length, size_without_local_symbols(c, inner.length))
    if length is UNKNOWN and UNKNOWN not in (data.length, inner.length) and data.is_repeatable and is_pure(body):
        length = c.fresh()  # as when files are read in turn: whatever the sum of their lengths, every pass has it
    return dataset(c, recorded(c, element(c, inner)), length)


@dataset_fn("ChooseFastestBranchDataset")
def choose_fastest_branch(c: InferenceContext) -> Handle:
    """Each branch is tried on a stretch of the input, with its own share of the captured tensors."""
    stretch = TensorType(dtypes.VARIANT, SCALAR, handle=evolve(source(c), length=UNKNOWN))
    branches, captured, choices = c.attr("branches"), c.tensors("other_arguments"), []
    for branch, count in zip(branches, c.attr_list("other_arguments_lengths", len(branches))):
        results = c.effects.call(branch, (stretch, *captured[:count]), Reach.LOOP)
        choices.append(dataset_result(c, results, "branches"))
        captured = captured[count:]
    return dataset(c, recorded(c, element(c, either(c, choices))))


@dataset_fn("GeneratorDataset")
def generator(c: InferenceContext) -> Handle:
    state = c.effects.call(c.attr("init_func"), c.tensors("init_func_other_args"), Reach.LOOP)
    results = c.effects.call(c.attr("next_func"), (*state, *c.tensors("next_func_other_args")), Reach.LOOP)
    c.effects.call(c.attr("finalize_func"), (*state, *c.tensors("finalize_func_other_args")), Reach.MAYBE)
    return dataset(c, recorded(c, results))

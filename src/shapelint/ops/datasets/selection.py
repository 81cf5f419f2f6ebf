"""Ops that pass on, pick out or combine the elements of datasets, and leave each as it is."""

from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.common.handles import check_dtypes
from shapelint.ops.datasets import lengths
from shapelint.ops.datasets.elements import (
    dataset,
    either,
    element,
    resized,
    source,
    without_last_batch,
)
from shapelint.ops.datasets.settings import DECLARED, RECORDED, dataset_op, experimental
from shapelint.registry import ALL, Proof, Results, Unprovable, any_value, derived
from shapelint.rules import Concern, InferenceContext, Input, Inputs
from shapelint.types import UNKNOWN, DatasetHandle, Handle, all_of, any_of, dtypes, eq, ge, gt, lt

_WHOLE_DATASET = -2
"""As the size of a shuffle's buffer."""
_ANY_ELEMENTS = Proof(data="input_dataset count", covers=RECORDED)

# All the elements


def unchanged(c: InferenceContext, data: DatasetHandle = derived(source)) -> Handle:
    return resized(c, data, data.length)


def _prove_buffer(c: InferenceContext, results: Results, buffer_size: Input) -> None:
    c.prove(ge(buffer_size.element(), -1), "the buffer's size may be less than -1")


dataset_op(
    "PrefetchDataset",
    proof=Proof(
        data=ALL,
        covers={**RECORDED, "slack_period": any_value, "legacy_autotune": BOOLEANS, "buffer_size_min": any_value},
        check=_prove_buffer,
    ),
)(unchanged)
dataset_op("OptionsDataset", proof=Proof(data=ALL, covers={**RECORDED, "serialized_options": any_value}))(unchanged)
dataset_op(
    experimental("AssertNextDataset") + "AssertPrevDataset",
    proof=Unprovable("the pipeline may not have the steps that it asserts"),
)(unchanged)
dataset_op("GlobalShuffleDataset", proof=Unprovable("the dataset may not allow random access"))(unchanged)
dataset_op(
    experimental("BytesProducedStatsDataset LatencyStatsDataset NonSerializableDataset MaxIntraOpParallelismDataset")
    + experimental("PrivateThreadPoolDataset SetStatsAggregatorDataset SleepDataset ThreadPoolDataset")
    + "FinalizeDataset ModelDataset OptimizeDataset OptimizeDatasetV2 RewriteDataset "
    + "UnwrapDatasetVariant WrapDatasetVariant"
)(unchanged)


def disturbed(c: InferenceContext, data: DatasetHandle = derived(source)) -> Handle:
    """These ops replay stored elements, or shift the upstream batch boundaries, so only the recorded types hold."""
    return dataset(c, ())


_USES_FILES = "its files may not be writable, or may hold other elements"

dataset_op("SaveDatasetV2 SnapshotDataset SnapshotDatasetV2", proof=Unprovable(_USES_FILES))(disturbed)
dataset_op(experimental("IgnoreErrorsDataset"), proof=Proof(data=ALL, covers={**DECLARED, "log_warning": BOOLEANS}))(
    disturbed
)
dataset_op(experimental("AutoShardDataset") + "IndexFlatMapDataset")(disturbed)


def _prove_in_memory(c: InferenceContext, results: Results, filename: Input) -> None:
    c.prove(filename.element() == b"", _USES_FILES, concern=Concern.DATA)


@dataset_op("CacheDataset CacheDatasetV2", proof=Proof(data=ALL, covers=RECORDED, check=_prove_in_memory))
def cache(c: InferenceContext, filename: Input, data: DatasetHandle = derived(source)) -> Handle:
    """A file may have been written by a run with other inputs."""
    return resized(c, data, data.length) if filename.element() == b"" else dataset(c, ())


@dataset_op(
    "ShuffleDataset ShuffleDatasetV2 ShuffleDatasetV3 ShuffleAndRepeatDataset ShuffleAndRepeatDatasetV2",
    proof=Proof(
        data="input_dataset seed seed2 seed_generator", covers={**RECORDED, "reshuffle_each_iteration": BOOLEANS}
    ),
)
def shuffle(
    c: InferenceContext, buffer_size: Input, count: Input | None = None, data: DatasetHandle = derived(source)
) -> Handle:
    buffer, passes = buffer_size.element(), count.element() if count else 1
    is_valid = any_of(gt(buffer, 0), eq(buffer, _WHOLE_DATASET))
    c.require(is_valid, "input 'buffer_size' must be positive, but is {}", buffer)
    fills_buffer = any_of(gt(buffer, 0), ge(data.length, 0))
    c.prove(fills_buffer, "the dataset that it reads cannot be shown to end", concern=Concern.TERMINATION)
    c.require(any_of(gt(passes, 0), eq(passes, -1)), "input 'count' must be positive or -1, but is {}", passes)
    return resized(c, data, lengths.repeated(data.length, passes), keeps_each=True)


@dataset_op("RepeatDataset", proof=_ANY_ELEMENTS)
def repeat(c: InferenceContext, count: Input, data: DatasetHandle = derived(source)) -> Handle:
    length = lengths.repeated(data.length, count.element())
    return resized(c, data, length, keeps_each=length != 0)


# Some of them


@dataset_op("SkipDataset", proof=_ANY_ELEMENTS)
def skip(c: InferenceContext, count: Input, data: DatasetHandle = derived(source)) -> Handle:
    return resized(c, data, lengths.skipped(data.length, count.element()))


@dataset_op("TakeDataset", proof=_ANY_ELEMENTS)
def take(c: InferenceContext, count: Input, data: DatasetHandle = derived(source)) -> Handle:
    return resized(c, data, lengths.taken(data.length, count.element()))


def _prove_shards(c: InferenceContext, results: Results, num_shards: Input) -> None:
    c.assume(ge(num_shards.element(), 1), "the number of shards may be left for a service to fill in")


@dataset_op("ShardDataset", proof=Proof(data="input_dataset", covers=RECORDED, check=_prove_shards))
def shard(c: InferenceContext, num_shards: Input, index: Input, data: DatasetHandle = derived(source)) -> Handle:
    shards, chosen = num_shards.element(), index.element()
    is_valid = any_of(lt(shards, 0), all_of(ge(chosen, 0), lt(chosen, shards)))
    c.require(is_valid, "input 'index' is {}, but there are {} shards", chosen, shards)
    if gt(shards, 0) is not True:
        return resized(c, data, lengths.thinned(data.length))
    return resized(c, data, lengths.every(lengths.skipped(data.length, chosen), shards))


def _prove_length(
    c: InferenceContext, results: Results, cardinality: Input, data: DatasetHandle = derived(source)
) -> None:
    c.prove(eq(data.length, cardinality.element()), "the dataset may have another length", concern=Concern.SIZES)


@dataset_op(
    "AssertCardinalityDataset",
    proof=Proof(data=ALL, covers=DECLARED, check=_prove_length),
)
def assert_cardinality(c: InferenceContext, cardinality: Input, data: DatasetHandle = derived(source)) -> Handle:
    """A dataset of another length ends in an error, so it gives no short batch either."""
    asserted = cardinality.element()
    return resized(c, data, asserted if asserted == lengths.ENDLESS or ge(asserted, 0) is True else UNKNOWN)


@dataset_op("SamplingDataset")
def sample(c: InferenceContext, data: DatasetHandle = derived(source)) -> Handle:
    return resized(c, data, lengths.thinned(data.length))


@dataset_op(experimental("UniqueDataset"), proof=Proof(covers=RECORDED))
def unique(c: InferenceContext, data: DatasetHandle = derived(source)) -> Handle:
    check_dtypes(c, data.parts, [None], "the dataset")
    for part in data.parts:
        is_hashable = part.dtype in (None, dtypes.INT32, dtypes.INT64, dtypes.STRING)
        c.require(is_hashable, "the elements must be int32, int64 or string, but are {}", part.dtype)
        c.prove(part.shape.rank == 0, "the elements may not be scalars", concern=Concern.SIZES)
    return resized(c, data, lengths.thinned(data.length))


@dataset_op("FilterByLastComponentDataset")
def filter_by_last_component(c: InferenceContext, data: DatasetHandle = derived(source)) -> Handle:
    return dataset(c, element(c, data)[:-1], lengths.thinned(data.length))


# Those of several datasets


@dataset_op("ZipDataset", proof=Proof(data=ALL, covers=RECORDED))
def zip_(c: InferenceContext, input_datasets: Inputs) -> Handle:
    sources = [source(c, tensor) for tensor in input_datasets]
    length = lengths.shortest(data.length for data in sources)
    used = [data if data.length == length else without_last_batch(data) for data in sources]
    components = [part for data in used for part in element(c, data)]
    is_known = all(data.parts for data in sources)
    return dataset(c, components if is_known else (), length)


@dataset_op("ConcatenateDataset", proof=Proof(covers=RECORDED))
def concatenate(c: InferenceContext, input_dataset: Input, another_dataset: Input) -> Handle:
    first, second = source(c, input_dataset), source(c, another_dataset)
    return either(c, [first, second], lengths.concatenated(first.length, second.length))


@dataset_op(experimental("ChooseFastestDataset") + "WeightedFlatMapDataset")
def mix(c: InferenceContext, input_datasets: Inputs) -> Handle:
    return either(c, [source(c, tensor) for tensor in input_datasets])


@dataset_op(experimental("DirectedInterleaveDataset"), proof=Unprovable("the selector may name no dataset"))
def directed_interleave(
    c: InferenceContext, data_input_datasets: Inputs, selector: DatasetHandle = derived(source)
) -> Handle:
    check_dtypes(c, selector.parts, [dtypes.INT64], "the selector")
    for part in selector.parts:
        c.ranked(part.shape, "an element of the selector", 0)
    return either(c, [source(c, tensor) for tensor in data_input_datasets])

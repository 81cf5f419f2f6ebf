"""Ops that pass on, pick out or combine the elements of datasets, and leave each as it is."""

from shapelint.ops.common.handles import check_dtypes
from shapelint.ops.datasets import lengths
from shapelint.ops.datasets.elements import dataset, either, element, resized, source
from shapelint.ops.datasets.settings import dataset_fn, experimental
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Handle, all_of, any_of, dtypes, eq, ge, gt, lt

_WHOLE_DATASET = -2
"""As the size of a shuffle's buffer."""


@dataset_fn(
    *experimental("AssertNextDataset", "BytesProducedStatsDataset", "LatencyStatsDataset", "NonSerializableDataset"),
    *experimental("MaxIntraOpParallelismDataset", "PrivateThreadPoolDataset", "SetStatsAggregatorDataset"),
    *experimental("SleepDataset", "ThreadPoolDataset"),
    "AssertPrevDataset", "FinalizeDataset", "GlobalShuffleDataset", "ModelDataset", "OptimizeDataset",
    "OptimizeDatasetV2", "OptionsDataset", "PrefetchDataset", "RewriteDataset", "UnwrapDatasetVariant",
    "WrapDatasetVariant",
)  # fmt: skip
def unchanged(c: InferenceContext) -> Handle:
    data = source(c)
    return resized(c, data, data.length)


@dataset_fn(
    *experimental("AutoShardDataset", "IgnoreErrorsDataset"),
    "IndexFlatMapDataset", "SaveDatasetV2", "SnapshotDataset", "SnapshotDatasetV2",
)  # fmt: skip
def disturbed(c: InferenceContext) -> Handle:
    """These give what an earlier run stored, or change where the batches upstream begin. Only the record holds."""
    source(c)
    return dataset(c, ())


@dataset_fn("CacheDataset", "CacheDatasetV2")
def cache(c: InferenceContext) -> Handle:
    """A file may have been written by a run with other inputs."""
    data = source(c)
    return resized(c, data, data.length) if c.element("filename") == b"" else dataset(c, ())


@dataset_fn(
    "ShuffleDataset", "ShuffleDatasetV2", "ShuffleDatasetV3", "ShuffleAndRepeatDataset", "ShuffleAndRepeatDatasetV2"
)
def shuffle(c: InferenceContext) -> Handle:
    data, buffer = source(c), c.element("buffer_size")
    is_valid = any_of(gt(buffer, 0), eq(buffer, _WHOLE_DATASET))
    c.require(is_valid, "input 'buffer_size' must be positive, but is {}", buffer)
    count = c.element("count") if c.has_input("count") else 1
    c.require(any_of(gt(count, 0), eq(count, -1)), "input 'count' must be positive or -1, but is {}", count)
    return resized(c, data, lengths.repeated(data.length, count), keeps_each=True)


@dataset_fn("RepeatDataset", "SkipDataset", "TakeDataset")
def by_count(c: InferenceContext) -> Handle:
    measure = {"RepeatDataset": lengths.repeated, "SkipDataset": lengths.skipped, "TakeDataset": lengths.taken}
    data = source(c)
    length = measure[c.op.name](data.length, c.element("count"))
    return resized(c, data, length, keeps_each=c.op.name == "RepeatDataset" and length != 0)


@dataset_fn("ShardDataset")
def shard(c: InferenceContext) -> Handle:
    data, shards, index = source(c), c.element("num_shards"), c.element("index")
    is_valid = any_of(lt(shards, 0), all_of(ge(index, 0), lt(index, shards)))
    c.require(is_valid, "input 'index' is {}, but there are {} shards", index, shards)
    if gt(shards, 0) is not True:
        return resized(c, data, lengths.thinned(data.length))
    return resized(c, data, lengths.every(lengths.skipped(data.length, index), shards))


@dataset_fn("AssertCardinalityDataset")
def assert_cardinality(c: InferenceContext) -> Handle:
    """A dataset of another length ends in an error, so it gives no short batch either."""
    asserted = c.element("cardinality")
    return resized(c, source(c), asserted if asserted == lengths.ENDLESS or ge(asserted, 0) is True else UNKNOWN)


@dataset_fn("SamplingDataset")
def sample(c: InferenceContext) -> Handle:
    data = source(c)
    return resized(c, data, lengths.thinned(data.length))


@dataset_fn(*experimental("UniqueDataset"))
def unique(c: InferenceContext) -> Handle:
    data = source(c)
    check_dtypes(c, data.parts, [None], "the dataset")
    for part in data.parts:
        is_hashable = part.dtype in (None, dtypes.INT32, dtypes.INT64, dtypes.STRING)
        c.require(is_hashable, "the elements must be int32, int64 or string, but are {}", part.dtype)
    return resized(c, data, lengths.thinned(data.length))


@dataset_fn("FilterByLastComponentDataset")
def filter_by_last_component(c: InferenceContext) -> Handle:
    data = source(c)
    return dataset(c, element(c, data)[:-1], lengths.thinned(data.length))


@dataset_fn("ZipDataset")
def zip_(c: InferenceContext) -> Handle:
    sources = [source(c, port) for port in c.ports("input_datasets")]
    components = [part for data in sources for part in element(c, data)]
    is_known = all(data.parts for data in sources)
    return dataset(c, components if is_known else (), lengths.shortest(data.length for data in sources))


@dataset_fn("ConcatenateDataset")
def concatenate(c: InferenceContext) -> Handle:
    first, second = source(c, 0), source(c, 1)
    return either(c, [first, second], lengths.concatenated(first.length, second.length))


@dataset_fn(*experimental("ChooseFastestDataset"), "WeightedFlatMapDataset")
def mix(c: InferenceContext) -> Handle:
    return either(c, [source(c, port) for port in c.ports("input_datasets")])


@dataset_fn(*experimental("DirectedInterleaveDataset"))
def directed_interleave(c: InferenceContext) -> Handle:
    selector = source(c).parts
    check_dtypes(c, selector, [dtypes.INT64], "the selector")
    for part in selector:
        c.ranked(part.shape, "an element of the selector", 0)
    return either(c, [source(c, port) for port in c.ports("data_input_datasets")])

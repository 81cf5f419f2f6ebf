"""Ops that take a dataset and give something else, and the resources that tune a pipeline."""

from shapelint.ops.common.resources import resource_in
from shapelint.ops.datasets import lengths
from shapelint.ops.datasets.calls import call_on
from shapelint.ops.datasets.elements import conforming, declared, element, source
from shapelint.ops.datasets.settings import dataset_fn, experimental
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Handle, Shape, eq


@dataset_fn("DatasetToSingleElement", "GetElementAtIndex")
def get_element(c: InferenceContext) -> Outputs:
    data = source(c)
    if not c.has_input("index"):
        c.require(not lengths.never_ends(data.length), "the dataset must have one element, but is endless")
        c.require(eq(data.length, 1), "the dataset must have one element, but has {}", data.length)
    return conforming(c, element(c, data), declared(c), "the dataset")


@dataset_fn(
    *experimental("DatasetCardinality", "DatasetToTFRecord"),
    "DatasetFingerprint", "DatasetToGraph", "DatasetToGraphV2", "DistributedSave", "GetOptions", "RegisterDataset",
    "RegisterDatasetV2",
)  # fmt: skip
def summarise(c: InferenceContext) -> Shape:
    source(c)
    return SCALAR


@dataset_fn("SaveDataset")
def save(c: InferenceContext) -> None:
    data = source(c)
    if c.attr("use_shard_func"):
        call_on(c, data, "shard_func", "shard_func_other_args")


@shape_fn("CompressElement")
def compress(c: InferenceContext) -> Handle:
    return Handle("compressed element", c.arguments)


@shape_fn("UncompressElement")
def uncompress(c: InferenceContext) -> Outputs:
    c.scalars("compressed")
    return conforming(c, resource_in(c, "compressed", "compressed element").parts, declared(c), "the element")


@shape_fn(
    "AnonymousMemoryCache", "DeleteMemoryCache", "DummyMemoryCache", "DummyIterationCounter", "DummySeedGenerator",
    "DeleteRandomSeedGenerator", "DeleteSeedGenerator", "StatsAggregatorHandleV2", "StatsAggregatorSetSummaryWriter",
    *experimental("StatsAggregatorHandle", "StatsAggregatorSummary", "ThreadPoolHandle"),
)  # fmt: skip
def helper(c: InferenceContext) -> Shape:
    return SCALAR


@dataset_fn("AnonymousRandomSeedGenerator", "AnonymousSeedGenerator")
def seed_generator(c: InferenceContext) -> Shape:
    return SCALAR

"""Ops that take a dataset and give something else, and the resources that tune a pipeline."""

from shapelint.ops.common.patterns import patterned
from shapelint.ops.common.resources import resource_in
from shapelint.ops.datasets import lengths
from shapelint.ops.datasets.calls import Closure, call_on, closure
from shapelint.ops.datasets.elements import (
    Components,
    conforming,
    declaration_of,
    element,
    prove_conforming,
    source,
)
from shapelint.ops.datasets.settings import RECORDED, dataset_op, experimental
from shapelint.registry import ALL, Outputs, Proof, Results, Unprovable, define, defines, derived
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import SCALAR, DatasetHandle, Handle, Shape, eq


def _prove_element(
    c: InferenceContext,
    results: Results,
    data: DatasetHandle = derived(source),
    declaration: Components = derived(declaration_of),
) -> None:
    c.prove(eq(data.length, 1), "the dataset may not have exactly one element", concern=Concern.SIZES)
    prove_conforming(c, data.parts, declaration)


@dataset_op("DatasetToSingleElement", proof=Proof(data=ALL, covers=RECORDED, check=_prove_element))
def get_only_element(
    c: InferenceContext, data: DatasetHandle = derived(source), declaration: Components = derived(declaration_of)
) -> Outputs:
    c.require(not lengths.never_ends(data.length), "the dataset must have one element, but is endless")
    c.require(eq(data.length, 1), "the dataset must have one element, but has {}", data.length)
    return get_element(c, data, declaration)


@dataset_op("GetElementAtIndex", proof=Unprovable("the dataset may not have the element, or not allow random access"))
def get_element(
    c: InferenceContext, data: DatasetHandle = derived(source), declaration: Components = derived(declaration_of)
) -> Outputs:
    return conforming(c, element(c, data), declaration, "the dataset")


def summarise(c: InferenceContext, data: DatasetHandle = derived(source)) -> Shape:
    return SCALAR


_WRITES = Unprovable("the file may not be writable")

dataset_op(experimental("DatasetCardinality") + "GetOptions", proof=Proof(data=ALL))(summarise)
dataset_op(experimental("DatasetToTFRecord"), proof=_WRITES)(summarise)
dataset_op("DistributedSave RegisterDataset RegisterDatasetV2", proof=Unprovable("the service may not answer"))(
    summarise
)
dataset_op(
    "DatasetFingerprint DatasetToGraph DatasetToGraphV2",
    proof=Unprovable("the dataset may depend on state that cannot be serialized"),
)(summarise)


@dataset_op("SaveDataset", proof=_WRITES)
def save(
    c: InferenceContext,
    use_shard_func: bool,
    data: DatasetHandle = derived(source),
    shard: Closure = closure("shard_func", "shard_func_other_args"),
) -> None:
    if use_shard_func:
        call_on(c, data, shard)


@defines("CompressElement")
def compress(c: InferenceContext) -> Handle:
    return Handle("compressed element", c.arguments)


@defines("UncompressElement")
def uncompress(c: InferenceContext, compressed: Input, declaration: Components = derived(declaration_of)) -> Outputs:
    compressed.ranked(0)
    return conforming(c, resource_in(c, compressed, "compressed element").parts, declaration, "the element")


def helper(c: InferenceContext) -> Shape:
    return SCALAR


define("AnonymousMemoryCache DummyMemoryCache DummyIterationCounter DummySeedGenerator", helper, proof=Proof())
patterned({"AnonymousRandomSeedGenerator AnonymousSeedGenerator": "*[] -> []"}, proof=Proof(data=ALL))
define(
    experimental("StatsAggregatorHandle StatsAggregatorSummary ThreadPoolHandle")
    + "DeleteMemoryCache DeleteRandomSeedGenerator DeleteSeedGenerator StatsAggregatorHandleV2 "
    + "StatsAggregatorSetSummaryWriter",
    helper,
)

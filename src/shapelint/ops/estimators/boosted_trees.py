"""Gradient-boosted trees, and the quantile streams that find their buckets."""

from shapelint.ops.common.patterns import Sizes, matching, patterned
from shapelint.ops.common.sizes import agreed_numbers
from shapelint.registry import (
    Outputs,
    defines,
)
from shapelint.rules import InferenceContext, Inputs
from shapelint.types import Shape

_PENALTIES = "node_id_range[2] l1[] l2[] tree_complexity[] min_node_weight[]"
_CONTRIBUTIONS = "[_n,@logits_dimension] [_n,@logits_dimension]"

# The ensemble.
patterned({
    "BoostedTreesEnsembleResourceHandleOp BoostedTreesCreateEnsemble BoostedTreesDeserializeEnsemble"
    " BoostedTreesSerializeEnsemble IsBoostedTreesEnsembleInitialized": "*[] -> []",
    "BoostedTreesGetEnsembleStates": "*[] -> [] [] [] [] [2]",
    "BoostedTreesCenterBias": "mean_gradients[n,d] mean_hessians[n,d] l1[] l2[] -> []",
    "BoostedTreesPredict": "bucketized_features[n,...] -> [n,@logits_dimension]",
    "BoostedTreesExampleDebugOutputs": "bucketized_features[n,...] -> [n]",
    "BoostedTreesUpdateEnsemble":
        "feature_ids[@num_features] node_ids[n_i] gains[n_i] thresholds[n_i] left_node_contribs[n_i,1]"
        " right_node_contribs[n_i,1]",
    "BoostedTreesUpdateEnsembleV2":
        "feature_ids[?] dimension_ids[?] node_ids[n_i] gains[n_i] thresholds[n_i] split_types[n_i]"
        " left_node_contribs[n_i,@logits_dimension] right_node_contribs[n_i,@logits_dimension]",
})  # fmt: skip

# Finding splits.
patterned({
    "BoostedTreesMakeStatsSummary":
        "node_ids[n] gradients[n,d] hessians[n,d] bucketized_features_list[n]"
        " -> [@num_features,@max_splits,@num_buckets,2]",
    "BoostedTreesCalculateBestGainsPerFeature":
        f"{_PENALTIES} stats_summary_list[@max_splits,buckets,2] -> [_n_i] [_n_i] [_n_i] [_n_i,1] [_n_i,1]",
    "BoostedTreesCalculateBestFeatureSplit":
        f"{_PENALTIES} stats_summary[?,?,?,?] -> [_n] [_n] [_n] [_n] {_CONTRIBUTIONS} [_n]",
    "BoostedTreesCalculateBestFeatureSplitV2":
        f"{_PENALTIES} stats_summaries_list[?,?,?,?] split_types[@num_features] candidate_feature_ids[@num_features]"
        f" -> [_n] [_n] [_n] [_n] [_n] {_CONTRIBUTIONS} [_n]",
    "BoostedTreesSparseCalculateBestFeatureSplit":
        f"{_PENALTIES} stats_summary_indices[?,?] stats_summary_values[?] stats_summary_shape[?]"
        f" -> [_n] [_n] [_n] [_n] {_CONTRIBUTIONS} [_n]",
    "BoostedTreesSparseAggregateStats":
        "node_ids[n] gradients[n,?] hessians[n,?] feature_indices[entries,?] feature_values[entries] feature_shape[?]"
        " -> [_n,4] [_n] [4]",
})  # fmt: skip

# Quantile streams.
patterned({
    "BoostedTreesQuantileStreamResourceHandleOp BoostedTreesCreateQuantileStreamResource"
    " BoostedTreesQuantileStreamResourceFlush IsBoostedTreesQuantileStreamResourceInitialized": "*[] -> []",
    "BoostedTreesMakeQuantileSummaries": "float_values[?] example_weights[?] epsilon[] -> [_n_i,4]",
    "BoostedTreesFlushQuantileSummaries": "-> [_n_i,4]",
    "BoostedTreesQuantileStreamResourceAddSummaries": "summaries[?,?] *[]",
    "BoostedTreesQuantileStreamResourceDeserialize": "quantile_stream_resource_handle[]",
    "BoostedTreesQuantileStreamResourceGetBucketBoundaries": "*[] -> [_n_i]",
})  # fmt: skip


@defines("BoostedTreesTrainingPredict")
def training_predict(
    c: InferenceContext,
    bucketized_features: Inputs,
    logits_dimension: int,
    sizes: Sizes = matching("cached_tree_ids[n] cached_node_ids[n]"),
) -> Outputs:
    """The first feature gives the batch size. The importer does not compare the others with it."""
    first, *_ = [feature.ranked(min_rank=1) for feature in bucketized_features]
    batch = c.same(first[0], sizes["n"], "the batch sizes of the features and of the cached ids")
    return Shape(batch, logits_dimension), Shape(batch), Shape(batch)


@defines("BoostedTreesAggregateStats")
def aggregate_stats(
    c: InferenceContext,
    max_splits: int,
    num_buckets: int,
    sizes: Sizes = matching("node_ids[n] gradients[n,g] hessians[n,h] feature[n,d]"),
) -> Shape:
    """There is one more bucket, for missing values."""
    return Shape(max_splits, sizes["d"], num_buckets + 1, sizes["g"] + sizes["h"])


@defines("BoostedTreesBucketize")
def bucketize(c: InferenceContext, float_values: Inputs) -> Outputs:
    features = [feature.ranked(1) for feature in float_values]
    agreed_numbers(c, features, "the features' shapes")
    return features

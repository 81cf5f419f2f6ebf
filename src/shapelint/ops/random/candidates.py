"""Samplers of candidate classes, for losses over large vocabularies."""

from shapelint.diagnostics import Code
from shapelint.ops.common.positions import check_positions
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape


def _true_classes(c: InferenceContext) -> Shape:
    batch, count = c.input("true_classes", 2)
    return Shape(batch, c.same(count, c.attr("num_true"), "the number of true classes and attr 'num_true'"))


@shape_fn(
    "AllCandidateSampler", "LearnedUnigramCandidateSampler", "LogUniformCandidateSampler",
    "ThreadUnsafeUnigramCandidateSampler", "UniformCandidateSampler",
)  # fmt: skip
def candidate_sampler(c: InferenceContext) -> Outputs:
    count = c.attr("num_sampled")
    classes = c.attr("range_max", count)
    if c.attr("unique") and count > classes:
        c.fail("{} distinct candidates cannot be drawn from {} classes", count, classes, code=Code.INVALID_ATTR)
    check_positions(c, "true_classes", classes)
    return Shape(count), _true_classes(c), Shape(count)


@shape_fn("FixedUnigramCandidateSampler")
def fixed_unigram_sampler(c: InferenceContext) -> Outputs:
    if bool(c.attr("vocab_file")) == bool(c.attr("unigrams")):
        c.fail("exactly one of the attrs 'vocab_file' and 'unigrams' must be given", code=Code.INVALID_ATTR)
    if c.attr("unigrams") and c.attr("num_shards") == 1:
        weights = max(c.attr("num_reserved_ids"), 0) + len(c.attr("unigrams"))
        c.same(weights, c.attr("range_max"), "the number of weights and attr 'range_max'")
    return candidate_sampler(c)


@shape_fn("ComputeAccidentalHits")
def accidental_hits(c: InferenceContext) -> Shape:
    _true_classes(c)
    c.input("sampled_candidates", 1)
    return Shape(c.fresh())

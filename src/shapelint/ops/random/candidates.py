"""Samplers of candidate classes, for losses over large vocabularies."""

import math

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import BOOLEANS
from shapelint.ops.common.positions import check_positions
from shapelint.ops.random.generators import SEEDS
from shapelint.registry import (
    Outputs,
    Proof,
    Ranges,
    Results,
    any_value,
    defines,
    derived,
    named,
)
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    Shape,
    ValueRange,
)

_ATTRS: dict[str, Coverage] = {
    **SEEDS,
    "num_true": any_value,
    "num_sampled": any_value,
    "unique": BOOLEANS,
    "range_max": range(2**31 - 1),
}


def _true_classes(c: InferenceContext, true_classes: Input, num_true: int) -> Shape:
    batch, count = true_classes.ranked(2)
    return Shape(batch, c.same(count, num_true, "the number of true classes and attr 'num_true'"))


def _classes(c: InferenceContext, count: int = named("range_max", "num_sampled")) -> int:
    """A sampler without a range draws all the classes that there are."""
    return count


def _candidate_ranges(c: InferenceContext, results: Results, classes: int = derived(_classes)) -> Ranges:
    return [ValueRange.between(0, classes - 1), None, None]


@defines(
    "AllCandidateSampler LearnedUnigramCandidateSampler LogUniformCandidateSampler "
    "ThreadUnsafeUnigramCandidateSampler UniformCandidateSampler",
    ranges=_candidate_ranges,
    proof=Proof(data="true_classes", covers=_ATTRS),
)
def candidate_sampler(
    c: InferenceContext,
    true_classes: Input,
    num_true: int,
    num_sampled: int,
    unique: bool,
    classes: int = derived(_classes),
) -> Outputs:
    if unique and num_sampled > classes:
        c.fail("{} distinct candidates cannot be drawn from {} classes", num_sampled, classes, code=Code.INVALID_ATTR)
    check_positions(c, true_classes, classes)
    return Shape(num_sampled), _true_classes(c, true_classes, num_true), Shape(num_sampled)


def _prove_weights(
    c: InferenceContext, results: Results, unigrams: tuple[float, ...], num_sampled: int, unique: bool
) -> None:
    """The kernel draws until it has enough distinct classes, and never draws one of weight 0."""
    if not unigrams:
        c.cannot_prove("the vocabulary file may not have a weight for each class")
        return
    are_weights = all(0 <= weight < math.inf for weight in unigrams)
    drawable = sum(weight > 0 for weight in unigrams)
    is_enough = are_weights and drawable >= (num_sampled if unique else 1)
    c.prove(is_enough, "too few classes have a positive weight", concern=Concern.ATTR)


@defines(
    "FixedUnigramCandidateSampler",
    ranges=_candidate_ranges,
    proof=Proof(
        data="true_classes",
        covers={
            **_ATTRS,
            "unigrams": any_value,
            "vocab_file": any_value,
            "num_reserved_ids": range(2**31),
            "distortion": lambda power: 0 <= power <= 1,
        },
        check=_prove_weights,
    ),
)
def fixed_unigram_sampler(
    c: InferenceContext,
    vocab_file: str,
    unigrams: tuple[float, ...],
    num_shards: int,
    num_reserved_ids: int,
    range_max: int,
    sampled: Outputs = derived(candidate_sampler),
) -> Outputs:
    if bool(vocab_file) == bool(unigrams):
        c.fail("exactly one of the attrs 'vocab_file' and 'unigrams' must be given", code=Code.INVALID_ATTR)
    if unigrams and num_shards == 1:
        c.same(max(num_reserved_ids, 0) + len(unigrams), range_max, "the number of weights and attr 'range_max'")
    return sampled


def _hit_ranges(c: InferenceContext, results: Results, true_classes: Input, sampled_candidates: Input) -> Ranges:
    """Each hit is a row of the batch and a position among the candidates."""
    rows, positions = (ValueRange.between(0, each.shape[0] - 1) for each in (true_classes, sampled_candidates))
    return [rows, positions, None]


@defines(
    "ComputeAccidentalHits",
    ranges=_hit_ranges,
    proof=Proof(data="true_classes sampled_candidates", covers={**SEEDS, "num_true": any_value}),
)
def accidental_hits(c: InferenceContext, true_classes: Input, sampled_candidates: Input, num_true: int) -> Shape:
    shape = _true_classes(c, true_classes, num_true)
    sampled_candidates.ranked(1)
    return Shape(c.fresh(most=shape.size))

"""Random rearrangements and roundings of a tensor."""

from shapelint.ops.array.moved import in_any_order
from shapelint.ops.common.coverage import INTEGERS
from shapelint.ops.common.kernel_limits import MOVABLE
from shapelint.ops.common.sizes import assume_elements, merge_unless_scalar
from shapelint.ops.random.generators import SEEDS, Generator, generator_of, prove_generator
from shapelint.registry import Proof, Ranges, Results, define, defines, derived
from shapelint.rules import InferenceContext, Input
from shapelint.types import UNKNOWN, Shape, ValueRange, all_of, ge, le, range_of


def same_shape(c: InferenceContext, source: Input, /, generator: Generator = derived(generator_of)) -> Shape:
    return source.shape


define(
    "RandomShuffle StatelessShuffle",
    same_shape,
    ranges=in_any_order,
    proof=Proof(data="value key counter", covers={**SEEDS, "T": MOVABLE}, check=prove_generator),
)
define("StochasticCastToInt", same_shape)


def _up_to_the_maximum(c: InferenceContext, results: Results, max_index: Input) -> Ranges:
    return ValueRange.between(0, range_of(max_index.type).high.value)


def _prove_indices(c: InferenceContext, results: Results, index: Input, seed: Input, max_index: Input) -> None:
    for operand in (index, seed, max_index):
        assume_elements(c, operand.shape, str(operand))
    is_inside = all_of(ge(index.least(), 0), le(index.greatest(), max_index.least()))
    c.prove(is_inside, "an index may be negative, or greater than its maximum")


@defines(
    "RandomIndexShuffle",
    ranges=_up_to_the_maximum,
    proof=Proof(data="index seed max_index", covers={"dtype": INTEGERS, "Tseed": INTEGERS}, check=_prove_indices),
)
def index_shuffle(c: InferenceContext, index: Input, seed: Input, max_index: Input) -> Shape:
    """Each input is for one index, or for a vector of them."""
    seeds = seed.ranked(min_rank=1, max_rank=2)
    c.same(seeds[-1], 3, "the numbers of seeds given and needed")
    if seeds.rank is not None and not isinstance(seeds[-1], int):
        c.import_error("the number of seeds must be fixed, but input 'seed' has shape {}", seeds)
    batches = [index.ranked(max_rank=1), seeds[:-1], max_index.ranked(max_rank=1)]
    if UNKNOWN not in (pair := (index.element(), max_index.element())):
        c.require(le(*pair), "input 'index' is greater than input 'max_index'")
    return merge_unless_scalar(c, batches, "the numbers of indices, seeds and maxima")

"""Samples of distributions, and random rearrangements."""

from shapelint.diagnostics import Code
from shapelint.ops.common.inputs import scalar_at_least, size_from
from shapelint.ops.common.sizes import equal_shapes, merge_unless_scalar
from shapelint.ops.random.generators import check_generator
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, UNKNOWN_SHAPE, Shape, any_of, eq, ge, le, lt

_MAX_SOBOL_DIMENSION = 21_200


def _check_integers(c: InferenceContext, name: str) -> None:
    """Some signatures allow any dtype where every kernel wants integers."""
    dtype = c.tensor(name).dtype
    if dtype and not dtype.is_integer:
        c.fail("input '{}' must hold integers, but holds {}", name, dtype, code=Code.DTYPE_MISMATCH)


@shape_fn(
    "NonDeterministicInts", "RandomStandardNormal", "RandomUniform", "StatefulStandardNormal",
    "StatefulStandardNormalV2", "StatefulTruncatedNormal", "StatefulUniform", "StatefulUniformFullInt",
    "StatelessRandomNormal", "StatelessRandomNormalV2", "StatelessRandomUniform", "StatelessRandomUniformFullInt",
    "StatelessRandomUniformFullIntV2", "StatelessRandomUniformV2", "StatelessTruncatedNormal",
    "StatelessTruncatedNormalV2", "TruncatedNormal",
)  # fmt: skip
def samples(c: InferenceContext) -> Shape:
    check_generator(c)
    _check_integers(c, "shape")
    return c.shape_from("shape")


@shape_fn("RandomUniformInt", "StatefulUniformInt", "StatelessRandomUniformInt", "StatelessRandomUniformIntV2")
def bounded_integers(c: InferenceContext) -> Shape:
    _check_integers(c, "minval")
    shape, low, high = samples(c), c.scalar("minval"), c.scalar("maxval")
    c.require(any_of(lt(low, high), eq(shape.size, 0)), "no integer is at least {} and less than {}", low, high)
    return shape


@shape_fn("RandomGamma", "RandomPoisson", "RandomPoissonV2")
def samples_for_each_parameter(c: InferenceContext) -> Shape:
    return c.shape_from("shape") + c.input(1)


@shape_fn("StatelessRandomGammaV2", "StatelessRandomGammaV3", "StatelessRandomPoisson")
def samples_of_one_parameter(c: InferenceContext) -> Shape:
    """The parameter's shape is not looked at when there is nothing to draw."""
    shape, parameter = samples(c), c.input(-1)
    if shape is not UNKNOWN_SHAPE and parameter is not UNKNOWN_SHAPE:
        fits = equal_shapes(shape[max(len(shape) - len(parameter), 0) :], parameter)
        message = "the result's shape {} must end with the parameter's shape {}"
        c.require(any_of(fits, eq(shape.size, 0)), message, shape, parameter, code=Code.SHAPE_MISMATCH)
    return shape


@shape_fn("StatefulRandomBinomial", "StatelessParameterizedTruncatedNormal", "StatelessRandomBinomial")
def samples_of_broadcast_parameters(c: InferenceContext) -> Shape:
    shape, parameters = samples(c), SCALAR
    for name in filter(c.has_input, ("counts", "probs", "means", "stddevs", "minvals", "maxvals")):
        parameters = c.broadcast(parameters, c.input(name), "the parameters' shapes")
    if not parameters.rank:
        return shape
    rank = len(parameters)
    c.ranked(shape, "the result", min_rank=rank)
    return shape[:-rank] + c.merge(shape[-rank:], parameters, "the result's last sizes and the parameters' shape")


@shape_fn("ParameterizedTruncatedNormal")
def batched_truncated_normal(c: InferenceContext) -> Shape:
    """Each parameter has one element, or one for each row of the result."""
    shape = c.ranked(c.shape_from("shape"), "the result", min_rank=1)
    for name in ("means", "stdevs", "minvals", "maxvals"):
        count = c.input(name, max_rank=1).size
        message = "input '{}' has {} elements, but the result has {} rows"
        c.require(any_of(eq(count, 1), eq(count, shape[0])), message, name, count, shape[0])
    return shape


@shape_fn("Multinomial", "StatelessMultinomial")
def multinomial(c: InferenceContext) -> Shape:
    check_generator(c)
    batch, classes = c.input("logits", 2)
    c.require(ge(classes, 1), "input 'logits' must have at least one class")
    return Shape(batch, size_from(c, "num_samples"))


@shape_fn("SobolSample")
def sobol_sample(c: InferenceContext) -> Shape:
    scalar_at_least(c, "skip", 0)
    c.require(le(c.scalar("dim"), _MAX_SOBOL_DIMENSION), "input 'dim' must be at most {}", _MAX_SOBOL_DIMENSION)
    return Shape(size_from(c, "num_results", least=1), size_from(c, "dim", least=1))


@shape_fn("RandomShuffle", "StatelessShuffle", "StochasticCastToInt")
def same_shape(c: InferenceContext) -> Shape:
    check_generator(c)
    return c.input(0)


@shape_fn("RandomIndexShuffle")
def index_shuffle(c: InferenceContext) -> Shape:
    """Each input is for one index, or for a vector of them."""
    seed = c.input("seed", min_rank=1, max_rank=2)
    c.same(seed[-1], 3, "the numbers of seeds given and needed")
    batches = [c.input("index", max_rank=1), seed[:-1], c.input("max_index", max_rank=1)]
    c.require(le(c.element("index"), c.element("max_index")), "input 'index' is greater than input 'max_index'")
    return merge_unless_scalar(c, batches, "the numbers of indices, seeds and maxima")

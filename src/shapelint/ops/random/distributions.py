"""Samples of distributions."""

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import FLOATS, INDICES, REALS
from shapelint.ops.common.inputs import scalar_at_least, size_from
from shapelint.ops.common.sizes import equal_shapes
from shapelint.ops.floats import moves
from shapelint.ops.random.generators import SEEDS, Generator, generator_of, prove_generator
from shapelint.registry import Proof, Ranges, Results, Trait, Unprovable, define, defines, derived, named
from shapelint.registry.proof import Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import SCALAR, UNKNOWN_SHAPE, Attained, End, Shape, ValueRange, any_of, eq, ge, le, lt

_MAX_SOBOL_DIMENSION = 21_200
_MAX_INT32 = 2**31 - 1
_MAX_MEAN = 10_000
"""A Poisson or binomial sampler draws until its sample fits the dtype, so around this mean it ends for all of them."""


def _check_integers(c: InferenceContext, numbers: Input) -> None:
    """Some signatures allow any dtype where every kernel wants integers."""
    if numbers.dtype and not numbers.dtype.is_integer:
        c.fail("input '{}' must hold integers, but holds {}", numbers.name, numbers.dtype, code=Code.DTYPE_MISMATCH)


def _lie_between(numbers: Input, low: float, high: float) -> bool:
    """Whether the elements are known numbers from ``low`` to ``high``, and so none is NaN."""
    value = numbers.type.value
    return value is not None and all(isinstance(each, int | float) and low <= each <= high for each in value)


# Without parameters

_ATTRS: dict[str, Coverage] = {
    **SEEDS,
    "dtype": REALS,
    "Tseed": INDICES,
    **dict.fromkeys(("T", "Tshape", "shape_dtype"), INDICES),
}


def samples(c: InferenceContext, shape: Input, generator: Generator = derived(generator_of)) -> Shape:
    _check_integers(c, shape)
    return shape.as_shape()


_SAMPLES = Proof(data="seed key counter", covers=_ATTRS, check=prove_generator)
define("RandomUniform", samples, traits=[Trait.RANDOM, Trait.UNIFORM], proof=_SAMPLES, floats=moves.UNIFORM)
define("RandomStandardNormal TruncatedNormal", samples, traits=[Trait.RANDOM], proof=_SAMPLES, floats=moves.NORMAL)
define(
    "StatelessRandomUniform StatelessRandomUniformV2",
    samples,
    traits=[Trait.UNIFORM],
    proof=_SAMPLES,
    floats=moves.UNIFORM,
)
define(
    """
    NonDeterministicInts StatefulStandardNormal StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform
    StatefulUniformFullInt StatelessRandomNormal StatelessRandomNormalV2 StatelessRandomUniformFullInt
    StatelessRandomUniformFullIntV2 StatelessTruncatedNormal StatelessTruncatedNormalV2
    """,
    samples,
    proof=_SAMPLES,
)


@defines("SobolSample", proof=Proof(covers={"dtype": FLOATS}))
def sobol_sample(c: InferenceContext, dim: Input, num_results: Input, skip: Input) -> Shape:
    skipped = scalar_at_least(c, skip, 0)
    c.require(le(dim.scalar(), _MAX_SOBOL_DIMENSION), "input 'dim' must be at most {}", _MAX_SOBOL_DIMENSION)
    count = size_from(c, num_results, least=1)
    c.assume(lt(skipped + count, _MAX_INT32), "it may run past the end of the sequence", concern=Concern.OVERFLOW)
    return Shape(count, size_from(c, dim, least=1))


# Integers


def _between_the_bounds(c: InferenceContext, results: Results, minval: Input, maxval: Input) -> Ranges:
    return ValueRange.between(minval.element(), maxval.element() - 1, Attained.SOMETIMES)


def bounded_integers(c: InferenceContext, minval: Input, maxval: Input, shape: Shape = derived(samples)) -> Shape:
    _check_integers(c, minval)
    low, high = minval.scalar(), maxval.scalar()
    c.require(any_of(lt(low, high), eq(shape.size, 0)), "no integer is at least {} and less than {}", low, high)
    return shape


_INTEGERS = Proof(data="seed key counter", covers={**_ATTRS, "Tout": INDICES}, check=prove_generator)
define("RandomUniformInt", bounded_integers, traits=[Trait.RANDOM], ranges=_between_the_bounds, proof=_INTEGERS)
define(
    "StatefulUniformInt StatelessRandomUniformInt StatelessRandomUniformIntV2",
    bounded_integers,
    ranges=_between_the_bounds,
    proof=_INTEGERS,
)


def _sampled_classes(c: InferenceContext, results: Results, logits: Input) -> Ranges:
    """The range of sampled classes. A row with no finite logit gives the number of classes, so that is the bound."""
    return ValueRange(End(0, Attained.SOMETIMES), ValueRange.between(0, logits.shape[1]).high)


def multinomial(
    c: InferenceContext, logits: Input, num_samples: Input, generator: Generator = derived(generator_of)
) -> Shape:
    batch, classes = logits.ranked(2)
    c.require(ge(classes, 1), "input 'logits' must have at least one class")
    return Shape(batch, size_from(c, num_samples))


_CLASSES = Proof(data="logits seed", covers={**SEEDS, "T": FLOATS, "Tseed": INDICES, "output_dtype": INDICES})
define("Multinomial", multinomial, traits=[Trait.RANDOM], ranges=_sampled_classes, proof=_CLASSES)
define("StatelessMultinomial", multinomial, ranges=_sampled_classes, proof=_CLASSES)


# With one parameter


def _prove_rates(c: InferenceContext, results: Results, rates: Input = named("rate", "lam")) -> None:
    if not _lie_between(rates, 0, _MAX_MEAN):
        c.cannot_prove("a rate may be too large or not a number, and then the sampler never ends")


def samples_for_each_parameter(c: InferenceContext, shape: Input, parameter: Input, /) -> Shape:
    return shape.as_shape() + parameter.shape


def samples_of_one_parameter(
    c: InferenceContext, parameter: Input = named("alpha", "lam"), shape: Shape = derived(samples)
) -> Shape:
    """The parameter's shape is not looked at when there is nothing to draw."""
    given = parameter.shape
    if shape is not UNKNOWN_SHAPE and given is not UNKNOWN_SHAPE:
        fits = equal_shapes(shape[max(len(shape) - len(given), 0) :], given)
        message = "the result's shape {} must end with the parameter's shape {}"
        c.require(any_of(fits, eq(shape.size, 0)), message, shape, given, code=Code.SHAPE_MISMATCH)
    return shape


_GAMMA = Proof(
    data="alpha seed key counter",
    covers={**SEEDS, **dict.fromkeys(("S", "T", "Tseed", "shape_dtype", "dtype"), REALS)},
    check=prove_generator,
)
_POISSON = Proof(
    data="rate lam seed",
    covers={**SEEDS, **dict.fromkeys(("S", "T", "Tseed", "R", "Rtype", "dtype"), REALS)},
    check=_prove_rates,
)
define("RandomGamma", samples_for_each_parameter, proof=_GAMMA)
define("RandomPoisson RandomPoissonV2", samples_for_each_parameter, proof=_POISSON)
define("StatelessRandomGammaV2 StatelessRandomGammaV3", samples_of_one_parameter, proof=_GAMMA)
define("StatelessRandomPoisson", samples_of_one_parameter, proof=_POISSON)


# With several parameters

_MAY_BE_IMPROPER = Unprovable("a standard deviation may not be positive, or the bounds may leave nothing to draw")


def _ending_with(c: InferenceContext, shape: Shape, *parameters: Input) -> Shape:
    """The shape of the samples, whose last axes are those of the ``parameters``, broadcast together."""
    common = SCALAR
    for parameter in parameters:
        common = c.broadcast(common, parameter.shape, "the parameters' shapes")
    if not common.rank:
        return shape
    rank = len(common)
    c.ranked(shape, "the result", min_rank=rank)
    return shape[:-rank] + c.merge(shape[-rank:], common, "the result's last sizes and the parameters' shape")


def _prove_trials(
    c: InferenceContext, results: Results, counts: Input, probs: Input, generator: Generator = derived(generator_of)
) -> None:
    generator.prove(c)
    if not (_lie_between(counts, 0, _MAX_MEAN) and _lie_between(probs, 0, 1)):
        c.cannot_prove(
            "a count or a probability may be out of range or not a number, and then the sampler may never end"
        )


@defines(
    "StatefulRandomBinomial StatelessRandomBinomial",
    proof=Proof(
        data="seed counts probs", covers=dict.fromkeys(("S", "T", "Tseed", "dtype"), REALS), check=_prove_trials
    ),
)
def binomial(c: InferenceContext, counts: Input, probs: Input, shape: Shape = derived(samples)) -> Shape:
    return _ending_with(c, shape, counts, probs)


@defines("StatelessParameterizedTruncatedNormal", proof=_MAY_BE_IMPROPER)
def truncated_normal(
    c: InferenceContext, means: Input, stddevs: Input, minvals: Input, maxvals: Input, shape: Shape = derived(samples)
) -> Shape:
    return _ending_with(c, shape, means, stddevs, minvals, maxvals)


@defines("ParameterizedTruncatedNormal", traits=[Trait.RANDOM], proof=_MAY_BE_IMPROPER)
def batched_truncated_normal(
    c: InferenceContext, shape: Input, means: Input, stdevs: Input, minvals: Input, maxvals: Input
) -> Shape:
    """Each parameter has one element, or one for each row of the result."""
    result = c.ranked(shape.as_shape(), "the result", min_rank=1)
    for parameter in (means, stdevs, minvals, maxvals):
        count = parameter.ranked(max_rank=1).size
        message = "input '{}' has {} elements, but the result has {} rows"
        c.require(any_of(eq(count, 1), eq(count, result[0])), message, parameter.name, count, result[0])
    return result

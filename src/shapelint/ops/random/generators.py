"""Where random ops get their bits: a seed, a key and a counter, or the state of a generator."""

from typing import NamedTuple

from shapelint.ops.common.coverage import INDICES
from shapelint.registry import (
    Outputs,
    Proof,
    Results,
    defines,
    derived,
    named,
)
from shapelint.registry.proof import INT64, Coverage
from shapelint.rules import Concern, InferenceContext, Input
from shapelint.types import (
    SCALAR,
    Shape,
    dtypes,
    ge,
)

_KEY, _COUNTER, _STATE = Shape(1), Shape(2), Shape(3)
_PHILOX, _DEFAULT = 1, 3
SEEDS: dict[str, Coverage] = {"seed": INT64, "seed2": INT64}
"""The attrs of an op that keeps a generator of its own."""


class Generator(NamedTuple):
    """An op's inputs that determine its random bits, as far as a proof needs to check them."""

    counter: Input | None
    algorithm: Input | None
    state: Input | None

    def prove(self, c: InferenceContext) -> None:
        if self.algorithm:
            c.prove(self.algorithm.constant() in (_PHILOX, _DEFAULT), "the kernel takes only the Philox algorithm")
        if self.counter:
            c.assume(ge(self.counter.shape.size, 2), "the counter may have fewer than 2 elements")
        if self.state:
            parts = self.state.handle.parts if self.state.handle else ()
            is_philox = [(part.dtype, part.shape) for part in parts] == [(dtypes.INT64, _STATE)]
            c.prove(is_philox, "the variable may not hold the state of a Philox generator", concern=Concern.SIZES)


def generator_of(
    c: InferenceContext,
    seed: Input | int | None = None,
    key: Input | None = None,
    counter: Input | None = None,
    algorithm: Input | None = named("alg", "algorithm", default=None),
    resource: Input | None = None,
) -> Generator:
    """Check whichever of these inputs the op has. A seed that is an attr needs no check."""
    if isinstance(seed, Input):
        c.same(seed.ranked(1)[0], 2, "the numbers of seeds given and needed")
    if key and counter and algorithm:
        c.same(key.ranked(1)[0], _KEY[0], "the numbers of keys given and needed")
        (words,) = counter.ranked(1)
        least = 2 if algorithm.constant() == _PHILOX else 1
        c.require(ge(words, least), "input 'counter' must have at least {} elements, but has {}", least, words)
    if algorithm:
        algorithm.ranked(0)
    return Generator(counter, algorithm, resource)


def prove_generator(c: InferenceContext, results: Results, generator: Generator = derived(generator_of)) -> None:
    generator.prove(c)


@defines("StatelessRandomGetAlg", proof=Proof())
def default_algorithm(c: InferenceContext) -> Shape:
    return SCALAR


@defines(
    "StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", proof=Proof(data="seed", covers={"Tseed": INDICES})
)
def key_and_counter(c: InferenceContext, generator: Generator = derived(generator_of)) -> Outputs:
    return (_KEY, _COUNTER, SCALAR)[: c.output_count]


@defines("RngReadAndSkip RngSkip", proof=Proof(data="delta", check=prove_generator))
def skip(c: InferenceContext, delta: Input, generator: Generator = derived(generator_of)) -> Shape:
    delta.ranked(0)
    return _STATE

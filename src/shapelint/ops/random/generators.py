"""Where random ops get their bits: a seed, a key and a counter, or the state of a generator."""

from shapelint.ops.common.inputs import optional_scalars
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Shape, ge

_KEY, _COUNTER, _STATE = Shape(1), Shape(2), Shape(3)
_PHILOX = 1


def check_generator(c: InferenceContext) -> None:
    """Check whichever of the inputs that choose the random bits the op has."""
    if c.has_input("seed"):
        c.same(c.input("seed", 1)[0], 2, "the numbers of seeds given and needed")
    if c.has_input("key"):
        c.same(c.input("key", 1)[0], _KEY[0], "the numbers of keys given and needed")
        (words,) = c.input("counter", 1)
        least = 2 if c.constant("alg") == _PHILOX else 1
        c.require(ge(words, least), "input 'counter' must have at least {} elements, but has {}", least, words)
    optional_scalars(c, "alg", "algorithm")


@shape_fn("StatelessRandomGetAlg")
def algorithm(c: InferenceContext) -> Shape:
    return SCALAR


@shape_fn("StatelessRandomGetKeyCounter", "StatelessRandomGetKeyCounterAlg")
def key_and_counter(c: InferenceContext) -> Outputs:
    check_generator(c)
    return (_KEY, _COUNTER, SCALAR)[: c.output_count]


@shape_fn("RngReadAndSkip", "RngSkip")
def skip(c: InferenceContext) -> Shape:
    check_generator(c)
    c.scalars("delta")
    return _STATE

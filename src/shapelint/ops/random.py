"""Random numbers: from a seed in the attrs, a seed or key among the inputs, or a generator's state."""

from shapelint.refiner import InferenceContext
from shapelint.registry import shape_fn
from shapelint.types import Shape


@shape_fn("NonDeterministicInts", "RandomStandardNormal", "RandomUniform", "RandomUniformInt", "TruncatedNormal")
def samples(c: InferenceContext) -> Shape:
    return c.shape_from("shape")

"""Ops that look for elements, so that what they give depends on the data."""

from shapelint.refiner import InferenceContext
from shapelint.registry import Output, shape_fn
from shapelint.types import UNKNOWN, Shape


@shape_fn("Where")
def where(c: InferenceContext) -> Output:
    shape = c.input("input")
    return Shape(0 if shape.size == 0 else c.fresh(), UNKNOWN if shape.rank is None else shape.rank)

"""The lattice of shapes."""

from functools import reduce

from shapelint.types import UNKNOWN_SHAPE, Shape


def test_an_unknown_rank_covers_the_shapes_after_it():
    assert reduce(Shape.relax, [Shape(2), Shape(2, 3), Shape(4)]) is UNKNOWN_SHAPE

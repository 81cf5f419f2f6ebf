"""K-means clustering."""

from shapelint.ops.common.inputs import scalar_at_least
from shapelint.ops.common.patterns import Sizes, matching, patterned
from shapelint.registry import (
    defines,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape, le, minimum

patterned({"KMC2ChainInitialization": "distances[?] seed[] -> []"})


@defines("KmeansPlusPlusInitialization")
def kmeans_plus_plus(c: InferenceContext, num_to_sample: Input, sizes: Sizes = matching("points[n,d] *[]")) -> Shape:
    count = scalar_at_least(c, num_to_sample, 1)
    c.require(le(count, sizes["n"]), "cannot sample {} of {} points", count, sizes["n"])
    return Shape(count, sizes["d"])


@defines("NearestNeighbors")
def nearest_neighbors(c: InferenceContext, k: Input, sizes: Sizes = matching("points[n,d] centers[m,d] k[]")) -> Shape:
    return Shape(sizes["n"], minimum(sizes["m"], scalar_at_least(c, k, 0)))

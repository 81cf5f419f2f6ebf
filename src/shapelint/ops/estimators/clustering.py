"""K-means clustering."""

from shapelint.ops.common.inputs import scalar_at_least
from shapelint.ops.common.patterns import Sizes, patterned
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape, le, minimum

patterned({"KMC2ChainInitialization": "distances[?] seed[] -> []"})


@shape_fn("KmeansPlusPlusInitialization")
def kmeans_plus_plus(c: InferenceContext) -> Shape:
    sizes = Sizes(c, "points[n,d] *[]")
    count = scalar_at_least(c, "num_to_sample", 1)
    c.require(le(count, sizes["n"]), "cannot sample {} of {} points", count, sizes["n"])
    return Shape(count, sizes["d"])


@shape_fn("NearestNeighbors")
def nearest_neighbors(c: InferenceContext) -> Shape:
    sizes = Sizes(c, "points[n,d] centers[m,d] k[]")
    return Shape(sizes["n"], minimum(sizes["m"], scalar_at_least(c, "k", 0)))

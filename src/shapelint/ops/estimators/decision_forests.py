"""The ops with which a model of TensorFlow Decision Forests predicts."""

from functools import reduce

from shapelint.ops.common.patterns import patterned
from shapelint.registry import opaque, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape, maximum

patterned({"SimpleMLCreateModelResource": "-> []"})
opaque("SimpleMLLoadModelFromPath", "SimpleMLLoadModelFromPathWithHandle")


def _examples(c: InferenceContext) -> Dim:
    """A kind of feature that the model does not use is given without any rows."""
    dense = [c.input(f"{kind}_features", 2)[0] for kind in ("numerical", "boolean", "categorical_int")]
    return reduce(maximum, dense, c.input("categorical_set_int_features_row_splits_dim_2", 1)[0] - 1)


@shape_fn("SimpleMLInferenceOp", "SimpleMLInferenceOpWithHandle")
def predict(c: InferenceContext) -> list[Shape]:
    width = c.attr("dense_output_dim")
    return [Shape(_examples(c), width), Shape(width)]


@shape_fn("SimpleMLInferenceLeafIndexOpWithHandle")
def leaves(c: InferenceContext) -> Shape:
    """Only the model's own files say how many trees it has."""
    return Shape(_examples(c), c.fresh())

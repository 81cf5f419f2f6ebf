"""The ops with which a model of TensorFlow Decision Forests predicts."""

from functools import reduce

from shapelint.ops.common.patterns import patterned
from shapelint.ops.common.resources import NAMES, prove_valid_name
from shapelint.registry import (
    Proof,
    Unprovable,
    define,
    defines,
    derived,
    named,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import Dim, Shape, maximum

patterned({"SimpleMLCreateModelResource": "-> []"}, proof=Proof(covers=NAMES, check=prove_valid_name))
define("SimpleMLLoadModelFromPath SimpleMLLoadModelFromPathWithHandle", None)


_MAY_NOT_FIT = Unprovable("the features may not be those of the forest, which is not in the graph")


def _examples(
    c: InferenceContext,
    numerical_features: Input,
    boolean_features: Input,
    categorical_int_features: Input,
    set_splits: Input = named("categorical_set_int_features_row_splits_dim_2"),
) -> Dim:
    """A kind of feature that the model does not use is given without any rows."""
    dense = [features.ranked(2)[0] for features in (numerical_features, boolean_features, categorical_int_features)]
    return reduce(maximum, dense, set_splits.ranked(1)[0] - 1)


@defines("SimpleMLInferenceOp SimpleMLInferenceOpWithHandle", proof=_MAY_NOT_FIT)
def predict(c: InferenceContext, dense_output_dim: int, examples: Dim = derived(_examples)) -> list[Shape]:
    return [Shape(examples, dense_output_dim), Shape(dense_output_dim)]


@defines("SimpleMLInferenceLeafIndexOpWithHandle", proof=_MAY_NOT_FIT)
def leaves(c: InferenceContext, examples: Dim = derived(_examples)) -> Shape:
    """Only the model's own files say how many trees it has."""
    return Shape(examples, c.fresh())

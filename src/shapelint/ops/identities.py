"""Ops that pass their inputs on untouched, or do nothing at all."""

from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import TensorType


@shape_fn(
    "Identity", "IdentityN", "RefIdentity", "Snapshot", "StopGradient", "PreventGradient", "GuaranteeConst", "DeepCopy",
    "CopyOp", "_EagerConst", "_ArrayToList", "_ListToArray",
)  # fmt: skip
def identity(c: InferenceContext) -> Outputs:
    if len(c.arguments) != c.output_count:
        c.fail("the node has {} inputs but {} outputs", len(c.arguments), c.output_count)
    return c.arguments


@shape_fn("EnsureShape")
def ensure_shape(c: InferenceContext) -> TensorType:
    shape = c.merge(c.input("input"), c.attr("shape"), "the input's shape and attr 'shape'")
    return c.tensor("input")._replace(shape=shape)


@shape_fn("_Retval", "_DeviceRetval", "NoOp")
def no_outputs(c: InferenceContext) -> None:
    return None

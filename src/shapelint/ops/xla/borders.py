"""Where compiled code meets other code: clusters, the host, other computations and custom calls."""

from shapelint.ops.common.patterns import patterned
from shapelint.ops.identities import identity
from shapelint.registry import Outputs, opaque, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape

shape_fn("XlaClusterOutput", "XlaOptimizationBarrier", "XlaSharding")(identity)

patterned({"XlaReplicaId": "-> []"})

# What these send or receive is dealt with in another graph.
opaque(
    "XlaSend", "XlaSendToHost", "_XlaSendFromHost", "_XlaSendFromHostV2", "_XlaRecvAtHost", "_XlaRecvAtHostV2",
    "_XlaHostComputeMlir",
)  # fmt: skip


@shape_fn("XlaRecv", "XlaRecvFromHost", "XlaCustomCall")
def declared_result(c: InferenceContext) -> Shape:
    declared: Shape = c.attr("shape")
    return declared


@shape_fn("XlaCallModule", "XlaCustomCallV2")
def declared_results(c: InferenceContext) -> Outputs:
    return c.attr_list("Sout" if "Sout" in c.op.attrs else "result_shapes", c.output_count)


@shape_fn("XlaHostCompute")
def host_compute(c: InferenceContext) -> Outputs:
    """Attr ``shapes`` is ignored if attr ``shape_inference_graph`` names a function."""
    return None if c.attr("shape_inference_graph").name else c.attr_list("shapes", c.output_count)

"""Where compiled code meets other code: clusters, the host, other computations and custom calls."""

from shapelint.graph import FunctionRef
from shapelint.ops.common.costs import unseen_code
from shapelint.ops.identities import identity
from shapelint.registry import Outputs, define, defines, named
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Shape

define("XlaClusterOutput XlaOptimizationBarrier XlaSharding", identity)
define("XlaReplicaId", lambda c: SCALAR)

# What these send or receive is dealt with in another graph.
define(
    "XlaSend XlaSendToHost _XlaSendFromHost _XlaSendFromHostV2 _XlaRecvAtHost _XlaRecvAtHostV2 _XlaHostComputeMlir",
    None,
)


def declared_result(c: InferenceContext, shape: Shape) -> Shape:
    return shape


def _one_for_each_output(c: InferenceContext, name: str, _: object) -> tuple[Shape, ...]:
    return c.attr_list(name, c.output_count)


def declared_results(
    c: InferenceContext, shapes: tuple[Shape, ...] = named("result_shapes", check=_one_for_each_output)
) -> Outputs:
    return shapes


define("XlaRecv XlaRecvFromHost", declared_result)
define("XlaCustomCall", declared_result, cost=unseen_code)
define("XlaCustomCallV2", declared_results, cost=unseen_code)


@defines("XlaHostCompute")
def host_compute(c: InferenceContext, shapes: tuple[Shape, ...], shape_inference_graph: FunctionRef) -> Outputs:
    """Attr ``shapes`` is ignored if attr ``shape_inference_graph`` names a function."""
    return None if shape_inference_graph.name else _one_for_each_output(c, "shapes", shapes)

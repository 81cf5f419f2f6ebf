"""oneDNN's forms of ops from other families."""

from shapelint.ops.array.join import concat
from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.ops.sparse.csr import product_cost, times_dense
from shapelint.registry import Output, define, defines, derived
from shapelint.rules import InferenceContext


@defines("_MklConcat _MklConcatV2")
def onednn_concat(c: InferenceContext, joined: Output = derived(concat)) -> list[Output]:
    return with_workspace_outputs(c, joined)


define("_MklNativeSparseMatrixMatMul", times_dense, cost=product_cost)

"""oneDNN's forms of ops from other families."""

from shapelint.ops.array.join import concat
from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.ops.sparse.csr import times_dense
from shapelint.registry import Output, Results, define, defines, derived
from shapelint.rules import InferenceContext
from shapelint.types import Shape, Undetermined


@defines("_MklConcat _MklConcatV2")
def onednn_concat(c: InferenceContext, joined: Output = derived(concat)) -> list[Output]:
    return with_workspace_outputs(c, joined)


def _cost(c: InferenceContext, results: Results) -> Shape:
    raise Undetermined("the number of elements in a sparse matrix depends on the data")


define("_MklNativeSparseMatrixMatMul", times_dense, cost=_cost)

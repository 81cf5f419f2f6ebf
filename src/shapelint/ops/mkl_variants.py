"""oneDNN's forms of ops from other families."""

from shapelint.ops.array.join import concat
from shapelint.ops.common.onednn import with_workspace_outputs
from shapelint.ops.sparse.csr import times_dense
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.rules.arguments import apply_rule


@shape_fn("_MklConcat", "_MklConcatV2")
def onednn_concat(c: InferenceContext) -> list[Output]:
    return with_workspace_outputs(c, apply_rule(concat, c, {}))


shape_fn("_MklNativeSparseMatrixMatMul")(times_dense)

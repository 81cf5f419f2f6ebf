"""oneDNN's forms of ops from other families."""

from shapelint.ops.array.join import concat
from shapelint.ops.common.onednn import and_scratch
from shapelint.ops.sparse.csr import times_dense
from shapelint.refiner import InferenceContext
from shapelint.registry import Output, shape_fn


@shape_fn("_MklConcat", "_MklConcatV2")
def onednn_concat(c: InferenceContext) -> list[Output]:
    return and_scratch(c, concat(c))


shape_fn("_MklNativeSparseMatrixMatMul")(times_dense)

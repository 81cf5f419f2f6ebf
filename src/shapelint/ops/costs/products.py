"""Matrix products and contractions: each element of the result is a sum along the contracted axes."""

from collections.abc import Sequence

from shapelint.errors import Undetermined
from shapelint.ops.common.attrs import decoded_attr
from shapelint.registry.costs import cost_fn
from shapelint.rules import InferenceContext
from shapelint.types import Dim, Shape, TensorType, simpler

Outputs = Sequence[TensorType]


@cost_fn(
    "MatMul SparseMatMul _MklMatMul RiscDot _FusedMatMul _MklFusedMatMul _MklNativeFusedMatMul QuantizedMatMul",
    "QuantizedMatMulWithBias _MklQuantizedMatMulWithBias QuantizedMatMulWithBiasAndRelu",
    "_MklQuantizedMatMulWithBiasAndRelu QuantizedMatMulWithBiasAndRequantize",
    "_MklQuantizedMatMulWithBiasAndRequantize QuantizedMatMulWithBiasAndReluAndRequantize",
    "_MklQuantizedMatMulWithBiasAndReluAndRequantize QuantizedMatMulWithBiasAndDequantize",
    "_MklQuantizedMatMulWithBiasAndDequantize _QuantizedMatMul UniformQuantizedDot UniformQuantizedDotHybrid",
)
def product(c: InferenceContext, outputs: Outputs) -> Shape:
    a = c.input(0, 2).transposed(c.attr("transpose_a", False))
    b = c.input(1, 2).transposed(c.attr("transpose_b", False))
    return Shape(a[0], simpler(a[1], b[0]), b[1])


@cost_fn("BatchMatMul _MklBatchMatMul BatchMatMulV2 BatchMatMulV3 _MklBatchMatMulV2 _MklFusedBatchMatMulV2")
def batched_product(c: InferenceContext, outputs: Outputs) -> Shape:
    x, y = c.input("x").transposed(c.attr("adj_x")), c.input("y").transposed(c.attr("adj_y"))
    return outputs[0].shape + Shape(simpler(x[-1], y[-2]))


@cost_fn("Einsum _MklEinsum XlaEinsum")
def contraction(c: InferenceContext, outputs: Outputs) -> Dim | Shape:
    """With one operand nothing is multiplied. What lies under an ellipsis is in the result."""
    if len(c.arguments) == 1:
        return 0
    operands, result = c.attr("equation").split("->")
    sizes: dict[str, Dim] = {}
    for port, subscripts in enumerate(operands.split(",")):
        before, _, after = subscripts.partition("...")
        for axis, label in (*enumerate(before), *enumerate(after, -len(after))):
            size = c.input(port)[axis]
            sizes[label] = size if sizes.get(label, 1) == 1 else simpler(sizes[label], size)  # XLA stretches a 1
    return outputs[0].shape + Shape.of(size for label, size in sizes.items() if label not in result)


@cost_fn("XlaDot XlaDotV2")
def general_product(c: InferenceContext, outputs: Outputs) -> Shape:
    numbers = decoded_attr(c, "dimension_numbers", "DotDimensionNumbers")
    return outputs[0].shape + Shape.of(c.input("lhs")[axis] for axis in numbers.lhs_contracting_dimensions)


@cost_fn("SparseTensorDenseMatMul")
def sparse_product(c: InferenceContext, outputs: Outputs) -> Shape:
    """Each element that is stored meets one row of the dense operand."""
    return Shape(c.input("a_values", 1)[0], outputs[0].shape[1])


@cost_fn("SparseMatrixMatMul SparseMatrixSparseMatMul _MklNativeSparseMatrixMatMul")
def compressed_product(c: InferenceContext, outputs: Outputs) -> Shape:
    raise Undetermined("the number of elements in a sparse matrix depends on the data")


@cost_fn(
    "XlaCallModule _XlaRun TPUExecute TPUExecuteAndUpdateVariables MlirPassthroughOp XlaCustomCall XlaCustomCallV2",
    "PyFunc PyFuncStateless EagerPyFunc SymbolicGradient",
)
def unseen_code(c: InferenceContext, outputs: Outputs) -> Shape:
    raise Undetermined(f"what {c.op.name} runs is not in the graph")

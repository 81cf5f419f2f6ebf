"""What TensorFlow's importer infers, which decides whether a graph loads.

The importer goes once through the top-level nodes, dead or alive. It knows no symbols and no feeds, does not look into
functions, resources or the next iteration, and believes each recorded shape that it cannot refute. The model here runs
shapelint's own rules under those limits.
"""

from __future__ import annotations

from shapelint.diagnostics import Code, Diagnostic
from shapelint.refiner.inference import Inference
from shapelint.refiner.resolved import ResolvedNode
from shapelint.refiner.results import NodeResult
from shapelint.rules import BoundOp
from shapelint.types import UNKNOWN, Condition, Expr, Shape, TensorType, dtypes, known_value
from shapelint.types.shape import numbers_only

_CONFIRMED = frozenset([
    "Abs", "Add", "AddN", "AddV2", "AvgPool", "BatchMatMul", "BatchMatMulV2", "BiasAdd", "Cast", "Const", "Conv2D",
    "DepthwiseConv2dNative", "Elu", "EnsureShape", "Enter", "Exp", "Floor", "Greater", "GreaterEqual", "Identity",
    "LeakyRelu", "Less", "LessEqual", "Log", "LogicalAnd", "LoopCond", "MatMul", "MaxPool", "Maximum", "Minimum", "Mul",
    "Neg", "Pack", "Placeholder", "PlaceholderWithDefault", "Pow", "ReadVariableOp", "RealDiv", "RefSwitch", "Relu",
    "Relu6", "Rsqrt", "Sigmoid", "Softmax", "Sqrt", "Square", "SquaredDifference", "Squeeze", "StopGradient", "Sub",
    "Switch", "Tanh", "VarHandleOp", "VariableV2",
])  # fmt: skip
"""Ops for which the importer is known to infer and to check all that the rule does."""
_CONFIRMED_WITH_CONSTANT = frozenset([
    "ArgMax", "ConcatV2", "ExpandDims", "Max", "Mean", "Min", "Reshape", "Sum", "Transpose",
])  # fmt: skip
"""The same, where their last input is a Const."""
_MISJUDGED = frozenset([
    "AccumulateNV2", "ApproxTopK", "DebugNanCount", "DecodeWebP", "Eig", "ExtractVolumePatches", "FractionalAvgPool",
    "FractionalMaxPool", "MatrixDiagV2", "MatrixDiagV3", "QuantizedMaxPool", "RaggedTensorToVariant",
    "SelfAdjointEigV2", "SoftmaxCrossEntropyWithLogits", "Svd", "TensorListGather", "TensorListGetItem",
])  # fmt: skip
_MISMATCHES = (Code.SHAPE_MISMATCH, Code.RANK_MISMATCH)


def is_misjudged(op: BoundOp) -> bool:
    """Whether TensorFlow's own static shapes for ``op`` can be wrong. Those are what it records and accepts."""
    is_odd_gather = op.name == "GatherV2" and op.attrs.get("batch_dims", 0) < 0
    return op.name in _MISJUDGED or op.name.startswith(("_MklQuantizedDepthwise", "_MklConcat")) or is_odd_gather


class ImporterView:
    """The result of each top-level node as the importer has it, before it merges in that node's record.

    With ``confirmed_only``, only the ops are followed on which the importer is known to agree with the rules. A rule
    also checks what the kernel does, so only then is a mismatch that it finds one that the importer finds.
    """

    def __init__(self, inference: Inference, *, confirmed_only: bool = False) -> None:
        self.results: dict[str, NodeResult] = {}
        known: dict[str, tuple[TensorType, ...]] = {}
        for node in inference.graph.in_order():
            inputs = tuple(known[name][port] if name in known else TensorType() for name, port in node.sources)
            if confirmed_only and not _is_confirmed(node, inputs):
                continue
            result = inference.try_node(node, inputs)
            keeps_values = not confirmed_only or node.op.name == "Const"
            outputs = tuple(_as_importer_knows(tensor, keeps_values) for tensor in result.outputs)
            self.results[node.name] = result._replace(outputs=outputs)
            record = () if confirmed_only else node.op.recorded_shapes or ()
            known[node.name] = (*map(_believing, record, outputs), *outputs[len(record) :])

    def mismatch_at(self, name: str) -> Diagnostic | None:
        """The mismatch of shapes that a node has on every device, if it has one."""
        diagnostics = self.results[name].diagnostics if name in self.results else ()
        return next((each for each in diagnostics if each.code in _MISMATCHES and not each.restriction), None)


def _is_confirmed(node: ResolvedNode, inputs: tuple[TensorType, ...]) -> bool:
    """The importer infers less from an empty tensor, and nothing of a loop's variable."""
    if not node.op.outputs or any(tensor.shape.size == 0 for tensor in inputs):
        return False
    if node.op.name in _CONFIRMED_WITH_CONSTANT:
        return bool(inputs) and inputs[-1].value is not None
    return node.op.name in _CONFIRMED and node.op.attrs.get("is_constant", True)


def _as_importer_knows(tensor: TensorType, keeps_values: bool) -> TensorType:
    value = None
    if tensor.value and keeps_values:
        value = known_value([UNKNOWN if isinstance(x, Expr | Condition) else x for x in tensor.value])
    handle = tensor.handle if tensor.dtype in (dtypes.RESOURCE, dtypes.VARIANT) else None
    return TensorType(tensor.dtype, numbers_only(tensor.shape), value, handle)


def _believing(recorded: Shape, tensor: TensorType) -> TensorType:
    """After a contradiction nothing is known, so that it is not reported again downstream."""
    merged = tensor.shape.merge(recorded)
    return TensorType(tensor.dtype) if merged is None else tensor._replace(shape=merged)

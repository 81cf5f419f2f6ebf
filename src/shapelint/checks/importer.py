"""The shape faults that keep a graph from loading, although their nodes may never run.

TensorFlow's importer infers every top-level node, dead or alive. It knows less than the refiner and checks less than
the kernels, so it is followed only through common ops, for which it is known to agree with their shape functions.
"""

from __future__ import annotations

from shapelint.checks.recorded import without_symbols
from shapelint.diagnostics import Code, Fault
from shapelint.refiner import Inference, Step
from shapelint.refiner.effects import Effects
from shapelint.refiner.rule_call import infer_node
from shapelint.refiner.schedule import in_order
from shapelint.types import TensorType

_FOLLOWED = frozenset([
    "Abs", "Add", "AddN", "AddV2", "AvgPool", "BatchMatMul", "BatchMatMulV2", "BiasAdd", "Cast", "Const", "Conv2D",
    "DepthwiseConv2dNative", "Elu", "EnsureShape", "Enter", "Exp", "Floor", "Greater", "GreaterEqual", "Identity",
    "LeakyRelu", "Less", "LessEqual", "Log", "LogicalAnd", "LoopCond", "MatMul", "MaxPool", "Maximum", "Minimum", "Mul",
    "Neg", "Pack", "Placeholder", "PlaceholderWithDefault", "Pow", "ReadVariableOp", "RealDiv", "RefSwitch", "Relu",
    "Relu6", "Rsqrt", "Sigmoid", "Softmax", "Sqrt", "Square", "SquaredDifference", "Squeeze", "StopGradient", "Sub",
    "Switch", "Tanh", "VarHandleOp", "VariableV2",
])  # fmt: skip
_FOLLOWED_WITH_CONSTANT = frozenset([
    "ArgMax", "ConcatV2", "ExpandDims", "Max", "Mean", "Min", "Reshape", "Sum", "Transpose",
])  # fmt: skip
"""These are followed where their last input is a Const."""
_MISMATCHES = (Code.SHAPE_MISMATCH, Code.RANK_MISMATCH)


def importer_refusals(inference: Inference) -> dict[Step, Fault]:
    """The top-level nodes whose shapes the importer refuses, by what the graph declares and whatever is fed."""
    seen: dict[str, tuple[TensorType, ...]] = {}
    refused = {}
    for step in in_order(inference.plan.schedule):
        inputs = tuple(seen[name][port] if name in seen else TensorType() for name, port in step.sources)
        if not _is_followed(step, inputs):
            continue
        outcome = infer_node(step, inputs, Effects(inference.engine, inference.plan, step), trust_records=False)
        outputs = map(without_symbols, outcome.outputs)
        seen[step.name] = tuple(each if step.op.name == "Const" else each._replace(value=None) for each in outputs)
        for fault in outcome.faults:
            if fault.code in _MISMATCHES and not fault.accepted_by:
                hint = "TensorFlow checks this node when it loads the graph, whether or not the node runs"
                refused[step] = fault._replace(at_load=True, hint=fault.hint or hint)
    return refused


def _is_followed(step: Step, inputs: tuple[TensorType, ...]) -> bool:
    """The importer infers less from an empty tensor, and nothing of a loop's variable."""
    if not step.op.outputs or any(tensor.shape.size == 0 for tensor in inputs):
        return False
    if step.op.name in _FOLLOWED_WITH_CONSTANT:
        return bool(inputs) and inputs[-1].value is not None
    return step.op.name in _FOLLOWED and step.op.attrs.get("is_constant", True)

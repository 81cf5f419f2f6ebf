"""What TensorFlow's importer infers, which decides whether a graph loads.

The importer goes once through the top-level nodes, dead or alive. It knows no symbols and no feeds, does not look into
functions, resources or the next iteration, and believes each recorded shape that it cannot refute. The model here runs
shapelint's own rules under those limits.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from attrs import evolve

from shapelint.diagnostics import Code, Diagnostic, Stage
from shapelint.passes import Activation, Execution, ForwardAnalysis, Step
from shapelint.refiner import Inference, NodeInstance, NodeResult, Reach, ResolvedNode
from shapelint.registry import Trait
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
"""Ops for which that holds only if their last input is a Const."""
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


class Importer:
    """A model of the importer. It is needed only for suspect nodes, so each view is computed on first use."""

    def __init__(self, inference: Inference) -> None:
        self._inference = inference

    @cached_property
    def results(self) -> dict[str, NodeResult]:
        """The result of each top-level node as the importer has it, before it merges in that node's record."""
        return _View(self._inference, confirmed_only=False).node_results

    @cached_property
    def _confirmed_results(self) -> dict[str, NodeResult]:
        return _View(self._inference, confirmed_only=True).node_results

    def refusal(self, instance: NodeInstance) -> Diagnostic | None:
        """Why the importer refuses a top-level node that the kernel would accept, or that may never run."""
        if instance.specialization is not self._inference.main:
            return None
        name = instance.node.name
        suspected = [each.message for each in instance.result.diagnostics if each.stage is Stage.IMPORT_IF_VISIBLE]
        if suspected:
            for seen in self.results[name].diagnostics:
                if seen.stage is Stage.IMPORT_IF_VISIBLE or seen.message in suspected:
                    return seen
        if instance.reach >= Reach.MAYBE and (mismatch := self._mismatch_at(name)):
            hint = "TensorFlow checks this node when it loads the graph, whether or not the node runs"
            return evolve(mismatch, stage=Stage.IMPORT, hints=mismatch.hints or (hint,))
        return None

    def _mismatch_at(self, name: str) -> Diagnostic | None:
        """The mismatch of shapes that a node has on every device, if it has one."""
        result = self._confirmed_results.get(name)
        diagnostics = result.diagnostics if result else ()
        return next((each for each in diagnostics if each.code in _MISMATCHES and not each.restriction), None)


class _View(ForwardAnalysis[TensorType]):
    """The graph as the importer infers it. ``confirmed_only`` follows only ops on which it agrees with the rules.

    A rule also makes the kernel's checks. So only in that mode is a rule's mismatch sure to be the importer's too.
    """

    follows_back_edges = False

    def __init__(self, inference: Inference, *, confirmed_only: bool) -> None:
        super().__init__(Execution(inference, fed=()))
        self._confirmed_only = confirmed_only
        self.node_results: dict[str, NodeResult] = {}
        self.solve()

    def unknown(self, tensor: TensorType) -> TensorType:
        return TensorType()

    def join(self, a: TensorType, b: TensorType) -> TensorType:
        return a.relax(b)

    def reaches(self, node: ResolvedNode, result: NodeResult, activation: Activation) -> bool:
        return True

    def visit(self, step: Step[TensorType]) -> Sequence[TensorType]:
        """To the importer, a call or a Switch is a node like any other."""
        return self.transfer(step)

    def transfer(self, step: Step[TensorType]) -> Sequence[TensorType]:
        node = step.instance.node
        if self._confirmed_only and not _is_confirmed(node, step.inputs):
            return ()
        result = self.execution.inference.try_node(node, step.inputs)
        keeps_values = not self._confirmed_only or Trait.CONSTANT in node.op.traits
        outputs = tuple(_as_importer_knows(tensor, keeps_values) for tensor in result.outputs)
        self.node_results[node.name] = result._replace(outputs=outputs)
        record = () if self._confirmed_only else node.op.recorded_shapes or ()
        return (*map(_believing, record, outputs), *outputs[len(record) :])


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
    """``tensor`` merged with its recorded shape. On a conflict the shape is unknown, so it is reported only once."""
    merged = tensor.shape.merge(recorded)
    return TensorType(tensor.dtype) if merged is None else tensor._replace(shape=merged)

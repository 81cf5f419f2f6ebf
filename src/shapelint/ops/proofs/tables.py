"""The ops whose shape functions check all that their kernels do."""

from collections.abc import Sequence
from functools import partial

from shapelint.ops.common.sizes import is_size
from shapelint.registry.companions import proof_fn
from shapelint.rules import InferenceContext
from shapelint.types import UNKNOWN, Expr, Shape, TensorType, all_of, ge

Outputs = Sequence[TensorType]

_UNARY = """
    Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0 BesselI0e BesselI1 BesselI1e Ceil Conj Cos Cosh
    Digamma Elu Erf Erfc Erfinv Exp Expm1 Floor Imag Inv Invert IsFinite IsInf IsNan LeakyRelu Lgamma Log Log1p
    LogicalNot Ndtri Neg PopulationCount Real Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh
    Softplus Softsign Sqrt Square Tan Tanh Cast _HostCast Bucketize OnesLike ZerosLike L2Loss
    BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Dawsn Expint FresnelCos FresnelSin Spence
    StringLength StringLower StringUpper StringStrip EncodeBase64
    StringToHashBucket StringToHashBucketFast StringToHashBucketStrong StringFormat
"""
_PLUMBING = """
    Const HostConst PlaceholderWithDefault _Retval _DeviceRetval NoOp
    Identity IdentityN RefIdentity Snapshot StopGradient PreventGradient DeepCopy Print
    Shape ShapeN Size Rank ToBool DeviceIndex FakeParam Timestamp
    Merge RefMerge Enter RefEnter Exit RefExit NextIteration RefNextIteration ControlTrigger
    PartitionedCall StatefulPartitionedCall If StatelessIf _If While StatelessWhile _While
    VarHandleOp Variable VariableV2 ReadVariableOp VariableShape VarIsInitializedOp IsVariableInitialized
    DisableCopyOnRead HashTable HashTableV2 MutableHashTable MutableHashTableV2 LookupTableSize LookupTableSizeV2
    OptionalNone OptionalFromValue OptionalHasValue TensorListLength TensorListElementShape StatelessRandomGetAlg
    Iterator IteratorV2 AnonymousIteratorV2 AnonymousIteratorV3 IteratorToStringHandle MakeIterator DeleteIterator
    TensorDataset MapDataset ParallelMapDataset ParallelMapDatasetV2 RepeatDataset TakeDataset
    SkipDataset ZipDataset OptionsDataset FilterDataset DummySeedGenerator
"""


@proof_fn(_UNARY, _PLUMBING)
def cannot_fail(c: InferenceContext, outputs: Outputs) -> None:
    """These take inputs of any shape and content. What a function that they run may fail at is found in its body."""


@proof_fn("Placeholder PlaceholderV2 _Arg _DeviceArg")
def unfed(c: InferenceContext, outputs: Outputs) -> None:
    """One that is fed does not run."""
    c.cannot_prove("nothing feeds it")


def prove_by_shapes(c: InferenceContext, outputs: Outputs, parameters: str = "") -> None:
    """The shape function has checked all, provided that it knew the shapes and the elements of ``parameters``.

    A parameter whose name follows a ``#`` must hold plain numbers. The others may hold formulas.
    """
    c.prove_known_shapes()
    for parameter in parameters.split():
        name = parameter.lstrip("#")
        for port in c.ports(name) if c.has_input(name) else ():
            value = c.value(port)
            if value is None or UNKNOWN in value or (name != parameter and Expr in map(type, value)):
                c.cannot_prove("the content of input '{}' is not known", name)
    if any(output.shape.rank is None or UNKNOWN in output.shape for output in outputs):
        c.cannot_prove("the shape of its result does not follow from its inputs")


def assume_elements(c: InferenceContext, shape: Shape, what: str) -> None:
    """Kernels differ on empty tensors, so a contract keeps clear of them."""
    if shape.rank is not None:
        c.assume(all_of(*(ge(dim, 1) for dim in shape)), "{} of shape {} may be empty", what, shape)


def assume_no_hidden_minus_one(c: InferenceContext, name: str, whole: Shape) -> None:
    """Of the sizes in an input, only a literal -1 may be left for the kernel to work out from ``whole``."""
    for size in c.value(name) or ():
        if size != -1 and not is_size(size, whole):
            c.assume(ge(size, 0), "input '{}' may hold a negative size", name)


_PARAMETERS_BY_OPS = {
    """
    AddN ApproximateEqual EluGrad LeakyReluGrad Relu6Grad ReluGrad SeluGrad SoftplusGrad SoftsignGrad InvGrad
    ReciprocalGrad RsqrtGrad SigmoidGrad SqrtGrad TanhGrad ClipByValue Select BiasAdd BiasAddV1 BiasAddGrad
    MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum Softmax LogSoftmax SoftmaxCrossEntropyWithLogits
    Pack Unpack Squeeze Bitcast EnsureShape Unique UniqueWithCounts ListDiff LowerBound UpperBound TopK
    SpaceToDepth DepthToSpace Diag DiagPart MatrixDiag MatrixDiagPart MatrixSetDiag Cross InTopK InTopKV2
    Assert Switch RefSwitch _SwitchN LoopCond Case StatelessCase RGBToHSV HSVToRGB AdjustContrastv2 AdjustHue
    AdjustSaturation FakeQuantWithMinMaxArgs FFT IFFT FFT2D IFFT2D StringJoin StringSplit StringSplitV2
    FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel MatrixDeterminant LogMatrixDeterminant Qr Betainc
    RandomShuffle StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg
    XlaDynamicUpdateSlice TensorSliceDataset ShuffleDataset ShuffleDatasetV2 ShuffleDatasetV3 RangeDataset
    """: "",
    "All Any Max Min Mean Prod EuclideanNorm ReduceJoin": "#reduction_indices",
    "Cumsum Cumprod CumulativeLogsumexp ReverseV2 Roll": "#axis",
    "Concat ConcatV2": "#axis #concat_dim",
    "ConcatOffset": "#concat_dim shape",
    "ExpandDims": "#dim",
    "Transpose ConjugateTranspose": "#perm",
    "InvertPermutation": "#x",
    "Split": "#split_dim",
    "Fill": "dims",
    "Tile": "multiples",
    "OneHot": "depth",
    "XlaDynamicSlice": "#size_indices",
    "LinSpace": "num",
    "Range": "start limit delta",
    "BroadcastArgs": "s0 s1",
    "MatrixBandPart": "num_lower num_upper",
    "MatrixDiagPartV2 MatrixDiagPartV3 MatrixSetDiagV2 MatrixSetDiagV3": "#k",
    "MatrixDiagV2 MatrixDiagV3": "#k num_rows num_cols",
    "SpaceToBatch BatchToSpace": "paddings crops",
    "ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ResizeNearestNeighborGrad": "size",
    "ResizeBicubicGrad ResizeBilinearGrad": "",
    "Multinomial StatelessMultinomial": "num_samples",
    """
    RandomUniform RandomStandardNormal TruncatedNormal RandomUniformInt StatelessRandomUniform StatelessRandomNormal
    StatelessTruncatedNormal StatelessRandomUniformFullInt Empty
    """: "shape",
    # These hold their indices against their ranges.
    "Gather GatherV2 ResourceGather": "#axis",
    "DynamicPartition SparseSoftmaxCrossEntropyWithLogits": "",
    "UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd": "num_segments",
}
for _ops, _parameters in _PARAMETERS_BY_OPS.items():
    proof_fn(_ops)(partial(prove_by_shapes, parameters=_parameters))

"""The ops whose kernels need not allocate their output."""

from shapelint.registry.costs import STORAGE, Storage

_OPS = {
    Storage.CONSTANT: ["Const HostConst ImmutableConst"],
    Storage.ALIAS: [
        "Identity RefIdentity IdentityN StopGradient PreventGradient CheckNumerics EnsureShape GuaranteeConst",
        "Reshape Squeeze ExpandDims Bitcast ReadVariableOp _ReadVariablesOp",
        "Switch RefSwitch _SwitchN Merge RefMerge Enter RefEnter Exit RefExit NextIteration RefNextIteration",
    ],
    Storage.IN_PLACE: [
        "Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1",
        "BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Ceil ComplexAbs Conj Cos Cosh Dawsn Digamma Elu",
        "Erf Erfc Erfinv Exp Expint Expm1 Floor FresnelCos FresnelSin Imag Inv Invert IsFinite IsInf IsNan",
        "LeakyRelu Lgamma Log Log1p LogicalNot Ndtri Neg PopulationCount Real Reciprocal Relu Relu6 Rint Round",
        "Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Softsign Spence Sqrt Square Tan Tanh _MklFusedMish _MklSwish",
        "_UnaryOpsComposition Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex DivNoNan Greater",
        "GreaterEqual Igamma IgammaGradA Igammac LeftShift Less LessEqual LogicalAnd LogicalOr Maximum Minimum Mul",
        "MulNoNan NextAfter Polygamma RandomGammaGrad RealDiv RightShift SquaredDifference Sub Xdivy Xlog1py Xlogy",
        "Zeta FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx _MklFusedBatchNorm",
        "_MklNativeFusedBatchNorm _MklFusedBatchNormV2 _MklNativeFusedBatchNormV2 _MklFusedBatchNormV3",
        "_MklNativeFusedBatchNormV3 _MklFusedBatchNormEx _MklNativeFusedBatchNormEx",
        "AddN BiasAdd BiasAddV1 ClipByValue Div FloorDiv FloorMod LogSoftmax Pow Select Softmax",
        "EluGrad LeakyReluGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad SigmoidGrad SqrtGrad TanhGrad",
    ],
    Storage.UPDATE: ["TensorListSetItem TensorListPushBack TensorListPopBack TensorListResize"],
}

for storage, ops in _OPS.items():
    STORAGE.register(*ops)(storage)

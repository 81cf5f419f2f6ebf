"""The ops whose kernels need not allocate their output."""

from shapelint.ops.costs.families import ops_of
from shapelint.ops.math import elementwise
from shapelint.ops.nn import normalization
from shapelint.registry.costs import STORAGE, Storage

_OPS = {
    Storage.CONSTANT: ["Const HostConst ImmutableConst"],
    Storage.ALIAS: [
        "Identity RefIdentity IdentityN StopGradient PreventGradient CheckNumerics EnsureShape GuaranteeConst",
        "Reshape Squeeze ExpandDims Bitcast ReadVariableOp _ReadVariablesOp",
        "Switch RefSwitch _SwitchN Merge RefMerge Enter RefEnter Exit RefExit NextIteration RefNextIteration",
    ],
    Storage.IN_PLACE: [
        *ops_of(elementwise.unary, elementwise.binary, normalization.fused_batch_norm),
        "AddN BiasAdd BiasAddV1 ClipByValue Div FloorDiv FloorMod LogSoftmax Pow Select Softmax",
        "EluGrad LeakyReluGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad SigmoidGrad SqrtGrad TanhGrad",
    ],
    Storage.UPDATE: ["TensorListSetItem TensorListPushBack TensorListPopBack TensorListResize"],
}

for storage, ops in _OPS.items():
    STORAGE.register(*ops)(storage)

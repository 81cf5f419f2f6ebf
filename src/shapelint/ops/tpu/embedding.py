"""The embedding engine of TPUs. The sizes of its tables are in a configuration that shapelint does not read."""

from shapelint.ops.common.patterns import patterned
from shapelint.registry import (
    define,
)

_OPTIMIZERS = (
    "ADAM", "Adadelta", "Adagrad", "AdagradMomentum", "CenteredRMSProp", "FTRL", "FrequencyEstimator",
    "MDLAdagradLight", "Momentum", "ProximalAdagrad", "ProximalYogi", "RMSProp", "StochasticGradientDescent",
)  # fmt: skip

patterned({
    " ".join(f"LoadTPUEmbedding{name}Parameters" for name in _OPTIMIZERS): "*[rows,width]",
    " ".join(f"RetrieveTPUEmbedding{name}Parameters" for name in _OPTIMIZERS): "-> [_rows,_width]",
    "LoadAllTPUEmbeddingParameters": "parameters[?,?]",
    "CollateTPUEmbeddingMemory ConfigureTPUEmbedding ConfigureTPUEmbeddingHost ConfigureTPUEmbeddingMemory"
    " ConnectTPUEmbeddingHosts ExecuteTPUEmbeddingPartitioner FinalizeTPUEmbedding FinalizeTPUEmbeddingV2"
    " IsTPUEmbeddingInitialized ComputeDedupDataSize ComputeDedupDataSizeV2 XlaRecvTPUEmbeddingDeduplicationData"
    " XlaRecvTPUEmbeddingDeduplicationDataV2": "*[] -> []",
    "EnqueueTPUEmbeddingBatch EnqueueTPUEmbeddingIntegerBatch EnqueueTPUEmbeddingSparseBatch"
    " EnqueueTPUEmbeddingSparseTensorBatch EnqueueTPUEmbeddingRaggedTensorBatch EnqueueTPUEmbeddingArbitraryTensorBatch"
    " DynamicEnqueueTPUEmbeddingRaggedTensorBatch DynamicEnqueueTPUEmbeddingArbitraryTensorBatch": "mode_override(1)",
    "SendTPUEmbeddingGradients XlaSendTPUEmbeddingGradients XlaSendTPUEmbeddingGradientsV2": "learning_rates[]",
    "TPUEmbeddingActivations": "-> sliced_activations",
    "ComputeDedupDataTupleMask ComputeDedupDataTupleMaskV2": "-> [_n,2]",
    "MergeDedupData": "-> []",
    "SplitDedupData": "-> [_integers] [_floats]",
})  # fmt: skip

define(
    """
    RecvTPUEmbeddingActivations XlaRecvTPUEmbeddingActivations XlaRecvTPUEmbeddingActivationsV2
    RetrieveAllTPUEmbeddingParameters
""",
    None,
)

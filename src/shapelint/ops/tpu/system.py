"""Setting a TPU system up, compiling for it, and feeding it."""

from shapelint.ops.common.patterns import patterned
from shapelint.registry import Outputs, opaque, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape

patterned({
    "ConfigureDistributedTPU _ConfigureDistributedTPU _WaitForDistributedTPU _SetGlobalTPUArray"
    " _DisconnectHostFromDistributedTPUSystem ShutdownTPUSystem GetTpuTaskId GlobalIterId TPUCompilationResult"
    " TPURoundRobin": "*[] -> []",
    "ConfigureAndInitializeGlobalTPU _InitializeHostForDistributedTPU": "*[] -> [_cores]",
    "ShutdownDistributedTPU _ShutdownDistributedTPU TPUReplicateMetadata TPUCompileSucceededAssert TPUReshardVariables"
    " UpdateTaskIdAndGlobalCoreArray InfeedEnqueuePrelinearizedBuffer OutfeedEnqueue OutfeedEnqueueTuple": "",
    "InfeedEnqueue InfeedEnqueueTuple Prelinearize PrelinearizeTuple": "-> []",
    "WorkerHeartbeat": "-> []",
    "TPUOrdinalSelector": "-> [?]",
    "TPUCompile": "-> [] [3] []",
    "_TPUCompileMlir": "-> [] [3]",
    "_XlaCompileMlirPlaceholderProgramKey": "-> [3]",
    "TPUAnnotateTensorsWithDynamicShape TPUCopyWithDynamicShape": "-> tensors",
    "KthOrderStatistic": "input[n,?] -> [n]",
    "MakeUnique": "input[n,m] -> [n,m]",
})  # fmt: skip

opaque("TPUExecute", "TPUExecuteAndUpdateVariables")  # they run whichever program their key names


@shape_fn("InfeedDequeue", "OutfeedDequeue", "OutfeedDequeueV2", "TPUDummyInput")
def dequeue(c: InferenceContext) -> Shape:
    declared: Shape = c.attr("shape")
    return declared


@shape_fn("InfeedDequeueTuple", "OutfeedDequeueTuple", "OutfeedDequeueTupleV2")
def dequeue_tuple(c: InferenceContext) -> Outputs:
    return c.attr_list("shapes", c.output_count)

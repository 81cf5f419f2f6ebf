"""Setting a TPU system up, compiling for it, and feeding it."""

from shapelint.ops.common.attrs import check_length
from shapelint.ops.common.costs import unseen_code
from shapelint.ops.common.patterns import patterned
from shapelint.registry import (
    Outputs,
    define,
    defines,
)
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

define("TPUExecute TPUExecuteAndUpdateVariables", None, cost=unseen_code)  # they run whichever program their key names


@defines("InfeedDequeue OutfeedDequeue OutfeedDequeueV2 TPUDummyInput")
def dequeue(c: InferenceContext, shape: Shape) -> Shape:
    return shape


@defines("InfeedDequeueTuple OutfeedDequeueTuple OutfeedDequeueTupleV2")
def dequeue_tuple(c: InferenceContext, shapes: tuple[Shape, ...]) -> Outputs:
    return check_length(c, "shapes", shapes, c.output_count)

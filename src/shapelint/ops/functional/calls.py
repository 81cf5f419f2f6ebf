"""Ops that call one function."""

from collections.abc import Sequence

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError

from shapelint.diagnostics import Code
from shapelint.graph import FunctionRef
from shapelint.ops.common.costs import unseen_code
from shapelint.ops.common.handles import one_for_each_output
from shapelint.ops.common.sizes import common_rows
from shapelint.ops.functional.results import returned, run, types_of
from shapelint.registry import ALL, Calls, Outputs, Proof, Results, Unprovable, any_value, checked, define, defines
from shapelint.registry.traits import INLINED_CALL
from shapelint.rules import Concern, InferenceContext, Inputs, Reach
from shapelint.types import SCALAR, UNKNOWN_SHAPE, Shape, TensorType, dtypes


def _prove_one_configuration(c: InferenceContext, results: Results, config: str, config_proto: str) -> None:
    c.prove(not (config and config_proto), "attrs 'config' and 'config_proto' are both set", concern=Concern.ATTR)


def _is_message(encoded: str) -> bool:
    try:
        Empty.FromString(encoded.encode(errors="surrogateescape"))
    except DecodeError:
        return False
    return True


@defines(
    "PartitionedCall StatefulPartitionedCall",
    traits=INLINED_CALL,
    proof=Proof(
        data=ALL,
        any_shape=ALL,
        covers={
            **dict.fromkeys(("Tin", "Tout", "f"), any_value),
            **dict.fromkeys(("config", "config_proto"), _is_message),
            "executor_type": ("", "DEFAULT"),
        },
        check=_prove_one_configuration,
    ),
)
def call(c: InferenceContext, args: Inputs, f: FunctionRef) -> Outputs:
    return run(c, f, types_of(args))


define("TPUPartitionedCall", call, traits=[Calls()])
define("RemoteCall", call, traits=[Calls(1)], proof=Unprovable("the device that it names may not be there"))


@defines("XlaLaunch XlaLaunchV2", traits=[Calls()])
def xla_launch(c: InferenceContext, function: FunctionRef) -> Outputs:
    return run(c, function, c.arguments)


@defines("_XlaCompile")
def xla_compile(c: InferenceContext, function: FunctionRef) -> Shape:
    c.effects.call(function, c.arguments, Reach.MAYBE)
    return SCALAR


define("_XlaRun", None, cost=unseen_code)  # it runs whichever program its key names


@defines("_TPUReplicate")
def tpu_replicate(
    c: InferenceContext, inputs: Inputs, computation: FunctionRef, num_replicas: int, num_distributed_variables: int
) -> Outputs:
    """Each replica gets its own share of the first inputs and all of the rest, and gives its share of the outputs."""
    share, left_over = divmod(len(inputs) - num_distributed_variables, num_replicas)
    fits = share >= 0 and not left_over and not c.output_count % num_replicas
    c.require(fits, "the inputs and outputs cannot be shared among {} replicas", num_replicas, code=Code.INVALID_ATTR)
    common = c.arguments[share * num_replicas :]
    distinct = num_replicas if share or c.output_count else 1
    shares = (types_of(inputs[replica * share : (replica + 1) * share]) for replica in range(distinct))
    results = (result for own in shares for result in c.effects.call(computation, own + common))
    return returned(c, computation, tuple(results))


@defines("SymbolicGradient", proof=Unprovable("the gradient that it runs is not in the graph"), cost=unseen_code)
def symbolic_gradient(c: InferenceContext) -> Outputs:
    """The inputs are a function's arguments, then its results' gradients. Each output is an argument's gradient."""
    c.require(len(c.arguments) >= c.output_count, "the node has more outputs than inputs", code=Code.INVALID_ATTR)
    return [_gradient_shape(argument) for argument in c.arguments[: c.output_count]]


def _gradient_shape(argument: TensorType) -> Shape:
    if argument.dtype is dtypes.RESOURCE:
        return argument.handle.parts[0].shape if argument.handle and argument.handle.parts else UNKNOWN_SHAPE
    return argument.shape


@defines(
    "BatchFunction", proof=Unprovable("its queue may be full, or other requests in the batch may not fit this one")
)
def batch_function(c: InferenceContext, in_tensors: Inputs, captured_tensors: Inputs, f: FunctionRef) -> Outputs:
    """The function sees the rows of many concurrent runs, and each run gets back as many rows as it put in."""
    rows = common_rows(c, [each.ranked(min_rank=1) for each in in_tensors], "the inputs' batch sizes")
    pooled = c.fresh()
    batched = [TensorType(each.dtype, each.shape.replaced(0, pooled)) for each in in_tensors]
    results = run(c, f, [*batched, *types_of(captured_tensors)])
    return [c.ranked(result.shape, "each result", min_rank=1).replaced(0, rows) for result in results]


@defines("MapDefun")
def map_defun(
    c: InferenceContext,
    arguments: Inputs,
    captured_inputs: Inputs,
    f: FunctionRef,
    output_shapes: Sequence[Shape] = checked(one_for_each_output),
) -> Outputs:
    """Calls the function on each row of the arguments. With no rows, the declared shapes are all there is."""
    rows = common_rows(c, [each.ranked(min_rank=1) for each in arguments], "the arguments' leading sizes")
    slices = [TensorType(each.dtype, each.shape[1:]) for each in arguments]
    results = run(c, f, [*slices, *types_of(captured_inputs)], Reach.NEVER if rows == 0 else Reach.LOOP)
    if not isinstance(rows, int) or rows == 0:
        return [Shape(rows) + shape for shape in output_shapes]
    what = "the shapes of a result and of its declaration"
    return [Shape(rows) + c.merge(result.shape, shape, what) for result, shape in zip(results, output_shapes)]

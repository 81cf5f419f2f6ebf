"""Ops that call one function."""

from shapelint.diagnostics import Code
from shapelint.ops.common.sizes import common_rows
from shapelint.ops.functional.results import returned, run
from shapelint.registry import Outputs, opaque, shape_fn
from shapelint.rules import InferenceContext, Reach
from shapelint.types import SCALAR, UNKNOWN_SHAPE, Shape, TensorType, dtypes


@shape_fn("PartitionedCall", "StatefulPartitionedCall", "TPUPartitionedCall", "RemoteCall")
def call(c: InferenceContext) -> Outputs:
    return run(c, c.attr("f"), c.tensors("args"))


@shape_fn("XlaLaunch", "XlaLaunchV2")
def xla_launch(c: InferenceContext) -> Outputs:
    return run(c, c.attr("function"), c.arguments)


@shape_fn("_XlaCompile")
def xla_compile(c: InferenceContext) -> Shape:
    c.effects.call(c.attr("function"), c.arguments, Reach.MAYBE)
    return SCALAR


opaque("_XlaRun")  # it runs whichever program its key names


@shape_fn("_TPUReplicate")
def tpu_replicate(c: InferenceContext) -> Outputs:
    """Each replica gets its own share of the first inputs and all of the rest, and gives its share of the outputs."""
    inputs, replicas = c.tensors("inputs"), c.attr("num_replicas")
    share, left_over = divmod(len(inputs) - c.attr("num_distributed_variables"), replicas)
    fits = share >= 0 and not left_over and not c.output_count % replicas
    c.require(fits, "the inputs and outputs cannot be shared among {} replicas", replicas, code=Code.INVALID_ATTR)
    common = c.arguments[share * replicas :]
    distinct = replicas if share or c.output_count else 1
    calls = (
        c.effects.call(c.attr("computation"), inputs[i * share : (i + 1) * share] + common) for i in range(distinct)
    )
    return returned(c, c.attr("computation"), tuple(result for results in calls for result in results))


@shape_fn("SymbolicGradient")
def symbolic_gradient(c: InferenceContext) -> Outputs:
    """The inputs are a function's arguments, then its results' gradients. Each output is an argument's gradient."""
    c.require(len(c.arguments) >= c.output_count, "the node has more outputs than inputs", code=Code.INVALID_ATTR)
    return [_gradient_shape(argument) for argument in c.arguments[: c.output_count]]


def _gradient_shape(argument: TensorType) -> Shape:
    if argument.dtype is dtypes.RESOURCE:
        return argument.handle.parts[0].shape if argument.handle and argument.handle.parts else UNKNOWN_SHAPE
    return argument.shape


@shape_fn("BatchFunction")
def batch_function(c: InferenceContext) -> Outputs:
    """The function sees the rows of many concurrent runs, and each run gets back as many rows as it put in."""
    shapes = c.inputs("in_tensors", min_rank=1)
    rows = common_rows(c, shapes, "the inputs' batch sizes")
    pooled = c.fresh()
    batched = [TensorType(tensor.dtype, tensor.shape.replaced(0, pooled)) for tensor in c.tensors("in_tensors")]
    results = run(c, c.attr("f"), [*batched, *c.tensors("captured_tensors")])
    return [c.ranked(result.shape, "each result", min_rank=1).replaced(0, rows) for result in results]


@shape_fn("MapDefun")
def map_defun(c: InferenceContext) -> Outputs:
    """Calls the function on each row of the arguments. With no rows, the declared shapes are all there is."""
    shapes = c.inputs("arguments", min_rank=1)
    rows = common_rows(c, shapes, "the arguments' leading sizes")
    slices = [TensorType(tensor.dtype, tensor.shape[1:]) for tensor in c.tensors("arguments")]
    results = run(c, c.attr("f"), [*slices, *c.tensors("captured_inputs")], Reach.NEVER if rows == 0 else Reach.LOOP)
    declared = c.attr_list("output_shapes", c.output_count)
    if not isinstance(rows, int) or rows == 0:
        return [Shape(rows) + shape for shape in declared]
    merged = (c.merge(a.shape, b, "the shapes of a result and of its declaration") for a, b in zip(results, declared))
    return [Shape(rows) + shape for shape in merged]

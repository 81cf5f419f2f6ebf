"""Pooling the rows of concurrent runs into one batch, and handing them back."""

from itertools import pairwise

from shapelint.diagnostics import Code
from shapelint.ops.common.patterns import Sizes, matching, patterned
from shapelint.registry import (
    Outputs,
    Unprovable,
    defines,
    named,
)
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import SCALAR, Shape, le

patterned({"ComputeBatchSize": "-> []"})


_MAY_TIME_OUT = Unprovable("it depends on concurrent runs, and may time out or find its queue full")


@defines("Batch", proof=_MAY_TIME_OUT)
def batch(
    c: InferenceContext,
    in_tensors: Inputs,
    limit: int = named("max_batch_size"),
    allowed: tuple[int, ...] = named("allowed_batch_sizes"),
    sizes: Sizes = matching("in_tensors[n,...]"),
) -> Outputs:
    """One of the concurrent runs gets the whole batch, and an index with a row per run. The rest get empty tensors."""
    c.require(le(sizes["n"], limit), "the inputs have {} rows, but attr 'max_batch_size' is {}", sizes["n"], limit)
    if allowed and (allowed[-1] != limit or any(a >= b for a, b in pairwise(allowed))):
        message = "attr 'allowed_batch_sizes' must increase and end with the greatest batch size {}, but is {}"
        c.fail(message, limit, list(allowed), code=Code.INVALID_ATTR)
    pooled = c.fresh()
    return [*(tensor.shape.replaced(0, pooled) for tensor in in_tensors), Shape(c.fresh(), 3), SCALAR]


@defines("Unbatch", proof=_MAY_TIME_OUT)
def unbatch(
    c: InferenceContext,
    batched_tensor: Input,
    sizes: Sizes = matching("batched_tensor[rows,...] batch_index[runs,3,...] id[]"),
) -> Shape:
    c.require(le(sizes["runs"], sizes["rows"]), "{} runs cannot share {} rows", sizes["runs"], sizes["rows"])
    return batched_tensor.shape.replaced(0, c.fresh())


@defines("UnbatchGrad", proof=_MAY_TIME_OUT)
def unbatch_grad(c: InferenceContext, grad: Input, run: Input = named("id")) -> Shape:
    run.ranked(0)
    return grad.ranked(min_rank=1).replaced(0, c.fresh())

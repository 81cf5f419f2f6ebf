"""Pooling the rows of concurrent runs into one batch, and handing them back."""

from itertools import pairwise

from shapelint.diagnostics import Code
from shapelint.ops.common.patterns import Sizes, patterned
from shapelint.registry import Outputs, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Shape, le

patterned({"ComputeBatchSize": "-> []"})


@shape_fn("Batch")
def batch(c: InferenceContext) -> Outputs:
    """One of the concurrent runs gets the whole batch, and an index with a row per run. The rest get empty tensors."""
    rows, limit, allowed = Sizes(c, "in_tensors[n,...]")["n"], c.attr("max_batch_size"), c.attr("allowed_batch_sizes")
    c.require(le(rows, limit), "the inputs have {} rows, but attr 'max_batch_size' is {}", rows, limit)
    if allowed and (allowed[-1] != limit or any(a >= b for a, b in pairwise(allowed))):
        message = "attr 'allowed_batch_sizes' must increase and end with the greatest batch size {}, but is {}"
        c.fail(message, limit, list(allowed), code=Code.INVALID_ATTR)
    pooled = c.fresh()
    return [*(shape.replaced(0, pooled) for shape in c.inputs("in_tensors")), Shape(c.fresh(), 3), SCALAR]


@shape_fn("Unbatch")
def unbatch(c: InferenceContext) -> Shape:
    sizes = Sizes(c, "batched_tensor[rows,...] batch_index[runs,3,...] id[]")
    c.require(le(sizes["runs"], sizes["rows"]), "{} runs cannot share {} rows", sizes["runs"], sizes["rows"])
    return c.input("batched_tensor").replaced(0, c.fresh())


@shape_fn("UnbatchGrad")
def unbatch_grad(c: InferenceContext) -> Shape:
    c.scalars("id")
    return c.input("grad", min_rank=1).replaced(0, c.fresh())

"""Files, their names, and other things that the host provides."""

from shapelint.ops.common.patterns import patterned
from shapelint.registry import opaque, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape

patterned({
    "ReadFile WriteFile ShardedFilename ShardedFilespec FileSystemSetConfiguration": "*[] -> []",
    "Fact Timestamp": "-> []",
})  # fmt: skip

opaque("PyFunc", "PyFuncStateless", "EagerPyFunc", "MlirPassthroughOp")  # they run code that is not in the graph


@shape_fn("MatchingFiles")
def matching_files(c: InferenceContext) -> Shape:
    c.input("pattern", max_rank=1)
    return Shape(c.fresh())

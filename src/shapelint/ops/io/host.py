"""Files, their names, and other things that the host provides."""

from shapelint.ops.common.costs import unseen_code
from shapelint.ops.common.patterns import patterned
from shapelint.registry import (
    ALL,
    Proof,
    Unprovable,
    define,
    defines,
)
from shapelint.rules import InferenceContext, Input
from shapelint.types import Shape

patterned({"ShardedFilename ShardedFilespec Fact Timestamp": "*[] -> []"}, proof=Proof(data=ALL))
patterned({"ReadFile": "*[] -> []"}, proof=Unprovable("the file may not be there"))
patterned({"WriteFile": "*[]"}, proof=Unprovable("the file may not be writable"))
patterned({"FileSystemSetConfiguration": "*[]"}, proof=Unprovable("the host may not have the file system"))

define("PyFunc PyFuncStateless EagerPyFunc MlirPassthroughOp", None, cost=unseen_code)  # their code is not in the graph


@defines("MatchingFiles", proof=Unprovable("a folder may not be readable"))
def matching_files(c: InferenceContext, pattern: Input) -> Shape:
    pattern.ranked(max_rank=1)
    return Shape(c.fresh())

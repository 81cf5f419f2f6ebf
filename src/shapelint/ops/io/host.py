"""Files, their names, and other things that the host provides."""

from shapelint.ops.common.costs import unseen_code
from shapelint.ops.common.patterns import patterned
from shapelint.registry import (
    ALL,
    Proof,
    Trait,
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

# Their code is not in the graph.
define("PyFunc PyFuncStateless EagerPyFunc", None, traits=[Trait.CALLBACK], cost=unseen_code)
define("MlirPassthroughOp", None, cost=unseen_code)


@defines("MatchingFiles", proof=Unprovable("a folder may not be readable"))
def matching_files(c: InferenceContext, pattern: Input) -> Shape:
    pattern.ranked(max_rank=1)
    return Shape(c.fresh())

"""Results for the renderers to show."""

from attrs import evolve

import shapelint
from shapelint.render import Excerpt, FileResult

GRAPH = b"""
node { name: "image" op: "Placeholder"
       attr { key: "dtype" value { type: DT_FLOAT } }
       attr { key: "shape" value { shape { dim { size: -1 } dim { size: 64 } } } } }
node { name: "logits" op: "PartitionedCall" input: "image"
       attr { key: "f" value { func { name: "head" } } }
       attr { key: "Tin" value { list { type: DT_FLOAT } } }
       attr { key: "Tout" value { list { type: DT_FLOAT } } } }
library { function {
  signature { name: "head" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT } }
  node_def { name: "kernel" op: "Const"
             attr { key: "dtype" value { type: DT_FLOAT } }
             attr { key: "value" value { tensor { dtype: DT_FLOAT
                                                  tensor_shape { dim { size: 10 } dim { size: 64 } } } } } }
  node_def { name: "dense" op: "MatMul" input: "x" input: "kernel:output:0"
             attr { key: "T" value { type: DT_FLOAT } }
             experimental_debug_info { original_node_names: "product" original_func_names: "layer" } }
  ret { key: "y" value: "dense:product:0" }
} }
debug_info { files: "model.py" traces { key: "product@layer" value { file_line_cols { file_index: 0 line: 11 } } } }
versions { producer: 1000 }
"""

AWKWARD = "\n::error::a\x1b[31m\u202e<script>alert(1)</script>\"'%0A##[error]##vso[a]##teamcity[b][b](c){0}[red]\udcff"
"""Means something to a terminal, a browser, a CI runner, a SARIF viewer and rich."""


def faulty():
    diagnostics = shapelint.analyze(GRAPH).diagnostics
    excerpt = Excerpt("src/model.py", 11, "return tf.matmul(x, self.kernel)")
    return FileResult("graph.pbtxt", diagnostics, {diagnostics[0].source: excerpt})


def awkward():
    """A result with `AWKWARD` in every string that a graph controls."""
    (found,) = faulty().diagnostics
    source = found.source._replace(file=AWKWARD)
    place = evolve(found.call_path[0], node=AWKWARD, function=AWKWARD, op=AWKWARD, source=source)
    found = evolve(
        found,
        **dict.fromkeys(("message", "node", "function", "op"), AWKWARD),
        source=source,
        inputs=tuple(evolve(each, name=AWKWARD, tensor=AWKWARD, op=AWKWARD) for each in found.inputs),
        sides=tuple(evolve(each, input=AWKWARD, origin=place) for each in found.sides),
        call_path=(place,),
        originals=(place,),
        hints=(AWKWARD,),
    )
    return FileResult(AWKWARD, (found,), {source: Excerpt(AWKWARD, 1, AWKWARD)}, AWKWARD)

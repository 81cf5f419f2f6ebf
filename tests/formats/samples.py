"""One small model, in every form that shapelint reads."""

from google.protobuf import text_format

from shapelint.proto import message_class

GRAPH = """\
node {
  name: "x"
  op: "Placeholder"
  attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "shape" value { shape { dim { size: -1 } dim { size: 3 } } } }
}
node {
  name: "y"
  op: "Relu"
  input: "x"
  attr { key: "T" value { type: DT_FLOAT } }
}
library {
  function {
    signature { name: "f" }
    node_def { name: "inner" op: "NoOp" }
  }
}
versions { producer: 27 }
"""
META_GRAPH = (
    f'meta_info_def {{ stripped_op_list {{ op {{ name: "Relu" }} }} tags: "serve" }}\ngraph_def {{\n{GRAPH}}}\n'
)
SAVED_MODEL = f"saved_model_schema_version: 1\nmeta_graphs {{\n{META_GRAPH}}}\n"
TEXTS = {"GraphDef": GRAPH, "MetaGraphDef": META_GRAPH, "SavedModel": SAVED_MODEL}


def message(kind="GraphDef", text=None):
    return text_format.Parse(TEXTS[kind] if text is None else text, message_class(kind)())


def encoded(kind="GraphDef", text=None):
    return message(kind, text).SerializeToString(deterministic=True)


def constant(dtype, count, payload):
    tensor = f"dtype: {dtype} tensor_shape {{ dim {{ size: {count} }} }} {payload}"
    return f'node {{ name: "c" op: "Const" attr {{ key: "value" value {{ tensor {{ {tensor} }} }} }} }}'


def write(path, content=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def tfjs_model():
    """An input reshaped to a constant from the shard, then through ops of TF.js's own."""

    def const(name, dtype, *shape):
        tensor = {"dtype": dtype, "tensorShape": {"dim": [{"size": str(size)} for size in shape]}}
        return {"name": name, "op": "Const", "attr": {"dtype": {"type": dtype}, "value": {"tensor": tensor}}}

    window = {"T": {"type": 1}, "strides": {"list": {"i": ["1", 2, 2, 1]}}, "padding": {"s": list(b"SAME")}}
    fused = {**window, "num_args": {"i": "1"}, "fused_ops": {"list": {"s": ["Qmlhc0FkZA=="]}}}
    nodes = [
        {"name": "x", "op": "Placeholder", "attr": {"dtype": {"type": 1}, "shape": {"shape": {"unknownRank": True}}}},
        {"name": "shift", "op": "Placeholder",
         "attr": {"dtype": {"type": 1}, "shape": {"shape": {"dim": [{"size": 1}]}}}},
        const("filter", "DT_FLOAT", 3, 3, 2, 1),
        const("sizes", "DT_INT32", 4),
        const("bias", "DT_FLOAT", 2),
        const("one", "DT_FLOAT", 1),
        {"name": "image", "op": "Reshape", "input": ["x", "sizes"], "attr": {"T": {"type": 1}}},
        {"name": "depthwise", "op": "FusedDepthwiseConv2dNative", "input": ["image", "filter", "bias"], "attr": fused},
        {"name": "prelu", "op": "Prelu", "input": ["depthwise", "bias"]},
        {"name": "y", "op": "_FusedConv2D", "input": ["prelu", "filter", "shift"], "attr": fused},
    ]  # fmt: skip
    weights = [
        {"name": "filter", "shape": [3, 3, 2, 1], "dtype": "float32", "quantization": {"dtype": "float16"}},
        {"name": "sizes", "shape": [4], "dtype": "int32"},
        {"name": "bias", "shape": [2], "dtype": "float32", "quantization": {"dtype": "uint8", "scale": 0.5, "min": -1}},
    ]
    return {
        "format": "graph-model",
        "modelTopology": {"node": nodes, "versions": {"producer": 175}},
        "weightsManifest": [{"paths": ["a.bin", "b.bin"], "weights": weights}],
        "signature": {"inputs": {"x": {"name": "x:0"}}, "outputs": {"out": {"name": "y", "dtype": "DT_FLOAT"}}},
    }

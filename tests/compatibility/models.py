"""Small models with files beside their graphs, as the contents of each file by its path."""

import hashlib
import json
import struct

from shapelint.formats.foreign import LFS_POINTER
from tests.checks.models import index_block, meta_graph, saved_model, table
from tests.graphs import Graph

INDEX, DATA = "variables/variables.index", "variables/variables.data-00000-of-00001"


def dense(tags=("serve",), batch=None, classes=3, **signature):
    """A MetaGraph that multiplies by a variable, which its saver restores."""
    g = Graph()
    kernel = g.op("VariableV2", dtype="float32", shape=[4, classes], name="kernel")
    stored = g.op("RestoreV2", g.const("model"), g.const(["kernel"]), g.const([""]), dtypes=["float32"])
    g.op("Assign", kernel, stored[0], name="restore")
    g.op("MatMul", g.placeholder("x", [batch, 4]), kernel, name="y")
    meta = meta_graph(g, tags, serving_default=({"x": "x:0"}, {"y": "y:0"}))
    meta.signature_def["serving_default"].MergeFrom(type(meta.signature_def["serving_default"])(**signature))
    meta.saver_def.restore_op_name = "restore"
    return meta


def graph_file(folder, *metas):
    return {f"{folder}/saved_model.pb": saved_model(*metas).SerializeToString()}


def export(folder, *metas, stored=(4, 3)):
    index = table(index_block({"kernel": ("float32", stored)}))
    return graph_file(folder, *(metas or [dense()])) | {f"{folder}/{INDEX}": index, f"{folder}/{DATA}": bytes(8)}


def with_vocabulary(folder, words=b"a\nb\nc\n", default=0):
    """It has three embeddings, and looks up the line of a word in its asset."""
    g = Graph()
    lookup = g.op("HashTableV2", key_dtype="string", value_dtype="int64", shared_name="words")
    path = g.const("words.txt", name="path")
    g.op("InitializeTableFromTextFileV2", lookup, path, key_index=-2, value_index=-1, name="init")
    ids = g.op("LookupTableFindV2", lookup, g.placeholder("x", [None], "string"), g.const(default, "int64"))
    g.op("GatherV2", g.const(0.5, shape=[3, 2]), ids, g.const(0), name="y")
    meta = meta_graph(g, serving_default=({"x": "x:0"}, {"y": "y:0"}))
    meta.collection_def["saved_model_main_op"].node_list.value.append("init")
    meta.asset_file_def.add(filename="words.txt").tensor_info.name = "path:0"
    return graph_file(folder, meta) | {f"{folder}/assets/words.txt": words}


def tfjs_files(folder, width=4):
    """The shape of its output is in its shard, and nowhere else."""
    shape = {"dim": [{"size": -1}, {"size": 8}]}
    value = {"tensor": {"dtype": "DT_INT32", "tensorShape": {"dim": [{"size": 2}]}}}
    nodes = [
        {"name": "x", "op": "Placeholder", "attr": {"dtype": {"type": 1}, "shape": {"shape": shape}}},
        {"name": "sizes", "op": "Const", "attr": {"dtype": {"type": 3}, "value": value}},
        {"name": "y", "op": "Reshape", "input": ["x", "sizes"], "attr": {"T": {"type": 1}}},
    ]
    manifest = [{"paths": ["weights.bin"], "weights": [{"name": "sizes", "shape": [2], "dtype": "int32"}]}]
    model = {"format": "graph-model", "modelTopology": {"node": nodes}, "weightsManifest": manifest}
    return {f"{folder}/model.json": json.dumps(model), f"{folder}/weights.bin": struct.pack("<2i", -1, width)}


def pointer_to(content):
    return (
        LFS_POINTER
        + f".example/spec/v1\noid sha256:{hashlib.sha256(content).hexdigest()}\nsize {len(content)}\n".encode()
    )

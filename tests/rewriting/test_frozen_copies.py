"""Where a frozen SavedModel keeps its values. ``tensorflow_tests`` has TensorFlow load such models."""

import struct

import pytest

from shapelint import ShapeRefiner, analyze
from shapelint.formats.checkpoint import checksum
from shapelint.formats.checkpoint_values import OBJECT_GRAPH_KEY, CheckpointValues
from shapelint.formats.slices import slice_key
from shapelint.proto import message_class
from shapelint.simplify import simplify
from tests.checks.models import block, meta_graph, save, shape_proto, table, write_values
from tests.graphs import Graph
from tests.rewriting.folders import content

SIZE = 200
VALUES = {key: struct.pack(f"<{SIZE}f", *range(at, at + SIZE)) for at, key in enumerate(("kernel", "count", "spare"))}


def restore(meta_of, g, variables):
    """Add a saver for ``{handle: (key, slice)}``."""
    keys, specs = (g.const(list(each)) for each in zip(*variables.values()))
    values = g.op("RestoreV2", g.placeholder("path", [], "string"), keys, specs, dtypes=["float32"] * len(variables))
    g.op("NoOp", name="restore", after=[g.op("AssignVariableOp", *pair) for pair in zip(variables, values)])
    meta = meta_of(g)
    meta.saver_def.filename_tensor_name, meta.saver_def.restore_op_name = "path:0", "restore"
    return meta


def export(folder, **more_of_the_root):
    """Two exported functions read ``kernel``, and one writes ``count``. Nothing uses ``spare``."""
    g = Graph()
    for name in ("predict", "train"):
        f = g.function(name, "resource", "resource")
        kernel = f.op("ReadVariableOp", f.args[0], dtype="float32")
        if name == "train":
            f.op("AssignAddVariableOp", f.args[1], kernel)
        f.returns(kernel)
    handles = {g.op("VarHandleOp", dtype="float32", shape=[SIZE], name=key): (key, "") for key in VALUES}
    meta = restore(meta_graph, g, handles)

    def children(**edges):
        return {"children": [{"local_name": name.strip("_"), "node_id": index} for name, index in edges.items()]}

    edges = [children(kernel=3, count=4, spare=5, variables=1, pair=2), children(_0=3, _1=4), children(_0=3, _1=4)]
    lists = [each | {"user_object": {"identifier": "trackable_list_wrapper"}} for each in edges[1:]]
    variables = [{"variable": {"dtype": 1, "shape": shape_proto([SIZE])}}] * len(VALUES)
    functions = {name: {"bound_inputs": [3, 4]} for name in ("predict", "train")}
    objects = [edges[0] | more_of_the_root, *lists, *variables]
    meta.object_graph_def.CopyFrom(type(meta.object_graph_def)(nodes=objects, concrete_functions=functions))

    attributes = [{"attributes": [{"name": "VARIABLE_VALUE", "checkpoint_key": key}]} for key in VALUES]
    saved = message_class("TrackableObjectGraph")(nodes=[*edges, *attributes]).SerializeToString()
    tensors = {key: ("float32", [SIZE], value) for key, value in VALUES.items()}
    (folder / "variables").mkdir(parents=True)
    write_values(folder / "variables/variables", tensors | {OBJECT_GRAPH_KEY: ("string", [], [saved])})
    return save(folder, meta)


def freeze(source, target):
    refiner = ShapeRefiner(source)
    keys = refiner.freeze()
    refiner.save(target)
    return keys


def checkpoint(folder):
    return CheckpointValues(folder / "variables/variables")


def objects_in(folder):
    saved = message_class("SavedModel").FromString((folder / "saved_model.pb").read_bytes())
    return saved.meta_graphs[0].object_graph_def


def edges_of(objects):
    return [{child.local_name: child.node_id for child in each.children} for each in objects.nodes[:3]]


def test_a_weight_that_several_functions_read_is_stored_once(tmp_path):
    refiner = ShapeRefiner(export(tmp_path / "old"))
    assert simplify(refiner, freeze=True).rewrites["variables frozen"] == 1
    assert refiner.serialize().count(VALUES["kernel"]) == 1
    for name in ("predict", "train"):
        body = refiner.function(name)
        assert str(body[body.returns["result0"]]) == f"float32[{SIZE}]"


def test_a_copy_keeps_only_the_values_that_its_graph_lacks(tmp_path):
    source, new = export(tmp_path / "old"), tmp_path / "new"
    before = content(source)
    assert freeze(source, new) == ["kernel"]
    values = checkpoint(new)
    assert {key: values.read(key) for key in values.tensors.keys() - {OBJECT_GRAPH_KEY}} == {
        key: VALUES[key] for key in ("count", "spare")
    }
    expected = [{"count": 4, "spare": 5, "variables": 1, "pair": 2}, {"0": 4}, {"1": 4}]
    assert edges_of(objects_in(new)) == edges_of(values.object_graph()) == expected
    assert (analyze(new).diagnostics, content(source)) == (analyze(source).diagnostics, before)


def test_an_earlier_copy_gets_the_checkpoint_that_goes_with_its_graph(tmp_path):
    source, new = export(tmp_path / "old"), tmp_path / "new"
    freeze(source, new)
    ShapeRefiner(source).save(new)
    assert content(new) == content(source)
    freeze(source, new)
    assert "kernel" not in checkpoint(new).tensors


def with_keras_metadata(source):
    (export(source) / "keras_metadata.pb").write_bytes(b"")
    return source.with_name("new")


def with_a_slot(source):
    export(source, slot_variables=[{"original_variable_node_id": 3, "slot_variable_node_id": 5}])
    return source.with_name("new")


def with_a_second_meta_graph(source):
    meta = message_class("SavedModel").FromString((export(source) / "saved_model.pb").read_bytes()).meta_graphs[0]
    other = type(meta).FromString(meta.SerializeToString())
    other.meta_info_def.tags[:] = ["train"]
    return save(source, meta, other).with_name("new")


@pytest.mark.parametrize("prepare", [export, with_keras_metadata, with_a_slot, with_a_second_meta_graph])
def test_a_variable_stays_in_the_source_and_for_a_loader_that_needs_it(prepare, tmp_path):
    target = prepare(tmp_path / "old")
    assert freeze(tmp_path / "old", target) == ["kernel"]
    assert checkpoint(target).read("kernel") == VALUES["kernel"]
    assert edges_of(objects_in(target))[1] == edges_of(checkpoint(target).object_graph())[1] == {"0": 3, "1": 4}


def test_the_key_of_a_slice_is_as_tensorflow_writes_it():
    piece = message_class("TensorSliceProto")(extent=[{"start": 64, "length": 17}, {}])
    assert slice_key(b"w", piece) == b"\0w\0\x01\x01\x02\xc0\x40\x91\x80\x7f"


def partitioned(folder, *specs, written=()):
    """``w`` is ``[[0, 1, 2], [3, 4, 5]]``, and is stored as its first column and the rest."""
    entry, pairs, data, pieces = message_class("BundleEntryProto"), [], b"", []
    for start, length, elements in ((0, 1, [0, 3]), (1, 2, [1, 2, 4, 5])):
        packed = struct.pack(f"<{len(elements)}f", *elements)
        pieces.append(message_class("TensorSliceProto")(extent=[{}, {"start": start, "length": length}]))
        crc = int.from_bytes(checksum(packed), "little")
        pairs.append((slice_key(b"w", pieces[-1]), entry(dtype=1, offset=len(data), size=len(packed), crc32c=crc)))
        data += packed
    header, whole = message_class("BundleHeaderProto")(num_shards=1), entry(dtype=1, shape=shape_proto([2, 3]))
    whole.slices.extend(pieces)
    index = block([(key, each.SerializeToString()) for key, each in [(b"", header), *pairs, (b"w", whole)]])
    (folder / "variables").mkdir(parents=True)
    (folder / "variables/variables.index").write_bytes(table(index))
    (folder / "variables/variables.data-00000-of-00001").write_bytes(data)

    g, handles = Graph(), {}
    for at, (spec, shape) in enumerate(specs):
        handle = g.op("VarHandleOp", dtype="float32", shape=shape, name=f"part_{at}")
        value = g.op("ReadVariableOp", handle, dtype="float32", name=f"read_{at}")
        if at in written:
            g.op("AssignAddVariableOp", handle, value)
        handles[handle] = "w", spec
    return save(folder, restore(meta_graph, g, handles))


def elements_of(refiner, name):
    packed = refiner.node(name).attr["value"].tensor.tensor_content
    return [element for (element,) in struct.iter_unpack("<f", packed)]


@pytest.mark.parametrize(
    ("specs", "expected"),
    [
        ([("2 3 -:0,1", [2, 1]), ("2 3 -:1,2", [2, 2])], [[0, 3], [1, 2, 4, 5]]),
        ([("2 3 0,1:-", [1, 3]), ("2 3 1,1:0,3", [1, 3])], [[0, 1, 2], [3, 4, 5]]),
        ([("", [2, 3])], [[0, 1, 2, 3, 4, 5]]),
    ],
    ids=["as saved", "split otherwise", "whole"],
)
def test_partitioned_variables_are_frozen(specs, expected, tmp_path):
    freeze(partitioned(tmp_path / "old", *specs), tmp_path / "new")
    result = ShapeRefiner(tmp_path / "new")
    assert [elements_of(result, f"part_{at}") for at in range(len(specs))] == expected
    assert not checkpoint(tmp_path / "new").tensors


def test_a_partition_that_is_written_keeps_its_tensor_in_the_checkpoint(tmp_path):
    source = partitioned(tmp_path / "old", ("2 3 0,1:-", [1, 3]), ("2 3 1,1:-", [1, 3]), written=[1])
    assert freeze(source, tmp_path / "new") == ["w[0:1, 0:3]"]
    assert checkpoint(tmp_path / "new").read("w") == struct.pack("<6f", *range(6))
    assert ShapeRefiner(tmp_path / "new").op("part_1") == "VarHandleOp"

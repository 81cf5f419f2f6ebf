import pytest

from shapelint import UsageError, analyze
from shapelint.formats import snappy
from shapelint.formats.checkpoint import checksum, read_index
from tests.checks.models import index_block, meta_graph, save, table, write_checkpoint
from tests.graphs import Graph, findings

KERNEL = {"kernel": ("float32", [4, 3])}
OBJECT_PATH = "layer/kernel/.ATTRIBUTES/VARIABLE_VALUE"


def restored(body, keys, spec=""):
    names, specs = body.const(keys), body.const([spec] * len(keys))
    return body.op("RestoreV2", body.const("model"), names, specs, dtypes=["float32"] * len(keys), name="read")


def with_saver(g):
    meta = meta_graph(g)
    meta.saver_def.restore_op_name = "restore"
    return meta


def v1_model(dims=(4, 3), spec="", **attrs):
    g = Graph()
    variable = g.op("VariableV2", dtype="float32", shape=dims, name="kernel")
    g.op("Assign", variable, restored(g, ["kernel"], spec)[0], name="restore", **attrs)
    return with_saver(g)


def v2_model():
    g = Graph()
    f = g.function("restore_all", "resource")
    f.op("AssignVariableOp", f.args[0], f.op("Identity", restored(f, [OBJECT_PATH])[0]))
    handle = g.op("VarHandleOp", dtype="float32", shape=[4, 3], name="kernel")
    g.op("StatefulPartitionedCall", [handle], f=f, Tout=[], name="restore")
    return with_saver(g)


def check(folder, meta, tensors):
    write_checkpoint(folder / "variables" / "variables", tensors)
    return findings(analyze(save(folder, meta)))


@pytest.mark.parametrize(("model", "key"), [(v1_model, "kernel"), (v2_model, OBJECT_PATH)])
def test_variables_against_their_checkpoint(tmp_path, model, key):
    assert check(tmp_path, model(), {key: ("float32", [4, 3]), "unused": ("int64", [])}) == []
    for tensors in ({key: ("float32", [4, 5])}, {key: ("float16", [4, 3])}, {"other": ("float32", [4, 3])}):
        assert check(tmp_path, model(), tensors) == [("error", "checkpoint-mismatch", "kernel")]


def test_a_partitioned_variable_is_compared_as_a_whole(tmp_path):
    assert check(tmp_path, v1_model([2, 3], "4 3 0,2:-"), KERNEL) == []
    assert check(tmp_path, v1_model([2, 3], "6 3 0,2:-"), KERNEL) == [("error", "checkpoint-mismatch", "kernel")]


def test_a_variable_may_ask_to_take_the_stored_shape(tmp_path):
    assert check(tmp_path, v1_model([1], validate_shape=False), KERNEL) == []


def test_more_variables_than_inference_tracks_are_missed_in_one_error(tmp_path):
    g = Graph()
    g.op("NoOp", after=restored(g, [f"v{index}" for index in range(1100)])[:1], name="restore")
    assert check(tmp_path, with_saver(g), KERNEL) == [("error", "checkpoint-mismatch", "read")]


def test_a_checkpoint_without_an_index_is_said_to_be_unchecked(tmp_path):
    save(tmp_path, v1_model())
    (tmp_path / "variables").mkdir()
    (tmp_path / "variables" / "variables-00000-of-00001").write_bytes(b"values")
    report = analyze(tmp_path)
    assert findings(report) == []
    assert report.unchecked == ("the checkpoint (it is in the format of 2016, which has no index)",)


def test_variables_that_were_left_out_are_one_warning(tmp_path):
    assert findings(analyze(save(tmp_path, v1_model()))) == [("warning", "missing-file", None)]


@pytest.mark.parametrize(
    ("file", "content", "expected"),
    [
        ("index", b"garbage", ("error", "damaged-file")),
        ("index", table(index_block(KERNEL)).replace(b"kernel", b"kernal"), ("error", "damaged-file")),
        ("index", table(b"snappy", compression=1), ("error", "damaged-file")),
        ("index", b"version https://git-lfs", ("warning", "missing-file")),
        ("data-00000-of-00001", b"short", ("error", "damaged-file")),
        ("data-00000-of-00001", b"version https://git-lfs", ("warning", "missing-file")),
    ],
)
def test_damaged_files(tmp_path, file, content, expected):
    check(tmp_path, v1_model(), KERNEL)
    (tmp_path / "variables" / f"variables.{file}").write_bytes(content)
    assert findings(analyze(tmp_path)) == [(*expected, None)]


def test_a_compressed_index():
    content = index_block(KERNEL)
    literal = bytes([len(content), 60 << 2, len(content) - 1]) + content
    assert read_index(table(literal, compression=1)) == read_index(table(content))


@pytest.mark.parametrize("copy", [b"\x05\x02", b"\x12\x02\0", b"\x13\x02\0\0\0"])
def test_each_kind_of_snappy_copy_may_overlap_what_it_writes(copy):
    assert snappy.decompress(b"\x08\x08xab" + copy) == b"xabababa"


def test_the_checksum_is_a_masked_crc32c():
    rotated = (int.from_bytes(checksum(b"123456789"), "little") - 0xA282EAD8) % 2**32
    assert (rotated << 15 | rotated >> 17) % 2**32 == 0xE3069283


def test_the_index_beside_a_meta_graph(tmp_path):
    path = tmp_path / "model.ckpt-5.meta"
    path.write_bytes(v1_model([9]).SerializeToString())
    assert findings(analyze(path)) == []
    write_checkpoint(tmp_path / "model.ckpt-5", KERNEL)
    assert not analyze(path).ok


@pytest.mark.parametrize("given", ["model.ckpt-5", "model.ckpt-5.index", "."])
def test_a_checkpoint_that_is_given(tmp_path, given):
    write_checkpoint(tmp_path / "model.ckpt-4", {"kernel": ("float32", [9])})
    write_checkpoint(tmp_path / "model.ckpt-5", KERNEL)
    (tmp_path / "checkpoint").write_text('model_checkpoint_path: "/elsewhere/model.ckpt-5"\n')
    g = Graph()
    g.op("VarHandleOp", dtype="float32", shape=[9], name="kernel")
    assert findings(g.analyze(checkpoint=tmp_path / given)) == [("error", "checkpoint-mismatch", "kernel")]


def test_a_checkpoint_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(UsageError, match="no checkpoint"):
        analyze(v1_model(), checkpoint=tmp_path / "nothing")


def test_assets_are_looked_for_only_inside_the_model(tmp_path):
    g = Graph()
    g.const(1)
    meta, folder = meta_graph(g), tmp_path / "model"
    (folder / "assets").mkdir(parents=True)
    (folder / "assets" / "here.txt").touch()
    (tmp_path / "outside.txt").touch()
    for name in ("here.txt", "gone.txt", "../../outside.txt"):
        meta.asset_file_def.add(filename=name)
    outside, gone = (each.message for each in analyze(save(folder, meta)).diagnostics)
    assert outside.endswith("not looked for: '../../outside.txt'")
    assert gone == "1 asset cannot be found: 'assets/gone.txt'"

"""What is meant to be a model is checked or reported, however it is come upon. Other files stay skipped."""

import gzip
import json
import os
from pathlib import Path

import pytest

from tests.cli.trees import BAD, GOOD, LABEL_MAP, lay, saved_model
from tests.formats.samples import encoded

POINTER = "version https://git-lfs.github.com/spec/v1\n"
OLDER = {"m/s/9/saved_model.pbtxt": saved_model(GOOD)}

needs_links = pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")


def statuses(output):
    return {Path(file["path"]).as_posix(): file["status"] for file in json.loads(output)["files"]}


@pytest.mark.parametrize(
    ("name", "content", "neighbours", "reason"),
    [
        ("m/s/saved_model.pb", b"", {}, "empty"),
        ("m/s/saved_model.pbtxt", b"\n", {}, "empty"),
        ("m/s/saved_model.pb", encoded("SavedModel")[:2], {}, "some other protobuf message"),
        ("m/s/saved_model.pb", "<html>Not found</html>", {}, "text of some other kind"),
        ("m/s/saved_model.pb", POINTER, {}, "git lfs pull"),
        ("m/s/saved_model.cpb", b"\x83\xaf\x70\xd1", {}, "split into chunks"),
        ("m/s/variables/variables.index", b"", {}, "has lost its saved_model.pb"),
        ("m/s/variables/variables.data-00000-of-00001", b"", {}, "has lost its saved_model.pb"),
        ("m/s/10/assets/words.txt", "a", OLDER, "TF Serving takes it"),
        ("m/s/10/variables/variables.index", b"", OLDER, "TF Serving takes it"),
        ("m/frozen_inception.pb", b"", {}, "empty"),
        ("m/graph.pb", bytes(4096), {}, "binary data"),
        ("m/model.pb.gz", gzip.compress(b""), {}, "empty"),
        ("m/net.graphdef", b"\n", {}, "empty"),
        ("m/net.pb", POINTER, {}, "git lfs pull"),
        ("m/ckpt-7.meta", b"", {"m/ckpt-7.data-00000-of-00001": b""}, "empty"),
        ("m/w/model.json", '{"format": "graph-mo', {"m/w/group1-shard1of1.bin": b""}, "JSON"),
    ],
    ids=range(17),
)
def test_a_model_that_cannot_be_read_is_reported(command, name, content, neighbours, reason):
    lay({"m/good.pbtxt": GOOD, name: content, **neighbours})
    for line in ("m", "m --skip-unrecognized", f"m/good.pbtxt {name} --skip-unrecognized"):
        status, out, err = command(f"check {line}")
        assert (status, out) == (2, "no problems in 1 graph; 1 file could not be checked\n")
        assert reason in err


@pytest.mark.parametrize(
    "files",
    [
        {"m/saved_model_config.pb": b""},
        {"m/model.pbtxt": LABEL_MAP},
        {"m/model.pb": b"\x08\x07\x12\x07pytorch:\x02\n\0"},
        {"m/pytorch_model.bin": POINTER},
        {"m/vectors.meta": "{}", "m/vectors.index": b"IxF2"},
        {"m/model.json": '{"format": "layers-model"}', "m/group1-shard1of1.bin": b""},
        {"m/variables/colours.scss": "$red: #f00;"},
        {"m/2023/model.json": '{"accuracy": 0.9}', "m/2024/notes.txt": "none"},
    ],
    ids=range(8),
)
def test_other_files_stay_skipped(command, files):
    lay({"m/good.pbtxt": GOOD, **files})
    assert command("check m") == (0, "no problems in 1 graph\n", "")
    assert command(f"check {next(iter(files))} --skip-unrecognized") == (0, "1 file skipped\n", "")


@pytest.mark.parametrize("line", ["check m", "check m/s", "check m/s/10 --skip-unrecognized", "infer m/s"])
def test_an_empty_newest_version_is_the_one_that_is_served(command, line):
    lay(OLDER)
    Path("m/s/10").mkdir()
    status, out, err = command(line)
    assert (status, out) == (2, "")
    assert err.startswith(f"error: {Path('m/s/10/saved_model.pb')}: the newest version has no such file")


def test_an_empty_older_version_and_a_numbered_file_do_not_matter(command):
    lay(OLDER | {"m/s/8/notes.txt": "", "m/s/10": ""})
    assert command("check m") == (0, "no problems in 1 graph\n", "")


def test_a_folder_that_is_named_like_the_graph_is_searched(command):
    lay({"m/saved_model.pb/saved_model.pbtxt": saved_model(BAD)})
    assert statuses(command("check m --format json")[1]) == {"m/saved_model.pb/saved_model.pbtxt": "errors"}


@needs_links
@pytest.mark.parametrize("name", ["m/net.pb", "m/t/saved_model.pb", "m/s/10"])
def test_a_broken_link_is_reported(command, name):
    lay(OLDER | {"m/t/notes.txt": ""})
    Path(name).symlink_to("gone")
    for path in ("m", name):
        status, _, err = command(f"check {path} --skip-unrecognized")
        assert status == 2
        assert "is a link to gone, which does not exist" in err


@needs_links
def test_a_link_to_a_model_is_checked_once(command):
    lay(OLDER | {"store/a/saved_model.pbtxt": saved_model(BAD), "store/b/1/saved_model.pbtxt": saved_model(GOOD)})
    for link, target in {"m/s/10": "store/a", "m/s/latest": "m/s/10", "m/served": "store/b", "m/all": "."}.items():
        Path(link).symlink_to(Path(target).absolute())
    found = statuses(command("check m --format json")[1])
    assert found == {"m/s/10/saved_model.pbtxt": "errors", "m/served/1/saved_model.pbtxt": "ok"}


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="no permission can be taken from this user")
@pytest.mark.parametrize(("name", "mode"), [("m/s/9", 0), ("m/s/9", 0o444), ("m/s/9/saved_model.pbtxt", 0)])
def test_a_model_that_may_not_be_read_is_reported(command, name, mode):
    lay(OLDER | {"m/good.pbtxt": GOOD})
    Path(name).chmod(mode)
    status, _, err = command("check m --skip-unrecognized")
    Path(name).chmod(0o700)
    assert (status, "permission denied" in err) == (2, True)


def test_nothing_is_claimed_when_all_is_excluded(command):
    lay({"m/saved_model.pb": POINTER, "shapelint.toml": 'exclude = ["m"]'})
    assert command("check m --force-exclude") == (0, "no graph was checked\n", "")

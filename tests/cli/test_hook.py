"""Runs the hook under the real pre-commit, with the shapelint that is installed here, so that nothing is fetched."""

import gzip
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pre_commit.clientlib import load_manifest

from tests.cli.trees import BAD, GOOD, LABEL_MAP, lay, saved_model
from tests.formats.samples import tfjs_model

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="pre-commit needs git")

HOOK = load_manifest(Path(__file__).parents[2] / ".pre-commit-hooks.yaml")[0]


@pytest.fixture
def hook(tmp_path, monkeypatch):
    """Stages the files in a new repository, and runs the hook on those."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / ".cache"))
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
        monkeypatch.delenv(name, raising=False)
    local = {key: HOOK[key] for key in ("id", "name", "args", "files", "types", "types_or", "require_serial")}
    local |= {"language": "system", "entry": f"{shlex.quote(sys.executable)} -m {HOOK['entry']}"}
    config = {".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": [local]}]})}

    def run(files, links=()):
        lay(files | config)
        for name in links:
            Path(name).symlink_to("gone")
        subprocess.run(["git", "init", "--quiet"], check=True, capture_output=True)
        subprocess.run(["git", "add", "--force", *files, *links, *config], check=True, capture_output=True)
        line = [sys.executable, "-m", "pre_commit", "run", "shapelint", "--verbose"]
        process = subprocess.run(line, capture_output=True, text=True)
        return process.returncode, process.stdout

    return run


def test_a_broken_graph_stops_the_commit(hook):
    status, out = hook({"bad.pbtxt": BAD, "good.pbtxt": GOOD})
    assert status == 1
    assert "1 error in 2 graphs" in out


def test_other_files_and_excluded_graphs_pass(hook):
    others = {"labels.pbtxt": LABEL_MAP, "empty.pb": "", "Scene.meta": "fileFormatVersion: 2\nguid: 0f\n"}
    status, out = hook(others | {"old/bad.pbtxt": BAD, "shapelint.toml": 'exclude = ["old"]'})
    assert status == 0
    assert "3 files skipped" in out


def test_a_well_compressed_asset_is_no_graph(hook):
    status, out = hook({"assets/mask.npy.gz": gzip.compress(b"\x93NUMPY" + bytes(1 << 25))})
    assert status == 0
    assert "1 file skipped" in out


def test_a_model_is_checked_once_when_only_its_other_files_change(hook):
    lay({"s/saved_model.pbtxt": saved_model(BAD), "w/model.json": json.dumps(tfjs_model())})
    parts = [f"s/assets/{index}.txt" for index in range(20)] + [f"w/group1-shard{index}of9.bin" for index in range(9)]
    status, out = hook(dict.fromkeys([*parts, "s/variables/variables.data-00000-of-00001"], b""))
    assert status == 1
    assert out.count("error[shape-mismatch]") == out.count(" in 2 graphs") == 1


def test_a_model_without_its_graph_stops_the_commit(hook):
    pointer = "version https://git-lfs.github.com/spec/v1\n"
    files = {"a/saved_model.pb": "", "b/saved_model.cpb": "", "c/variables/variables.index": "", "d.pb": pointer}
    status, out = hook(files)
    assert status == 1
    assert "4 files could not be checked" in out


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_broken_link_stops_the_commit_if_it_is_named_like_a_graph(hook):
    status, out = hook({}, links=["net.pb", "firmware.bin"])
    assert status == 1
    assert "1 file could not be checked; 1 file skipped" in out

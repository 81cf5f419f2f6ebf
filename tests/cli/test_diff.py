import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pre_commit.clientlib import load_manifest

from shapelint.formats.foreign import LFS_POINTER
from shapelint.proto import message_class
from tests.cli.trees import LABEL_MAP, lay
from tests.compatibility.models import tfjs_files
from tests.graphs import Graph

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def model(positions=16, traced_as="__inference_serve_12", output="y"):
    """A SavedModel that adds a row of a table to each row of its input."""
    g = Graph()
    f = g.function(traced_as, "float32")
    f.op("Assert", f.op("IsFinite", f.op("L2Loss", f.args[0])), [f.args[0]], name="check")
    rows = f.op("Slice", f.const(0.0, shape=[positions, 4]), f.const([0, 0]), f.op("Shape", f.args[0]))
    f.returns(f.op("AddV2", f.args[0], rows))
    g.op("StatefulPartitionedCall", [g.placeholder("x", [None, 4])], f=f, Tout=["float32"], name="call")
    meta = message_class("MetaGraphDef")(graph_def=g.proto)
    meta.meta_info_def.tags.append("serve")
    signature = meta.signature_def["serving_default"]
    signature.inputs["x"].name, signature.outputs[output].name = "x:0", "call:0"
    return message_class("SavedModel")(saved_model_schema_version=1, meta_graphs=[meta]).SerializeToString()


@pytest.fixture
def versions(command):
    lay({"old/saved_model.pb": model(), "short/saved_model.pb": model(8), "long/saved_model.pb": model(32)})


@pytest.mark.usefixtures("versions")
class TestTwoPaths:
    def test_a_breaking_change(self, command):
        status, out, _ = command("diff old short")
        assert status == 1
        assert out.splitlines()[:3] == [
            "breaking: a request must now meet batch <= 8, where batch <= 16 was enough",
            " --> short: signature 'serving_default'",
            "  = example: x=[9, 4]",
        ]

    def test_a_compatible_change_is_listed_and_passes(self, command):
        status, out, _ = command("diff old long")
        assert (status, out.splitlines()[-1]) == (0, "2 compatible changes in 1 model")

    def test_json(self, command):
        change = json.loads(command("diff old short --format json")[1])["changes"][0]
        assert (change["path"], change["breaking"], change["example"]) == ("short", True, {"x": [9, 4]})

    def test_a_name_cannot_start_a_workflow_command(self, command):
        lay({"odd/saved_model.pb": model(output="y\n::error::x")})
        lines = command("diff odd old --format github")[1].splitlines()
        assert [line.partition(" ")[0] for line in lines] == ["::error", "::notice"]

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
    def test_a_kept_contract_stands_for_its_model(self, command, encoding):
        Path("kept.json").write_text(command("infer old --format contract")[1], encoding)
        assert command("diff kept.json short") == command("diff old short")
        assert command("diff old kept.json")[:2] == (0, "no changes in 1 model\n")

    def test_exporting_again_gives_the_same_contract(self, command):
        lay({"again/saved_model.pb": model(traced_as="__inference_serve_977")})
        kept = command("infer again --format contract")
        assert '"node": "check"' in kept[1]
        assert kept == command("infer old --format contract")

    @pytest.mark.parametrize("line", ["old", "old absent", "old cut.json", "old long short", "old long --signature no"])
    def test_what_cannot_be_compared(self, command, line):
        lay({"cut.json": '{"schema": 1, "contracts": {'})
        status, out, err = command(f"diff {line}")
        assert (status, out) == (2, "")
        assert err.startswith("error: ") and "internal" not in err


def git(*arguments, check=True):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], check=check, capture_output=True, text=True)


def commit(files):
    lay(files)
    git("add", "--all")
    git("commit", "--quiet", "--no-verify", "--message", "Export")


@pytest.fixture
def repository(command, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("cache")))
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
        monkeypatch.delenv(name, raising=False)
    git("init", "--quiet")


@needs_git
@pytest.mark.usefixtures("repository")
class TestAgainst:
    @pytest.mark.parametrize("path", ["", ".", "models", "models/a", "models/a/saved_model.pb", "models/a/assets/x"])
    def test_any_path_to_a_model_finds_it(self, command, path):
        commit({"models/a/saved_model.pb": model(), "labels.pbtxt": LABEL_MAP})
        lay({"models/a/saved_model.pb": model(8)})
        status, out, _ = command(f"diff --against HEAD {path}")
        assert (status, out.splitlines()[-1]) == (1, "1 breaking change, 1 compatible change in 1 model")

    def test_nothing_is_touched_from_a_subfolder_in_a_hook_s_environment(self, command, monkeypatch, tmp_path):
        commit({"models/a/saved_model.pb": model()})
        lay({"models/a/saved_model.pb": model(8)})
        before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
        monkeypatch.setenv("GIT_DIR", str(tmp_path / ".git"))
        monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / ".git" / "index"))
        monkeypatch.chdir("models")
        assert command("diff --against HEAD --deleted a")[0] == 1
        assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before

    def test_a_new_model_passes_and_a_deleted_one_does_not(self, command):
        lay({"a/saved_model.pb": model()})
        assert command("diff --against HEAD a")[0] == 0
        commit({})
        shutil.move("a", "b")
        assert "compatible: the model is new" in command("diff --against HEAD b")[1]
        for path in ("a", "a/saved_model.pb", "."):
            status, out, _ = command(f"diff --against HEAD {path}")
            assert (status, out.splitlines()[0]) == (1, "breaking: the model is gone")

    def test_a_model_whose_graph_is_empty_is_not_passed_over(self, command):
        commit({"a/saved_model.pb": b""})
        assert command("diff --against HEAD")[0] == 2

    def test_a_new_numbered_version_is_held_against_the_last(self, command):
        commit({"served/1/saved_model.pb": model(4), "served/2/saved_model.pb": model()})
        shutil.rmtree("served/1")
        assert command("diff --against HEAD served/1/saved_model.pb")[0] == 0
        lay({"served/3/saved_model.pb": model(8)})
        assert command("diff --against HEAD served/3/saved_model.pb")[0] == 1

    def test_a_kept_contract_and_a_tfjs_model(self, command):
        lay({"a/saved_model.pb": model(), "b/saved_model.pb": model(8), ".gitignore": "a\nb\n"})
        commit({"a.contract.json": command("infer a --format contract")[1], **tfjs_files("w")})
        lay({"a.contract.json": command("infer b --format contract")[1]})
        assert command("diff --against HEAD w")[:2] == (0, "no changes in 1 model\n")
        assert command("diff --against HEAD a.contract.json")[0] == 1

    @pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
    def test_a_link_is_followed_as_the_revision_had_it(self, command):
        os.symlink("a", "latest")
        commit({"a/saved_model.pb": model(), "b/saved_model.pb": model(8)})
        os.remove("latest")
        os.symlink("b", "latest")
        assert command("diff --against HEAD latest")[0] == 1

    def test_an_lfs_pointer_is_named(self, command):
        commit({"a/saved_model.pb": LFS_POINTER + b"v1\noid sha256:00\nsize 1\n"})
        lay({"a/saved_model.pb": model()})
        status, _, err = command("diff --against HEAD --skip-unrecognized a")
        assert status == 2
        assert err.startswith(f"error: HEAD:{Path('a/saved_model.pb')}: git has only a Git LFS pointer")

    def test_a_model_that_was_emptied_is_not_passed_over(self, command):
        commit({"a.pb": model()})
        lay({"a.pb": ""})
        assert command("diff --against HEAD --skip-unrecognized a.pb")[0] == 2

    @pytest.mark.parametrize(
        ("line", "complaint"), [("nowhere a", "has no revision 'nowhere'"), ("HEAD b", "there is no such model")]
    )
    def test_what_git_lacks(self, command, line, complaint):
        commit({"a/saved_model.pb": model()})
        status, _, err = command(f"diff --against {line}")
        assert status == 2
        assert complaint in err


@needs_git
@pytest.mark.usefixtures("repository")
class TestHook:
    """Commits under the real pre-commit, with the shapelint that is installed here, so that nothing is fetched."""

    @pytest.fixture(autouse=True)
    def installed(self, repository):
        manifest = load_manifest(Path(__file__).parents[2] / ".pre-commit-hooks.yaml")
        (hook,) = [each for each in manifest if each["id"] == "shapelint-diff"]
        local = {key: hook[key] for key in ("id", "name", "files", "always_run", "require_serial")}
        local |= {"language": "system", "entry": f"{shlex.quote(sys.executable)} -m {hook['entry']}"}
        config = json.dumps({"repos": [{"repo": "local", "hooks": [local]}]})
        commit({".pre-commit-config.yaml": config, "a/saved_model.pb": model(), "labels.pbtxt": LABEL_MAP})
        subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True, capture_output=True)

    def commit_all(self):
        """With ``--all``, git gives the hook an index of its own."""
        return git("commit", "--all", "--message", "Change", check=False)

    def test_a_breaking_export_is_stopped_and_a_compatible_one_is_not(self):
        lay({"a/saved_model.pb": model(8)})
        stopped = self.commit_all()
        assert (stopped.returncode, "example: x=[9, 4]" in stopped.stderr) == (1, True)
        lay({"a/saved_model.pb": model(32), "labels.pbtxt": LABEL_MAP * 2})
        assert self.commit_all().returncode == 0

    def test_a_deleted_model_is_stopped_and_another_file_is_not(self):
        os.remove("labels.pbtxt")
        assert self.commit_all().returncode == 0
        shutil.rmtree("a")
        stopped = self.commit_all()
        assert (stopped.returncode, "the model is gone" in stopped.stderr) == (1, True)

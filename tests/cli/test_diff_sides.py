"""That neither the settings nor the state of a repository hides a break from ``diff``, or makes one up."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest

from tests.cli.test_diff import commit, git, needs_git, repository  # noqa: F401
from tests.cli.trees import lay
from tests.compatibility.models import DATA, dense, export, pointer_to, tfjs_files, with_vocabulary

UNCHANGED = (0, "no changes in 1 model\n")


class TestSettings:
    @pytest.mark.parametrize(
        "setting", ['input = { x = ["batch", 4] }', "input = { x = [1, 4] }", "feed = { x = [1, 4] }"]
    )
    def test_a_configured_shape_does_not_hide_a_fixed_batch(self, command, setting):
        lay(export("old") | export("new", dense(batch=1)) | {"shapelint.toml": setting})
        status, out, _ = command("diff old new")
        assert (status, out.splitlines()[0]) == (
            1,
            "breaking: input 'x' was declared [?, 4], and is now declared [1, 4]",
        )
        assert command("diff new new")[:2] == command("diff old new --input x=1,4")[:2] == UNCHANGED

    @pytest.mark.parametrize("table", ["", '[[overrides]]\npaths = ["new"]\n'])
    def test_the_configured_fail_on(self, command, table):
        lay(export("old") | export("new", dense(), dense(["eval"])))
        assert command("diff old new")[0] == 0
        lay({"shapelint.toml": f'{table}fail-on = "warning"'})
        assert (command("diff old new")[0], command("diff old new --fail-on breaking")[0]) == (1, 0)

    def test_what_is_left_out_is_said_in_each_format(self, command):
        lay(export("old", dense(), dense(["eval"])) | {"shapelint.toml": 'tags = ["serve"]'})
        sentence = "the MetaGraph tagged 'eval', since the settings leave that out"
        assert command("diff old old")[:2] == (
            0,
            f"not compared: {sentence}\n --> old\n\n1 part not compared in 1 model\n",
        )
        assert command("diff old old --format github")[1].endswith(f"::{sentence}\n")
        plain = json.loads(command("diff old old --format json")[1])
        assert (plain["not_compared"][0]["path"], plain["files"][0]["status"]) == ("old", "incomplete")
        assert [command(f"diff old old --fail-on {level}")[0] for level in ("warning", "not-compared")] == [0, 1]


@needs_git
@pytest.mark.usefixtures("repository")
class TestRepository:
    @pytest.mark.parametrize("line", ["m", ".", "--deleted"])
    def test_files_beside_the_graph(self, command, line):
        commit(export("m") | {f"m/{DATA}": bytes(5000)})
        assert command("diff --against HEAD m")[:2] == UNCHANGED
        lay({f"m/{DATA}": b"cut"})
        git("add", "--all")
        assert command(f"diff --against HEAD {line}")[1].startswith("breaking: the model no longer loads")
        git("rm", "-rf", "m/variables")
        assert command(f"diff --against HEAD {line}")[1].startswith("breaking: the index of the variables is gone")

    @pytest.mark.parametrize(
        "files", [export("m", stored=(4, 5)), with_vocabulary("m", b"a\nb\nc\nd\n")], ids=["mismatch", "asset"]
    )
    def test_what_was_committed_already_is_no_change(self, command, files):
        commit(files)
        assert command("diff --against HEAD m")[:2] == UNCHANGED

    def test_variables_that_git_ignores_are_not_compared(self, command):
        commit(export("m") | {".gitignore": "variables"})
        status, out, _ = command("diff --against HEAD m")
        assert (status, out.splitlines()[-1]) == (0, "1 part not compared in 1 model")

    @pytest.mark.parametrize("line", ["m", ".", "--deleted"])
    @pytest.mark.parametrize(("removed", "gone"), [("m", "the model"), ("m/variables", "the index of the variables")])
    def test_what_only_the_index_has_lost(self, command, line, removed, gone):
        commit(export("m"))
        git("rm", "-r", "--cached", removed)
        status, out, _ = command(f"diff --against HEAD {line}")
        assert (status, out.splitlines()[0]) == (1, f"breaking: {gone} is gone")

    @pytest.mark.parametrize("line", ["m", "."])
    @pytest.mark.parametrize("left_out", ["/m/", "/m/variables/"])
    def test_a_sparse_checkout(self, command, line, left_out):
        commit(export("m") | {"README": ""})
        commit(export("m", dense(batch=1)))
        git("sparse-checkout", "set", "--no-cone", "/*", f"!{left_out}")
        assert not Path("m/variables").exists()
        assert command(f"diff --against HEAD {line}")[:2] == UNCHANGED
        assert command(f"diff --against HEAD~ {line}")[1].startswith(
            "breaking: axis 0 of input 'x' must now have size 1"
        )

    @pytest.fixture
    def submodule(self, repository):  # noqa: F811
        git("init", "--quiet", "zoo")
        os.chdir("zoo")
        commit(export("m"))
        os.chdir("..")
        git("submodule", "add", "./zoo")
        git("submodule", "absorbgitdirs")
        commit({})

    @pytest.mark.usefixtures("submodule")
    @pytest.mark.parametrize("line", ["zoo/m", "zoo", ".", "--deleted"])
    def test_a_submodule_is_read_at_the_commit_that_the_revision_has(self, command, line):
        assert command("diff --against HEAD zoo")[:2] == UNCHANGED
        os.chdir("zoo")
        commit(export("m", dense(batch=1)))
        os.chdir("..")
        git("add", "zoo")
        assert command(f"diff --against HEAD {line}")[1].startswith(
            "breaking: axis 0 of input 'x' must now have size 1"
        )

    @pytest.mark.usefixtures("submodule")
    def test_a_submodule_that_is_not_checked_out_removed_or_not_to_be_had(self, command):
        git("submodule", "deinit", "--force", "zoo")
        assert command("diff --against HEAD")[:2] == UNCHANGED
        git("rm", "zoo")
        assert command("diff --against HEAD --deleted")[1].startswith("breaking: the model is gone")
        shutil.move(".git/modules", ".git/elsewhere")
        assert command("diff --against HEAD --deleted")[1].startswith("not compared: the models that it may have had")
        assert command("diff --against HEAD zoo/m")[0] == 2

    @pytest.mark.parametrize("line", ["m.contract.json", "."])
    def test_a_kept_contract_with_a_comment(self, command, line):
        def kept(model):
            document = json.loads(command(f"infer {model} --format contract")[1])
            return {"m.contract.json": json.dumps({"_comment": "Reviewed. " * 200, **document})}

        lay(export(".old") | export(".new", dense(batch=1)))
        commit(kept(".old"))
        assert command(f"diff --against HEAD {line}")[:2] == UNCHANGED
        lay(kept(".new"))
        assert command(f"diff --against HEAD {line}")[0] == 1

    def test_a_tfjs_shard_that_git_has_only_a_pointer_to(self, command):
        shard = tfjs_files("w")["w/weights.bin"]
        commit(tfjs_files("w") | {"w/weights.bin": pointer_to(shard)})
        lay(tfjs_files("w"))
        assert command("diff --against HEAD w")[:2] == UNCHANGED
        lay(tfjs_files("w", width=2))
        status, _, err = command("diff --against HEAD w")
        assert (status, "git has only a Git LFS pointer" in err) == (2, True)
        digest = hashlib.sha256(shard).hexdigest()
        lay({f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}": shard})
        assert command("diff --against HEAD w")[0] == 1

    def test_an_asset_that_git_has_only_a_pointer_to(self, command):
        commit(with_vocabulary("m", pointer_to(b"other")))
        lay(with_vocabulary("m"))
        status, out, _ = command("diff --against HEAD m")
        assert (status, out.splitlines()[-1]) == (0, "1 part not compared in 1 model")

    @pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
    def test_a_model_that_was_behind_a_link_out_of_the_repository_is_not_new(self, command, tmp_path_factory):
        lay(export(elsewhere := tmp_path_factory.mktemp("store")))
        os.symlink(elsewhere, "m")
        commit({})
        assert command("diff --against HEAD m")[0] == 2

    def test_a_search_that_finds_nothing_claims_nothing(self, command):
        commit({"README": ""})
        assert command("diff --against HEAD")[:2] == (0, "no model was compared\n")

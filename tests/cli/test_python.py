"""``--python`` and ``--feed``. The code here gives a graph's bytes, which need no TensorFlow."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.trees import BAD, GOOD, lay

MODELS = f"good = {GOOD!r}\ndef bad():\n    print('building')\n    return {BAD!r}\ndef sized(width): pass\n"
MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")


@pytest.mark.parametrize("module", ["nets", "nets.py", "src/other.py"])
def test_an_object_is_imported_and_a_function_called(command, module):
    lay({"nets.py": MODELS, "src/other.py": "from sibling import *", "src/sibling.py": MODELS})
    status, out, err = command(f"check --python {module}:good --python {module}:bad --format json")
    assert (status, err) == (1, "building\n")
    assert [each["path"] for each in json.loads(out)["files"]] == [f"{module}:good", f"{module}:bad"]


def test_infer_takes_an_object_or_a_path(command):
    lay({"nets.py": MODELS, "good.pbtxt": GOOD})
    assert command("infer --python nets:good") == command("infer good.pbtxt")
    assert command("infer")[0] == command("infer good.pbtxt --python nets:good")[0] == 2


@pytest.mark.parametrize("verb", ["check", "infer"])
@pytest.mark.parametrize(
    ("code", "last_line"),
    [
        ("def model():\n    return 1 / 0", "ZeroDivisionError: division by zero"),
        ("import sys\nsys.exit(0)", "SystemExit: 0"),
        ("\nimport not_installed", "ModuleNotFoundError: No module named 'not_installed'"),
        ("\ndef model(:", "SyntaxError: invalid syntax"),
    ],
)
def test_an_exception_is_shown_as_the_users(command, verb, code, last_line):
    lay({"nets.py": code})
    status, _, err = command(f"{verb} --python nets:model")
    assert status == 2
    assert "your code raised" in err
    assert re.findall(r'File ".*?(\w+\.py)", line (\d+)', err) == [("nets.py", "2")]
    assert err.splitlines()[-1].strip() == last_line


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("nets", "expected MODULE:NAME"),
        ("absent:model", "there is no module 'absent'"),
        ("absent.py:model", "there is no file"),
        ("nets:goood", "'nets' has no 'goood'; did you mean 'good'?"),
        ("nets:sized", "'sized' needs the argument 'width'"),
    ],
)
def test_a_wrong_name_is_explained(command, target, message):
    lay({"nets.py": MODELS})
    status, _, err = command(f"check --python {target}")
    assert status == 2
    assert message in err


def test_the_configuration_names_code_only_for_a_bare_check(command):
    override = '[[overrides]]\npython = ["nets:good"]\nfeed = { image = [1, 65] }'
    lay({"nets.py": MODELS, "good.pbtxt": GOOD, "shapelint.toml": f'python = ["nets:bad"]\n{override}'})
    assert command("check good.pbtxt")[0] == 0
    assert command("check --no-config")[0] == 2
    assert "nets" not in sys.modules
    status, out, _ = command("check")
    assert status == 1
    assert "'image' is fed [1, 65]" in out
    assert out.endswith("2 errors in 2 graphs\n")


def test_a_feed_replaces_a_configured_input(command):
    lay({"good.pbtxt": GOOD, "shapelint.toml": "input = { image = [1, 64] }"})
    assert command("check good.pbtxt --feed image=2,64")[0] == 0
    assert command("check good.pbtxt --feed *=2,64")[0] == 0
    assert command("check good.pbtxt --feed image=2,32")[0] == 1


@pytest.mark.skipif(not shutil.which("git"), reason="pre-commit needs git")
def test_the_manuals_pre_commit_entry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / ".cache"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
        monkeypatch.delenv(name, raising=False)
    entry = re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]
    lay({".pre-commit-config.yaml": entry, "models/resnet.py": f"def build(): return {BAD!r}"})
    subprocess.run(["git", "init", "--quiet"], check=True, capture_output=True)
    subprocess.run(["git", "add", "--force", "."], check=True, capture_output=True)
    process = subprocess.run([sys.executable, "-m", "pre_commit", "run"], capture_output=True, text=True)
    assert process.returncode == 1
    assert "inner sizes differ" in process.stdout

"""Runs the examples of docs/codes.md."""

import json
import re
import sys
from pathlib import Path

import pytest

from shapelint import Code
from shapelint.cli import main, settings
from tests.checks.models import write_checkpoint

TEXT = (Path(__file__).parents[2] / "docs" / "codes.md").read_text("utf-8")
COMMON_NODES = re.search(r"```textproto\n(.*?)```", TEXT, re.DOTALL)[1]
EXAMPLES = dict(re.findall(r"^### (\S+)\n.*?```diff\n(.*?)```", TEXT, re.DOTALL | re.MULTILINE))
OF_GRAPHS = [code for code, example in EXAMPLES.items() if "@@ job.py" not in example]
"""The others need TensorFlow, and are run by its tests."""


def codes_of(example, left_out, folder, capsys):
    """Write the files of one side of a diff, and check them."""
    command, name = "shapelint check graph.pbtxt", "graph.pbtxt"
    files = {name: COMMON_NODES}
    for line in example.splitlines():
        if line.startswith(left_out):
            continue
        line = line if line.startswith("@@") else line[1:]
        if line.startswith("$ "):
            command = line[2:]
        elif line.startswith("@@ "):
            files[name := line[3:]] = ""
        else:
            files[name] += line + "\n"
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content)
    assert main([*command.split()[1:], "--format", "json"]) != 2
    return {each["code"] for each in json.loads(capsys.readouterr().out)["diagnostics"]}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    write_checkpoint(tmp_path / "model.ckpt", {"kernel": ("float32", [4, 5])})
    yield tmp_path
    sys.modules.pop("my_ops", None)
    settings._registry.cache_clear()


def test_every_code_has_an_entry():
    assert set(EXAMPLES) == {code.value for code in Code}


@pytest.mark.parametrize("code", OF_GRAPHS)
def test_the_example_has_its_fault_and_no_other(code, folder, capsys):
    assert codes_of(EXAMPLES[code], "+", folder, capsys) == {code}


@pytest.mark.parametrize("code", OF_GRAPHS)
def test_the_fix_leaves_nothing_to_report(code, folder, capsys):
    assert codes_of(EXAMPLES[code], "-", folder, capsys) == set()

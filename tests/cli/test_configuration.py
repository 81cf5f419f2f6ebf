import re
import subprocess
import sys
from pathlib import Path

import pytest

from shapelint.cli.config_file import _setting_readers
from shapelint.cli.globs import Globs
from tests.cli.trees import BAD, CUSTOM, GOOD, PLUGIN, lay, saved_model

DOCUMENT = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text("utf-8")
WARNING = 'node { name: "_arg_x" op: "NoOp" }'


@pytest.mark.parametrize(
    ("text", "line", "status"),
    [
        ("", "check bad.pbtxt", 1),
        ('ignore = ["shape-mismatch"]', "check bad.pbtxt", 0),
        ('\ufeffignore = ["shape-mismatch"]\r\n', "infer bad.pbtxt", 0),
        ('ignore = ["shape-mismatch"]', "check bad.pbtxt --no-config", 1),
        ('ignore = ["shape-mismatch"]', "check bad.pbtxt --ignore cycle", 0),
        ('ignore = ["shape-mismatch"]', "check bad.pbtxt --select shape-mismatch", 1),
        ('select = ["cycle"]', "check bad.pbtxt", 0),
        ('select = ["cycle"]', "check bad.pbtxt --select *", 1),
        ('select = ["*:dense"]', "check bad.pbtxt", 1),
        ('select = ["*:logits"]', "check bad.pbtxt", 0),
        ('ignore = ["shape-mismatch:den*"]', "check bad.pbtxt", 0),
        ('ignore = ["shape-mismatch:den"]', "check bad.pbtxt", 1),
        ('ignore = ["cycle:dense"]', "check bad.pbtxt", 1),
        ("", "check bad.pbtxt --ignore *:*@head", 0),
        ("", "check bad.pbtxt --ignore *:dense@", 1),
        ("input.image = [1, 10]", "check bad.pbtxt", 0),
        ('input.image = ["n", "?"]', "check bad.pbtxt", 1),
        ('input.image = "1x10"', "check bad.pbtxt", 0),
        ('input.image = "1x10"', "check bad.pbtxt --input image=1x11", 1),
        ('output = ["image"]', "check bad.pbtxt", 0),
        ('output = ["image"]', "check bad.pbtxt --output logits", 1),
        ('output = ["image"]', "annotate bad.pbtxt -o copy.pbtxt", 1),
        ('tf-version = "1.15"', "check new.pbtxt", 1),
        ('tf-version = "1.15"', "check new.pbtxt --tf-version 2.20", 0),
        ("", "check warns.pbtxt", 0),
        ("", "infer warns.pbtxt --fail-on warning", 1),
        ('fail-on = "warning"', "check warns.pbtxt", 1),
        ('fail-on = "warning"', "check warns.pbtxt --fail-on error", 0),
        ('[[overrides]]\npaths = ["b*"]\noutput = ["image"]', "check bad.pbtxt warns.pbtxt", 0),
        ('[[overrides]]\npaths = ["w*"]\nfail-on = "warning"', "check new.pbtxt warns.pbtxt", 1),
        ('[[overrides]]\npaths = ["n*"]\nfail-on = "warning"', "check new.pbtxt warns.pbtxt", 0),
        ('ignore = ["*"]\n[[overrides]]\npaths = ["bad.pbtxt"]\nselect = ["*"]', "check .", 1),
        ('exclude = ["bad.pbtxt"]', "check .", 0),
        ('exclude = ["bad.pbtxt"]', "check bad.pbtxt", 1),
        ('exclude = ["bad.pbtxt"]', "check bad.pbtxt --force-exclude", 0),
        ('exclude = ["*.pbtxt"]', "check .", 0),
    ],
)
def test_meaning(command, text, line, status):
    new = 'node { name: "cache" op: "DummyMemoryCache" }'
    lay({"shapelint.toml": text, "bad.pbtxt": BAD, "warns.pbtxt": WARNING, "new.pbtxt": new})
    assert command(line)[::2] == (status, "")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("ignor = []", "there is no key 'ignor'; did you mean 'ignore'?"),
        ('tf_version = "2.8"', "did you mean 'tf-version'?"),
        ("colour = true", "the keys are checkpoint, device, exclude"),
        ('ignore = ["cycle", "cylce"]', "ignore: entry 2: there is no code 'cylce'; did you mean 'cycle'?"),
        ('ignore = ["cycle:"]', "no pattern of nodes"),
        ('ignore = "cycle"', "ignore: expected a list, but got a string"),
        ("tf-version = 2.10", "tf-version: expected a string, but got a number"),
        ('tf-version = "9.9"', "not one of the known TensorFlow releases"),
        ('device = "abacus"', "not one of the known devices"),
        ('fail-on = "always"', "expected 'error' or 'warning'"),
        ("input.image = [1.5]", "input: image: 1.5 is not a size"),
        ("input.image = [true]", "True is not a size"),
        ("input.image = [-2]", "is not a size"),
        ("input.image = 2020-01-01", "expected a list, but got a date"),
        ('exclude = ["!keep"]', "exclude: entry 1: '!keep' must be a path"),
        ('exclude = [""]', "is empty"),
        ('[[overrides]]\ndevice = "CPU"', "overrides: entry 1: 'paths' is missing"),
        ("[[overrides]]\npaths = []\ninputs = {}", "did you mean 'input'?"),
        ("[overrides]", "overrides: expected a list, but got a table"),
        ("[tool.shapelint]", "only pyproject.toml"),
        ("ignore = [", "not valid TOML"),
        (b"\xff\xfe", "not in UTF-8"),
    ],
)
def test_refusals(command, text, said):
    lay({"shapelint.toml": text, "good.pbtxt": GOOD})
    status, out, err = command("check good.pbtxt")
    assert (status, out) == (2, "")
    assert "shapelint.toml: " in err
    assert said in err


@pytest.mark.parametrize(
    "text",
    [
        '[tool.shapelint]\nselect = ["cycle"]',
        '[ tool . "shapelint" ]\nselect = ["cycle"]',
        '[tool]\nshapelint.select = ["cycle"]',
        'tool = { shapelint = { select = ["cycle"] } }',
    ],
)
def test_the_nearest_file_with_our_table_counts(command, monkeypatch, text):
    other = '[tool.other]\nshapelint = "^1"'
    lay({"shapelint.toml": "", "a/pyproject.toml": text, "a/b/pyproject.toml": other, "a/b/bad.pbtxt": BAD})
    monkeypatch.chdir("a/b")
    assert command("check bad.pbtxt")[0] == 0
    assert command("check bad.pbtxt --config ../../shapelint.toml")[0] == 1
    assert "there is no [tool.shapelint] table" in command("check bad.pbtxt --config pyproject.toml")[2]
    assert "absent.toml: " in command("check bad.pbtxt --config absent.toml")[2]
    lay({"../shapelint.toml": ""})
    assert command("check bad.pbtxt")[0] == 1


def test_paths_and_plugins_start_at_the_file(command, monkeypatch):
    text = 'exclude = ["m/old"]\n[[overrides]]\npaths = ["m/a.pbtxt"]\nplugin = ["configured_ops"]\n'
    text += '[[overrides]]\npaths = ["m/b.pbtxt"]\nops = ["ops.txt"]'
    lay({"shapelint.toml": text, "configured_ops.py": PLUGIN, "ops.txt": 'op { name: "Mine" }'})
    lay({"m/a.pbtxt": CUSTOM, "m/b.pbtxt": CUSTOM, "m/old/1/saved_model.pbtxt": saved_model(BAD)})
    monkeypatch.chdir("m")
    status, out, _ = command("check .")
    assert (status, out.splitlines()[0]) == (0, "no problems in 2 graphs")
    assert command("check old")[0] == 1
    assert command("check old/1/saved_model.pbtxt --force-exclude")[0] == 0


@pytest.mark.parametrize(
    ("pattern", "covered"),
    [
        (".", "a.pb m/a.pb m/n/a.pb m/saved"),
        ("*.pb", "a.pb"),
        ("**/*.pb", "a.pb m/a.pb m/n/a.pb m/saved"),
        ("./m/", "m/a.pb m/n/a.pb m/saved"),
        ("m/*.pb", "m/a.pb"),
        ("**/n", "m/n/a.pb"),
        ("m/saved/saved_model.pb", "m/saved"),
        ("m/sav", ""),
        ("../*.pb", "../a.pb"),
    ],
)
def test_patterns(command, pattern, covered):
    lay({"m/saved/saved_model.pb": b""})
    models = ["a.pb", "m/a.pb", "m/n/a.pb", "m/saved", "../a.pb"]
    assert [model for model in models if Globs(Path.cwd(), (pattern,)).cover(Path(model))] == covered.split()


def test_a_pyproject_without_our_table_is_not_parsed(command):
    lay({"pyproject.toml": '[dependency-groups]\ndev = ["shapelint==1", "shapelint"]', "good.pbtxt": GOOD})
    script = "import sys; from shapelint.cli import main; main(['check', 'good.pbtxt']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "shapelint.cli.configuration" in modules
    assert not {"tomllib", "tomli", "multiprocessing"} & set(modules)


def test_the_documented_example_is_valid_and_every_key_is_listed(command):
    lay({"pyproject.toml": re.search(r"```toml\n(.*?)```", DOCUMENT, re.DOTALL)[1], "good.pbtxt": GOOD})
    assert command("check good.pbtxt --config pyproject.toml")[::2] == (0, "")
    flags = command("check --help")[1]
    for key in _setting_readers(Path()):
        assert f"| `{key}` " in DOCUMENT
        assert f"--{key} " in flags


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("", "--library tensorflow-txet"),
        ('library = ["tensorflow-txet"]', ""),
        ('[[overrides]]\npaths = ["*.pbtxt"]\nlibrary = ["tensorflow_txet"]', ""),
    ],
)
def test_a_misspelt_library_is_warned_of_once_and_fails_nothing(command, recwarn, text, flag):
    lay({"shapelint.toml": text, "a.pbtxt": GOOD, "b.pbtxt": GOOD})
    status, _, errors = command(f"check a.pbtxt b.pbtxt --fail-on warning {flag}")
    problem = "the library 'tensorflow-txet' is not known, so naming it has no effect"
    assert (status, errors) == (0, f"warning: {problem}; did you mean 'tensorflow-text'?\n")
    assert not recwarn.list

"""The command as a real process, whose streams and surroundings are not as they should be."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from shapelint.proto import message_class
from tests.cli.trees import BAD, CUSTOM, GOOD, PLUGIN, lay
from tests.formats.samples import encoded

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a shell, FIFOs and /dev/full")

SOURCE = str(Path(__file__).parents[2] / "src")
STOWAWAY = {
    "stowaway.py": "open('ran', 'w').close()\ndef register(registry): pass\n",
    "stowaway-1.dist-info/METADATA": "Name: stowaway\nVersion: 1\n",
    "stowaway-1.dist-info/entry_points.txt": "[shapelint.plugins]\nstowaway = stowaway\n",
    "unknown.pbtxt": 'node { name: "other" op: "Other" }\n',
}


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs a line of shell in a folder that has two graphs, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    lay({"good.pbtxt": GOOD, "bad.pbtxt": BAD})

    def run(line, **variables):
        script = f'shapelint() {{ "{sys.executable}" -m shapelint "$@"; }}; {line}'
        # Under a limit on the size of files, Python would leave bytecode that is cut short.
        environment = os.environ | {"PYTHONPATH": SOURCE, "PYTHONDONTWRITEBYTECODE": "1"} | variables
        done = subprocess.run(script, shell=True, capture_output=True, text=True, env=environment, timeout=60)
        return done.returncode, done.stdout, done.stderr

    return run


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_cut_short_is_a_failure(shell, unbuffered):
    lay({"long.pbtxt": "".join(f'node {{ name: "n{index}" op: "NoOp" input: "x" }}' for index in range(50))})
    status, _, errors = shell("ulimit -f 1; shapelint check long.pbtxt --format json >out", PYTHONUNBUFFERED=unbuffered)
    assert (status, errors) == (2, "error: cannot write to standard output: file too large\n")


@pytest.mark.parametrize(
    "line", ["check good.pbtxt >/dev/full", "check good.pbtxt >&-", "--help >/dev/full", "--version >&-"]
)
def test_output_that_cannot_be_written_is_a_failure(shell, line):
    status, _, errors = shell(f"shapelint {line}")
    assert status == 2
    assert errors.startswith("error: cannot write to standard output: ")
    assert errors.count("\n") == 1


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-"])
def test_standard_error_is_not_needed(shell, redirection):
    status, output, _ = shell(f"shapelint check good.pbtxt absent.pb --format json {redirection}")
    assert (status, [each["status"] for each in json.loads(output)["files"]]) == (2, ["ok", "failed"])
    assert shell(f"shapelint check bad.pbtxt {redirection}")[0] == 1


def test_closed_standard_input_is_not_an_empty_file(shell):
    status, _, errors = shell("shapelint check - --skip-unrecognized <&-")
    assert (status, errors) == (2, "error: <stdin>: standard input is closed\n")


@pytest.mark.parametrize("flags", ["--plugin mine --no-config", "", "--no-config", "--plugin json:dumps --no-config"])
def test_only_the_plugin_that_was_named_runs(shell, flags):
    lay({"mine.py": PLUGIN, "shapelint.toml": 'plugin = ["mine"]', **STOWAWAY})
    status, output, errors = shell(f"shapelint check unknown.pbtxt {flags}")
    assert status and "internal error" not in errors
    assert "unknown-op" in output or "json" in flags
    assert not Path("ran").exists()


def test_the_folder_of_a_python_model_has_no_plugins(shell):
    lay({"models.py": "def build(): return open('unknown.pbtxt', 'rb').read()", **STOWAWAY})
    assert "unknown-op" in shell("shapelint check --python models:build")[1]
    assert not Path("ran").exists()


def test_a_plugin_may_import_its_neighbours_at_any_time(shell):
    rule = "    @registry.shape_fn('Mine')\n    def mine(c):\n        from sizes import SHAPE\n        return SHAPE\n"
    lay({"mine.py": PLUGIN + rule, "sizes.py": "from shapelint import Shape\nSHAPE = Shape(7)", "mine.pbtxt": CUSTOM})
    assert "float32[7]" in shell("shapelint infer mine.pbtxt --plugin mine")[1]


@pytest.mark.parametrize("command", ["check mine.pbtxt", "check mine.pbtxt bad.pbtxt --jobs 2", "infer mine.pbtxt"])
@pytest.mark.parametrize(
    "plugin",
    ["sys.exit(0)", f"{PLUGIN}    sys.exit(0)", f"{PLUGIN}    registry.shape_fn('Mine')(lambda c: sys.exit(0))"],
    ids=["import", "register", "rule"],
)
def test_a_plugin_cannot_pass_the_check_by_exiting(shell, plugin, command):
    lay({"mine.py": f"import sys\n{plugin}", "mine.pbtxt": CUSTOM})
    status, _, errors = shell(f"shapelint {command} --plugin mine")
    assert status == 2
    assert "plugin" in errors and "exit" in errors.lower()


def test_a_search_does_not_wait_on_a_fifo(shell):
    lay({"models/good.pbtxt": GOOD})
    os.mkfifo("models/pipe.pb")
    assert shell("shapelint check models") == (0, "no problems in 1 graph\n", "")
    os.mkfifo("models/saved_model.pb")
    status, _, errors = shell("shapelint check models")
    assert (status, errors) == (2, "error: models: its saved_model.pb is a pipe or a device, and not a file\n")


@pytest.mark.parametrize("backend", ["python", "upb"])
@pytest.mark.parametrize("attr", [b"\n\x02\xff\xfe", b"\n\x01T\x12\x09\x30"], ids=["name", "value"])
@pytest.mark.parametrize("command", ["check", "infer"])
def test_a_damaged_attr_is_reported_with_its_file(shell, backend, attr, command):
    graph = message_class("GraphView").FromString(encoded())
    node = message_class("NodeView").FromString(graph.node.pop())
    node.attr.append(attr)
    graph.node.append(node.SerializeToString())
    lay({"graph.pb": graph.SerializeToString()})
    status, _, errors = shell(f"shapelint {command} graph.pb", PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION=backend)
    assert status == 2
    assert errors.startswith("error: graph.pb: the graph is damaged: an attr cannot be decoded")


@pytest.mark.parametrize("output", ["loop", "loop/copy.pbtxt"])
def test_a_loop_of_links_is_no_place_for_a_copy(shell, output):
    os.symlink("loop", "loop")
    status, _, errors = shell(f"shapelint annotate good.pbtxt -o {output}")
    assert (status, errors) == (2, f"error: cannot write {output}: too many levels of symbolic links\n")


def test_annotate_can_write_to_standard_output(shell):
    status, output, errors = shell("shapelint annotate bad.pbtxt -o -")
    assert (status, "shape-mismatch" in errors, Path("-").exists()) == (1, True, False)
    shell("shapelint annotate bad.pbtxt -o ./-")
    assert output == Path("-").read_text()

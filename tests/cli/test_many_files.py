import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from shapelint.cli import progress
from tests.cli.trees import BAD, CUSTOM, GOOD, LABEL_MAP, PLUGIN, lay, saved_model
from tests.formats.samples import encoded, tfjs_model

TROUBLE = """
import os, time

def die(c):
    os._exit(9)

def dawdle(c):
    os.write(1, b"started\\n")
    time.sleep(60)

def register(registry):
    registry.op("Fatal").output("y: float")
    registry.op("Slow").output("y: float")
    registry.shape_fn("Fatal")(die)
    registry.shape_fn("Slow")(dawdle)
"""
FATAL, SLOW = CUSTOM.replace("Mine", "Fatal"), CUSTOM.replace("Mine", "Slow")


def statuses(output):
    return [(Path(file["path"]).as_posix(), file["status"]) for file in json.loads(output)["files"]]


def start(line, method, **options):
    script = f"import multiprocessing, sys; multiprocessing.set_start_method({method!r}); "
    script += "from shapelint.cli import main; sys.exit(main())"
    arguments = [sys.executable, "-c", script, *line.split()]
    return subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def test_a_folder_is_searched(command):
    lay({"m/z.pbtxt": BAD, "m/cut.pbtxt": BAD[:300], "m/labels.pbtxt": LABEL_MAP, "m/empty.pb": b""})
    lay({"m/deep/saved_model.pbtxt": saved_model(GOOD), "m/.cache/a.pbtxt": BAD, "m/notes.txt": BAD})
    status, out, err = command("check m --format json")
    assert statuses(out) == [("m/cut.pbtxt", "failed"), ("m/deep/saved_model.pbtxt", "ok"), ("m/z.pbtxt", "errors")]
    assert (status, err.count("error:")) == (2, 1)
    assert ("m/labels.pbtxt", "failed") in statuses(command("check m m/labels.pbtxt --format json")[1])


@pytest.mark.parametrize("name", ["m/b/saved_model.pb", "m/frozen.pb", "m/web/model.json"])
def test_a_search_reports_a_model_that_was_not_fetched(command, name):
    lay({"m/a.pbtxt": GOOD, name: "version https://git-lfs.github.com/spec/v1\n"})
    status, _, err = command("check m")
    assert (status, "git lfs pull" in err) == (2, True)
    assert command("check m --skip-unrecognized")[::2] == (status, err)


@pytest.mark.parametrize("files", [{"m/notes.txt": ""}, {"m/labels.pbtxt": LABEL_MAP}])
def test_a_folder_without_a_graph_is_refused(command, files):
    lay(files)
    status, _, err = command("check m")
    assert (status, err.count("error:")) == (2, 1)
    assert command("check m --skip-unrecognized")[:2] == (0, "1 file skipped\n")


@pytest.mark.parametrize("flag", ["--tf-version 9", "--device abacus", "--plugin absent_module", "--jobs 0"])
def test_a_wrong_flag_is_one_error(command, flag):
    lay({"a.pbtxt": GOOD, "b.pbtxt": GOOD})
    status, out, err = command(f"check . {flag}")
    assert (status, out, err.count("error:")) == (2, "", 1)


def test_each_model_is_checked_once(command):
    parts = ["s/saved_model.pbtxt", "s/assets/words.txt", "s/fingerprint.pb", "w/model.json", "w/a.bin", "w/b.bin"]
    lay(dict.fromkeys(parts, b"") | {parts[0]: saved_model(BAD), parts[3]: json.dumps(tfjs_model())})
    out = command(f"check {' '.join(parts)} s ./s/ w . w/../s --format json")[1]
    assert [path for path, _ in statuses(out)] == ["s/saved_model.pbtxt", "w/model.json"]
    assert command("check s/assets/absent.txt")[0] == 2


def test_a_graph_that_is_named_like_a_shard_stands_for_itself(command):
    lay({"frozen.bin": encoded(), "frozen.json": '{"accuracy": 0.9}'})
    assert command("check frozen.bin") == (0, "no problems in 1 graph\n", "")


@pytest.mark.parametrize("method", [None, "spawn"])
def test_workers_give_the_same_output(command, method):
    lay({f"m/{index}.pbtxt": graph for index, graph in enumerate([BAD, GOOD, CUSTOM, BAD[:300], LABEL_MAP] * 2)})
    lay({"conf/shapelint.toml": 'plugin = ["batch_ops"]', "conf/batch_ops.py": PLUGIN})
    lay({"ops.txt": 'op { name: "Other" }', "m/other.pbtxt": CUSTOM.replace("Mine", "Other")})
    line = "check m --config conf/shapelint.toml --ops ops.txt --jobs"
    process = start(f"{line} 2", method)
    out, err = process.communicate()
    assert (process.returncode, out, err) == command(f"{line} 1")
    assert "2 errors in 7 graphs; 2 files could not be checked" in out.splitlines()


def test_a_worker_that_dies_costs_one_file(command):
    lay({"trouble.py": TROUBLE, "a.pbtxt": FATAL, "b.pbtxt": GOOD, "c.pbtxt": FATAL, "d.pbtxt": BAD})
    out, err = start("check . --plugin trouble --jobs 2 --format json", None).communicate()
    assert [status for _, status in statuses(out)] == ["failed", "ok", "failed", "errors"]
    assert err.count("died") == len(err.splitlines()) == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signal for a group of processes that stands for Ctrl-C")
def test_ctrl_c_ends_the_workers_quietly(command):
    lay({"trouble.py": TROUBLE, "a.pbtxt": SLOW, "b.pbtxt": SLOW})
    as_in_a_terminal = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    process = start("check . --plugin trouble --jobs 2", "spawn", **as_in_a_terminal)
    assert [process.stdout.readline(), process.stdout.readline()] == ["started\n"] * 2
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=30) == ("", "")  # a worker that lived on would hold the pipes open
    assert process.returncode == 130


def test_the_progress_bar_is_for_terminals(monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal in (False, True):
        stream = io.StringIO()
        stream.isatty = lambda answer=is_terminal: answer
        monkeypatch.setattr(sys, "stderr", stream)
        with progress.progress_bar(3) as advance:
            advance()
        assert "1/3" in stream.getvalue() if is_terminal else not stream.getvalue()

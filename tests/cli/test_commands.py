import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import shapelint
from shapelint.cli import main, settings
from shapelint.formats import load
from tests.render.samples import GRAPH


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("bad.pbtxt").write_bytes(GRAPH)
    Path("good.pbtxt").write_bytes(GRAPH.replace(b"size: 10", b"size: 64"))
    Path("cut.pbtxt").write_bytes(GRAPH[:300])
    Path("empty.pb").touch()
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("check good.pbtxt", 0, "no problems in 1 graph"),
        ("check bad.pbtxt good.pbtxt", 1, "1 error in 2 graphs"),
        ("check bad.pbtxt --ignore cycle,shape-mismatch", 0, "no problems"),
        ("check bad.pbtxt --select cycle", 0, "no problems"),
        ("check bad.pbtxt --input image=1x10", 0, "1 note"),
        ("check bad.pbtxt --output image", 0, "no problems"),
        ("check empty.pb good.pbtxt --skip-unrecognized", 0, "1 file skipped"),
        ("infer bad.pbtxt", 1, "shape-mismatch"),
        ("infer good.pbtxt --function head --filter Den?e", 0, "head (1 of 3)\n  dense:0  float32[batch, 64]"),
        ("explain good.pbtxt logits", 0, "64 is dim 1 of 'kernel' (Const) in function 'head'"),
        ("ops MatMul", 0, "transpose_a: bool = false"),
        ("ops", 0, "with no shape function"),
        ("--help", 0, "examples:"),
        ("check --help", 0, "shapelint check "),
        ("--version", 0, shapelint.__version__),
    ],
)
def test_answers(run, line, status, said):
    result, out, err = run(line)
    assert (result, err) == (status, "")
    assert said in out


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("", "COMMAND"),
        ("check absent.pb", "absent.pb"),
        ("check empty.pb", "empty.pb"),
        ("check cut.pbtxt --skip-unrecognized", "cut.pbtxt"),
        ("check good.pbtxt --input picture=1,2", "'image'"),
        ("check good.pbtxt --input image=1;2", "is not a size"),
        ("check good.pbtxt --select shape-mismach", "did you mean 'shape-mismatch'"),
        ("check good.pbtxt --source-root absent", "not a folder"),
        ("check good.pbtxt --plugin absent_module", "absent_module"),
        ("infer cut.pbtxt", "cut.pbtxt"),
        ("infer good.pbtxt --function haed", "did you mean 'head'"),
        ("explain good.pbtxt logit", "did you mean 'logits'"),
        ("annotate good.pbtxt -o good.pbtxt", "good.pbtxt"),
        ("annotate - -o out.pb", "standard input"),
        ("ops Matmul", "did you mean 'MatMul'"),
    ],
)
def test_refusals(run, line, said, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert said in err
    assert "internal error" not in err


def test_one_bad_file_does_not_stop_the_rest(run):
    status, out, _ = run("check cut.pbtxt bad.pbtxt empty.pb good.pbtxt --format json --skip-unrecognized")
    assert status == 2
    assert [file["status"] for file in json.loads(out)["files"]] == ["failed", "errors", "skipped", "ok"]


def test_infer_opens_with_the_contract(run):
    assert run("infer good.pbtxt")[1].startswith(
        "graph\n  takes  image:0   float32[batch, 64]\n  gives  logits:0  float32[batch, 64]\n  proved to run\n"
    )


def test_the_general_view_opens_with_the_interface(run):
    assert run("infer good.pbtxt --input image=n,64 --general")[1].startswith(
        "inputs\n  image:0  float32[n, 64]\n\noutputs\n  logits:0  float32[n, 64]\n"
    )


def test_infer_prints_the_report_as_json(run):
    assert json.loads(run("infer bad.pbtxt --format json")[1]) == shapelint.analyze("bad.pbtxt").to_dict()


def test_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(GRAPH)))
    assert run("check - --format concise")[1].startswith("<stdin>:15:3: error[shape-mismatch]")


def test_the_source_line_is_shown(run):
    Path("model.py").write_text("\n" * 10 + "y = x @ kernel\n")
    assert "11 | y = x @ kernel" in run("check bad.pbtxt")[1]


def test_annotate_records_shapes_in_functions_too(run):
    assert run("annotate good.pbtxt -o out.pbtxt")[0] == 0
    graph = load("out.pbtxt")[0].graph
    for node in (graph.nodes[1], graph.functions[0].nodes[1]):
        assert str(node.attrs["_output_shapes"].value) == "([?, 64],)"


def test_a_plugin_is_found_in_the_working_directory(run, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("cli_test_ops.py").write_text("def register(registry):\n    registry.op('Mine').output('y: float')\n")
    assert run("ops --missing --plugin cli_test_ops")[1].count("Mine ") == 1


@pytest.mark.parametrize(("error", "status", "said"), [(KeyboardInterrupt, 130, ""), (ZeroDivisionError, 2, "a bug")])
def test_no_exception_escapes(run, monkeypatch, error, status, said):
    def fail(*args, **options):
        raise error

    monkeypatch.setattr(settings, "analyze", fail)
    for command in ("check", "infer"):
        result, _, err = run(f"{command} good.pbtxt")
        assert result == status
        assert said in err if said else not err


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as an invalid argument")
def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run([sys.executable, "-m", "shapelint", "ops"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.returncode, process.stderr) == (141, b"")


def test_a_clean_check_imports_nothing_that_it_does_not_need(run):
    script = "import sys; from shapelint.cli import main; main(['check', 'good.pbtxt']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "shapelint.render.text" in modules
    assert not {"rich", "difflib", "shapelint.report.diagnose", "shapelint.render.html"} & set(modules)

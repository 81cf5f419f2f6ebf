import linecache
import pickle
from pathlib import Path

import pytest

from shapelint import analyze
from shapelint.cli import main
from shapelint.testing import assert_runs
from tests.cli.trees import BAD, GOOD, lay


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay({"bad.pbtxt": BAD, "good.pbtxt": GOOD, "model.py": "\n" * 10 + "tf.matmul(x, kernel)\n"})


@pytest.mark.parametrize("path", ["bad.pbtxt", "./bad.pbtxt", "good.pbtxt"])
def test_a_report_prints_as_check_does(path, capsys):
    main(["check", path])
    assert f"{analyze(path)}\n" == capsys.readouterr().out


def test_a_diagnostic_prints_as_its_part_of_that():
    report = analyze(Path("bad.pbtxt"))
    (found,) = pickle.loads(pickle.dumps(report.diagnostics))
    assert "11 | tf.matmul(x, kernel)" in str(found)
    assert str(report) == f"{found}\n\n1 error in 1 graph"


def test_a_notebook_gets_html_whose_style_stays_inside():
    html = analyze(BAD.replace(b'"dense', b'"<b>'))._repr_html_()
    assert html.startswith('<div class="shapelint"><style>.shapelint {')
    assert "inner sizes differ: 64 against 10" in html
    assert not any(part in html for part in ("<b>", ":root", "body {"))


def test_a_line_of_a_notebooks_cell_is_shown(monkeypatch):
    cell = "<ipython-input-3-0f>"
    monkeypatch.setitem(linecache.cache, cell, (0, None, ["\n"] * 10 + ["tf.matmul(a, b)\n"], cell))
    assert "11 | tf.matmul(a, b)" in str(analyze(BAD.replace(b"model.py", cell.encode())))


def test_assert_runs_fails_with_the_report():
    assert str(assert_runs("good.pbtxt", inputs={"image": [2, 64]})["logits"].shape) == "[2, 64]"
    with pytest.raises(AssertionError) as failure:
        assert_runs("bad.pbtxt")
    assert str(failure.value).endswith(str(analyze("bad.pbtxt")))

import pytest

from shapelint import Code, Diagnostic, Severity
from shapelint.graph import SourceLine
from shapelint.render.sources import find_excerpts

CODE = 'y = tf.matmul(x, w, name="dense")'


@pytest.fixture
def project(tmp_path, monkeypatch):
    names = "outside.py project/src/model.py project/notes.txt project/.hidden/model.py project/.rc.py"
    for name in (*names.split(), "project/secrets.py", "project/settings.py", "project/tokenizer.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"import tensorflow as tf\r\n    {CODE}\n")
    (tmp_path / "project/folder.py").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def shown(file, line=2, root=None):
    found = Diagnostic(code=Code.CYCLE, severity=Severity.ERROR, message="", source=SourceLine(str(file), line))
    return [(each.path, each.text) for each in find_excerpts([found], root).values()]


def test_a_file_under_the_working_directory_is_shown(project):
    assert shown("src/model.py") == shown(project / "src/model.py") == [("src/model.py", CODE)]
    assert shown("tokenizer.py") == [("tokenizer.py", CODE)]


@pytest.mark.parametrize("file", ["/build/agent/src/model.py", r"C:\Users\me\src\model.py", "model.py"])
def test_a_graph_built_elsewhere_needs_a_source_root(project, file):
    assert shown(file) == []
    assert shown(file, root=project / "src") == [("src/model.py", CODE)]


@pytest.mark.parametrize(
    "file",
    [
        *("../outside.py", "src/../../outside.py", "notes.txt"),
        *(".hidden/model.py", ".rc.py", "secrets.py", "settings.py"),
        *("folder.py", "absent.py", "", "nul\0.py", "x" * 5000 + ".py"),
    ],
    ids=lambda file: ascii(file[:20]),
)
def test_no_other_file_is_shown(project, file):
    assert shown(file) == shown(file, root=project) == shown(project / file) == []


@pytest.mark.parametrize("target", ["../outside.py", "notes.txt", ".rc.py", "link.py"])
def test_a_link_counts_as_what_it_leads_to(project, target):
    try:
        (project / "link.py").symlink_to(target)
    except OSError:
        pytest.skip("links cannot be made here")
    assert shown("link.py") == shown("link.py", root=project) == []


@pytest.mark.parametrize(
    "line", ['DATABASE = "made-up"', "connect(password=made_up)", "# made up", 'open("db://me:made-up@example")']
)
def test_a_line_that_could_hold_a_secret_is_not_shown(project, line):
    (project / "app.py").write_text(line)
    assert shown("app.py", 1) == []


def test_a_line_past_the_end_is_not_shown(project):
    assert shown("src/model.py", 99) == []

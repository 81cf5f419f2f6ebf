"""Runs the examples of the README and the docs. In Python blocks, a comment after ``print`` is what it must print."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

import shapelint
from shapelint.cli import main

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def at_the_root(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples(page, capsys):
    code = "\n".join(blocks(page, "python"))
    exec(code, scope := {})
    if "register" in scope:
        scope["register"](shapelint.Registry())
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*\) +# (.*)$", code, re.MULTILINE)


@pytest.mark.parametrize("session", [block for page in PAGES for block in blocks(page, "console")])
def test_console_examples(session, capsys):
    command, _, output = session.partition("\n")
    main(shlex.split(command.removeprefix("$ shapelint")))
    assert capsys.readouterr().out.replace("\\", "/") == output


def test_the_converter(capsys):
    runpy.run_path("docs/examples/converter.py")
    assert capsys.readouterr().out.splitlines() == [
        "changed: ['conv_relu']",
        "ok: True",
        "features: float32[batch, (side + 1) // 2, (side + 1) // 2, 8]",
        "reshaped to: (batch, -1)",
        "weights: float32[1568, 10]",
        "requires: ['((side + 1) // 2) * ((side + 1) // 2) == 196']",
        "buffer: [4, 1568]",
    ]


@pytest.mark.parametrize("name", shapelint.__all__)
def test_every_public_name_is_documented(name):
    assert name == "__version__" or any(re.search(rf"[`.]{name}\b", text) for text in PAGES.values())


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```|`.*?`", "", PAGES[page])
    ):
        path = (ROOT / page).parent / target if target else ROOT / page
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings]

import sys

import pytest

from shapelint.cli import main, settings


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "meta_path", sys.meta_path.copy())
    yield lambda line: (main(line.split()), *capsys.readouterr())
    settings._registry.cache_clear()
    for plugin in tmp_path.rglob("*.py"):
        sys.modules.pop(plugin.stem, None)

import json

import pytest

from tests.cli.trees import BAD, lay
from tests.graphs import Graph


@pytest.fixture(autouse=True)
def dense(command):
    g = Graph()
    hidden = g.op("MatMul", g.placeholder("x", [None, 100]), g.const(0.0, shape=[100, 300]), name="wide/product")
    g.op("MatMul", hidden, g.const(0.0, shape=[300, 50]), name="narrow/product")
    lay({"dense.pb": g.proto.SerializeToString()})


def test_sizes_that_are_given_make_numbers(command):
    status, out, _ = command("cost dense.pb --feed x=2,100")
    assert status == 0
    assert "  multiply-adds  90,000 (90.0 k)\n" in out
    assert "  wide     60.0 k   67%  ########################\n  narrow   30.0 k   33%  ############\n" in out


def test_the_largest_batch(command):
    assert "the largest n that fits is 455\n" in command("cost dense.pb --input x=n,100 --max-memory 1MB")[1]


def test_a_model_from_python(command):
    lay({"models.py": "from pathlib import Path\n\ndef build():\n    return Path('dense.pb').read_bytes()\n"})
    assert command("cost --python models:build") == command("cost dense.pb")


def test_json(command):
    cost = json.loads(command("cost dense.pb --format json")[1])
    amounts = [cost[key] for key in ("parameters", "parameter_bytes", "multiply_adds", "peak_bytes")]
    assert amounts == [45_000, 180_000, "45000 * batch", "1800 * batch + 180000"]


@pytest.mark.parametrize("name", ["cost", "check"])
def test_the_page_has_bars(command, name):
    assert '<div class="bar" style="width: 50.0%">' in command(f"{name} dense.pb --format html")[1]


@pytest.mark.parametrize("name", ["cost", "check"])
def test_the_limit_may_be_configured(command, name):
    lay({"shapelint.toml": 'max-memory = "1MB"'})
    assert command(f"{name} dense.pb --feed x=455,100")[0] == 0
    status, out, _ = command(f"{name} dense.pb --feed x=9000,100")
    assert status == 1
    assert out.startswith("error[memory-limit]: a run takes about 16.4 MB, and the limit is 1.00 MB")


def test_a_faulty_graph_shows_its_error_and_what_that_hides(command):
    lay({"bad.pbtxt": BAD})
    status, out, _ = command("cost bad.pbtxt")
    assert status == 1
    assert "error[shape-mismatch]" in out and "the node is faulty" in out


@pytest.mark.parametrize("flags", ["--max-memory much", "--signature absent"])
def test_wrong_usage(command, flags):
    assert command(f"cost dense.pb {flags}")[0] == 2

"""Whether a graph is faulty is told without the lints, which run once when the diagnostics are read."""

import pickle

from shapelint import analyze
from shapelint.report import report as report_module
from tests.graphs import Graph


def logarithm_of_a_relu():
    g = Graph()
    g.op("Log", g.op("Relu", g.op("MatMul", g.placeholder("x", [None, 2]), g.const([[1.0, -1.0], [0.5, 2.0]]))))
    return g.proto


def test_the_lints_wait_for_the_diagnostics(monkeypatch):
    runs = []
    run_lints = report_module.run_lints
    monkeypatch.setattr(report_module, "run_lints", lambda context: runs.append(context) or run_lints(context))
    report = analyze(logarithm_of_a_relu())
    assert (report.ok, len(runs)) == (True, 0)
    assert [each.code.value for each in report.diagnostics] == ["not-finite"]
    report.to_dict()
    assert len(runs) == 1


def test_a_pickle_has_the_lints():
    report = pickle.loads(pickle.dumps(analyze(logarithm_of_a_relu())))
    assert [each.code.value for each in report.diagnostics] == ["not-finite"]

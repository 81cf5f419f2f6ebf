"""What GitHub makes of annotations and of SARIF."""

import json
from pathlib import Path

from attrs import evolve

from shapelint.diagnostics import Severity
from shapelint.render import FileResult, render
from tests.render.samples import faulty

(FOUND,) = faulty().diagnostics


def annotations(**counts):
    diagnostics = [FOUND.with_severity(Severity(name)) for name, count in counts.items() for _ in range(count)]
    return render("github", [FileResult("model.pb", diagnostics=(each,)) for each in diagnostics]).splitlines()


def test_errors_come_first_and_ten_of_a_kind_need_no_notice():
    kinds = [line.split()[0] for line in annotations(note=10, warning=10, error=10)]
    assert kinds == ["::error"] * 10 + ["::warning"] * 10 + ["::notice"] * 10


def test_the_first_notice_counts_what_github_leaves_out():
    lines = annotations(note=10, warning=3, error=12)
    assert len(lines) == 26
    assert lines[15].startswith("::notice") and lines[15].endswith("has 2 more errors and 1 more notice.")


def fingerprint(path="model.pb", **changes):
    log = json.loads(render("sarif", [FileResult(str(path), diagnostics=(evolve(FOUND, **changes),))]))
    return log["runs"][0]["results"][0]["partialFingerprints"]["primaryLocationLineHash"]


def test_a_fingerprint_lasts_through_a_new_export_and_a_new_checkout():
    first = fingerprint(function="__inference_call_12")
    assert first == fingerprint(Path.cwd() / "model.pb", function="__inference_call_345", message="other sizes")
    assert first != fingerprint(function="__inference_train_12")
    assert first != fingerprint(function="__inference_call_12", node="other")

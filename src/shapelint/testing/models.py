"""Asserting that a whole model would run."""

from __future__ import annotations

from typing import Any

from shapelint.api.analyze import analyze
from shapelint.formats import Source
from shapelint.report import Report


def assert_runs(model: Source, **options: Any) -> Report:
    """Fail with what ``check`` would print if the model has errors, and else give its report.

    ``model`` and ``options``, such as ``inputs`` or ``feeds``, are as `shapelint.analyze` takes them.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    report = analyze(model, **options)
    if not report.ok:
        raise AssertionError(f"the model would fail\n\n{report}")
    return report

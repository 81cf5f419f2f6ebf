"""The starting points of the search: every node that the tests in ``tests/ops`` describe in one line."""

import contextlib
import io
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import pytest

from shapelint.testing import shape_functions
from shapelint.types import TensorType

_TESTS = Path(__file__).resolve().parents[2] / "tests" / "ops"


class Template(NamedTuple):
    attrs: dict[str, Any]
    inputs: list[TensorType]
    """Their sizes and elements may be symbolic or unknown."""


def templates() -> dict[str, list[Template]]:
    """By op. They are gathered by running the tests, whose tables differ in form."""
    found, complete = defaultdict(list), shape_functions._complete_attrs

    def record(op_def, tensors, given, functions):
        attrs = complete(op_def, tensors, given, functions)
        found[op_def.name].append(Template({name: attr.value for name, attr in attrs.items()}, tensors))
        return attrs

    with mock.patch.object(shape_functions, "_complete_attrs", record), contextlib.redirect_stdout(io.StringIO()):
        pytest.main([str(_TESTS), "--quiet", "--assert=plain", "-p", "no:cacheprovider"])
    return found

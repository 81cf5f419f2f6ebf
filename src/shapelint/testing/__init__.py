"""Assertions for a project's own tests."""

from shapelint.testing.models import assert_runs
from shapelint.testing.shape_functions import assert_fails, assert_infers, assert_requires, assert_stores

__all__ = ["assert_fails", "assert_infers", "assert_requires", "assert_runs", "assert_stores"]

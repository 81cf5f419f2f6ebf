"""Checks that TensorFlow's importer makes and its kernels do not. The shapes of a request never meet them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from shapelint.rules import InferenceContext, Input, RuleFailure
from shapelint.types import Element, Shape


@contextmanager
def unless_requested(c: InferenceContext) -> Iterator[None]:
    """For a request, a check that fails in this block stands only if the importer sees it, and the rule goes on."""
    try:
        yield
    except RuleFailure as failure:
        if not c.effects.has_request:
            raise
        c.import_error("{}", failure.diagnostic.message, code=failure.diagnostic.code)


def legacy_scalar(c: InferenceContext, operand: Input) -> Element:
    """The element of a scalar input, for which the kernel also takes a vector of one."""
    if operand.shape != Shape(1):
        return operand.scalar()
    with unless_requested(c):
        operand.ranked(0)
    return operand.element()

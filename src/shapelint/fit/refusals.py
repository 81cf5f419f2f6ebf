"""What Keras, TensorFlow or the user's code raises before any step runs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from shapelint.diagnostics import Code, Diagnostic, run_error
from shapelint.fit.parts import PartTracker, is_users
from shapelint.formats.live.tracing import line_of, reason_for


class Refusal(Exception):
    """The job cannot start, for a reason that is already in the user's terms."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


def refusal(message: str, hint: str = "", code: Code = Code.FIT_REFUSED) -> Refusal:
    return Refusal(run_error(code, message, hint=hint))


@contextmanager
def refusing(what: str, hint: str = "") -> Iterator[None]:
    """An exception of the framework, or of the user's code, becomes a `Refusal` of ``what``."""
    try:
        yield
    except Exception as error:
        message = f"{what}: {reason_for(error)}"
        raise Refusal(run_error(Code.FIT_REFUSED, message, hint=hint, source=line_of(error))) from error


class TraceFailure(Exception):
    """An exception from tracing a step, with its reason, its source line and the part that raised it."""

    def __init__(self, error: Exception) -> None:
        super().__init__(error)
        causes = list(_causes(error))
        stack = [entry for each in causes for entry in walk_tb(each.__traceback__)]
        frames = [frame for frame, _ in reversed(stack)]
        self.reason = reason_for(next((each for each in reversed(causes) if " " in str(each)), error))
        self.line = line_of(error) or line_of(causes[-1])
        self.part = PartTracker().at_work(frames)
        self.has_users_code = any(map(is_users, frames))
        self.raised_at = frames[0].f_code, stack[-1][1]


def _causes(error: BaseException) -> Iterator[Exception]:
    """The error, then each cause that it only wraps. AutoGraph and Keras raise a new error that quotes the first."""
    while isinstance(error, Exception):
        yield error
        cause = error.__cause__ or error.__context__
        if cause is None or not all(line.strip() in str(error) for line in str(cause).splitlines()):
            return
        error = cause

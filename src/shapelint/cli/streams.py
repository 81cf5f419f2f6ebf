"""The standard streams, which may be closed, full or unbuffered. Output that is lost must not pass for a success."""

from __future__ import annotations

import errno
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TextIO

from shapelint.errors import ShapelintError
from shapelint.render import Page


def prepare_streams() -> None:
    """Python leaves a stream that the shell has closed as ``None``."""
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")  # writing fails, as it does on a closed one
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    if isinstance(sys.stdout, io.TextIOWrapper) and isinstance(sys.stdout.buffer, io.FileIO):
        # Under PYTHONUNBUFFERED, Python drops the rest of a partial write without a word.
        sys.stdout = os.fdopen(sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, closefd=False)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def drain_streams() -> None:
    """Write or drop what is left. If Python's own last flush failed, it would replace the exit status with 120."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            _discard(stream)


def _discard(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show(output: Page | str | bytes) -> None:
    """Write to standard output, and flush it."""
    try:
        if isinstance(output, Page):
            output.write(sys.stdout)
        elif isinstance(output, bytes):
            sys.stdout.buffer.write(output)
        else:
            sys.stdout.write(output)
        sys.stdout.flush()
    except OSError as error:
        if error.errno == (errno.EINVAL if os.name == "nt" else errno.EPIPE):
            raise BrokenPipeError from error
        raise ShapelintError(f"cannot write to standard output: {str(error.strerror).lower()}") from None


def tell(page: Page) -> None:
    """Write to standard error. A failure is ignored, since there is nowhere left to report it."""
    with suppress(OSError):
        page.write(sys.stderr)


def warn(message: str) -> None:
    page = Page()
    page.line(("warning", "bold yellow"), f": {message}")
    tell(page)


def complain(message: str, details: Sequence[str] = ()) -> None:
    page = Page()
    page.line(("error", "bold red"), f": {message}")
    for line in details:
        page.line(f"  {line}")
    tell(page)

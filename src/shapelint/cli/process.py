"""The command as a process: its streams, its exit status, and the ways that it may be cut short."""

from __future__ import annotations

import errno
import gc
import io
import os
import sys
from collections.abc import Sequence

_INTERRUPTED, _PIPE_CLOSED = 130, 141
"""What a shell reports for a process that those signals end."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and give its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    was_collecting = gc.isenabled()
    gc.disable()  # an analysis makes many objects and keeps nearly all of them
    try:
        return _run(argv)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would fail aloud
        return _PIPE_CLOSED
    finally:
        if argv is None:  # the process is about to end, and need not look for garbage on its way out
            gc.freeze()
        if was_collecting:
            gc.enable()


def _run(argv: Sequence[str] | None) -> int:
    """The imports take most of a short run, so they come after the collector is off and Ctrl-C is provided for."""
    from shapelint.cli.commands import UNUSABLE, complain
    from shapelint.cli.parser import build_parser
    from shapelint.cli.settings import describe_failure, users_traceback

    try:
        arguments = build_parser().parse_args(argv)
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except SystemExit as exit:  # after --help, --version or wrong usage
        sys.stdout.flush()
        return UNUSABLE if exit.code else 0
    except BrokenPipeError:
        raise
    except Exception as error:
        if os.name == "nt" and isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename:
            raise BrokenPipeError from error  # as Windows reports it
        complain(describe_failure(error), users_traceback(error))
        return UNUSABLE
    return status

"""The command as a process: its exit status, and the ways that it may be cut short."""

from __future__ import annotations

import gc
from collections.abc import Sequence

_INTERRUPTED, _PIPE_CLOSED = 130, 141
"""The exit statuses that a shell reports for SIGINT and SIGPIPE."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and give its exit status."""
    was_collecting = gc.isenabled()
    gc.disable()  # an analysis makes many objects and keeps nearly all of them
    try:
        return _run(argv)
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        if argv is None:  # the process is about to end, and need not look for garbage on its way out
            gc.freeze()
        if was_collecting:
            gc.enable()


def _run(argv: Sequence[str] | None) -> int:
    """The imports take most of a short run, so they come after the collector is off and Ctrl-C is provided for."""
    from shapelint.cli.commands import UNUSABLE
    from shapelint.cli.settings import describe_failure, users_traceback
    from shapelint.cli.streams import complain, drain_streams, prepare_streams, show

    prepare_streams()
    try:
        status = _dispatch(argv)
        show("")  # flush what the parser has printed
    except BrokenPipeError:
        return _PIPE_CLOSED
    except (Exception, SystemExit) as error:
        complain(describe_failure(error), users_traceback(error))
        return UNUSABLE
    finally:
        drain_streams()
    return status


def _dispatch(argv: Sequence[str] | None) -> int:
    """Parse the arguments and run the command. Only the parser's ``SystemExit`` is treated as a normal exit."""
    from shapelint.cli.commands import CLEAN, UNUSABLE
    from shapelint.cli.parser import build_parser

    try:
        arguments = build_parser().parse_args(argv)
    except SystemExit as exit:  # after --help, --version or wrong usage
        return UNUSABLE if exit.code else CLEAN
    status: int = arguments.run(arguments)
    return status

"""Having TensorFlow trace the user's code, which may fail."""

from __future__ import annotations

import re
from collections.abc import Callable
from traceback import walk_tb
from typing import Any

from shapelint.errors import UsageError
from shapelint.graph.debug_info import SourceLine, users_line

_QUOTED_FRAME = r'(?m)^\s*File "(.+)", line (\d+), in .*\n.*'
"""AutoGraph raises an error anew, with the first one's stack in the message."""
_DECORATION = r"\x1b\[\d+m|in user code:"
_ARGUMENT_LIST = r"(?:Call a|A)rguments received by"
_MAX_REASON = 600


def trace(get_concrete_function: Callable[[], Any], what: str, advice: str) -> Any:
    try:
        return get_concrete_function()
    except Exception as error:
        place = f" at {line}" if (line := line_of(error)) else ""
        raise UsageError(f"{what} cannot be traced{place}: {reason_for(error)}; {advice}") from error


def line_of(error: Exception) -> SourceLine | None:
    frames = [SourceLine(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    frames += [SourceLine(file, int(line)) for file, line in re.findall(_QUOTED_FRAME, str(error))]
    return users_line(frames)


def reason_for(error: Exception) -> str:
    """The error on one line, without the stack and the arguments that AutoGraph and Keras add."""
    text = re.sub(_DECORATION, "", re.sub(_QUOTED_FRAME, "", str(error)))
    text = " ".join(re.split(_ARGUMENT_LIST, text)[0].split()).rstrip(".")
    kind = type(error).__name__
    return f"{kind}: {text.replace(f'{kind}: ', '')[:_MAX_REASON]}"

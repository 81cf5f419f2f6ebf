"""Where nodes came from: the nodes that rewrites made them of, and the code that made those.

None of this affects what a graph means, so whatever is damaged here is passed over.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from google.protobuf.message import DecodeError

from shapelint.graph.node import Node
from shapelint.proto import Message, message_class

_FRAMEWORK = r"""(?x)
    ^<(?!ipython-input) | __autograph_generated_file
    | /shapelint/(api|cli|fit|formats|testing)/ | /shapelint(\.exe)?(/__main__\.py)?$
    | (^|/) (tensorflow(_core|_estimator)?/(python|core|compiler|lite|contrib) | (tf_)?keras/(src|engine|layers)) /
    | -packages/ (tensorflow(_core|_estimator)? | (tf_)?keras | absl | jax | flax | IPython | ipykernel | _pytest) /
    | /(lib/python\d[^/]* | Python\d+/Lib) / (?!(site|dist)-packages/)
"""
_INSTALLED = r"(^|/)(site|dist)-packages/"


class SourceLine(NamedTuple):
    """A line of the program that built a graph. ``file`` is as the graph states it, and need not exist here."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def original_nodes(node: Node, function: str | None) -> list[tuple[str, str | None]]:
    """The name and function of each node that was fused or inlined into ``node``, which lies in ``function``."""
    info = _parse("NodeDef.ExperimentalDebugInfo", node.encoded_origins)
    pairs = zip_longest(info.original_node_names, info.original_func_names)
    return list(dict.fromkeys((name, owner or function) for name, owner in pairs if name))


def record_origins(message: Message, originals: list[Node], function: str | None) -> None:
    """A node that was itself made of others stands for those, since they are what the debug info knows."""
    origins = [origin for node in originals for origin in original_nodes(node, function) or [(node.name, function)]]
    names, functions = zip(*dict.fromkeys(origins))
    info = message.experimental_debug_info
    info.original_node_names[:] = names
    info.original_func_names[:] = [each or "" for each in functions] if any(functions) else []


def users_line(stack: Iterable[SourceLine]) -> SourceLine | None:
    """The last, innermost, frame of the user's own code; failing that, of a library other than the framework."""
    frames = [frame for frame in stack if not _matches(_FRAMEWORK, frame)]
    frames = [frame for frame in frames if not _matches(_INSTALLED, frame)] or frames
    return frames[-1] if frames else None


class StackTraces:
    """A ``GraphDebugInfo`` message, in either of its encodings."""

    def __init__(self, encoded: bytes) -> None:
        self._info = _parse("GraphDebugInfo", encoded)

    def source(self, node: str, function: str | None) -> SourceLine | None:
        """The line that made a node."""
        keys = [f"{node}@{function}"] if function else [f"{node}@", node]
        return users_line(frame for key in keys for frame in self._frames(key))

    def _frames(self, key: str) -> Iterator[SourceLine]:
        info = self._info
        trace = info.traces.get(key)
        if trace is None and key in info.name_to_trace_id:
            trace = info.traces_by_id.get(info.name_to_trace_id[key])
        if trace is None:
            return
        for frame in trace.file_line_cols or map(info.frames_by_id.get, trace.frame_id):
            if frame is not None and 0 <= frame.file_index < len(info.files) and frame.line > 0:
                file = info.files[frame.file_index]  # proto2 lets through what is not UTF-8, as bytes
                yield SourceLine(file if isinstance(file, str) else file.decode(errors="replace"), frame.line)


def _matches(pattern: str, frame: SourceLine) -> bool:
    return re.search(pattern, frame.file.replace("\\", "/")) is not None


def _parse(name: str, encoded: bytes) -> Message:
    try:
        return message_class(name).FromString(encoded)
    except (DecodeError, UnicodeDecodeError):
        return message_class(name)()

"""Device strings, such as ``/job:worker/task:0/device:GPU:1``."""

from __future__ import annotations

import re
from typing import NamedTuple

# What either of TensorFlow's two parsers takes: Python's is the looser about case, and the C++ one about wildcards.
_PART = r"""(?x)
    job:(?P<job>[A-Za-z]\w*|\*)
    | (?P<process>(?:replica|task):(?:\d+|\*))
    | (?:device:(?P<type>[A-Za-z]\w*|\*) | (?P<short_type>(?i:cpu|gpu|tpu|epu|custom)))(?::(?P<index>\d+|\*))?
"""


class Placement(NamedTuple):
    """What a device string asks for. A part that it leaves open is empty."""

    job: str = ""
    type: str = ""
    process: str = ""
    """A replica or a task other than the first, such as ``replica:3``."""
    is_first: bool = True
    """The first device of its type will do."""


def parse_device(text: str) -> Placement | None:
    """``None`` if the string is malformed."""
    job = device_type = process = index = ""
    for part in filter(None, text.split("/")):
        match = re.fullmatch(_PART, part, re.ASCII)
        if match is None:
            return None
        job = match["job"] or job
        device_type = match["type"] or match["short_type"] or device_type
        index = match["index"] or index
        if match["process"] and not _is_first(match["process"].partition(":")[2]):
            process = match["process"]
    return Placement(job.strip("*"), device_type.strip("*").upper(), process, _is_first(index))


def _is_first(index: str) -> bool:
    return not index.strip("0*")

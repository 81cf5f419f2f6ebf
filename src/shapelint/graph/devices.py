"""Device strings, such as ``/job:worker/task:0/device:GPU:1``."""

from __future__ import annotations

import re
from typing import NamedTuple

# What either of TensorFlow's two parsers takes: Python's is the looser about case, and the C++ one about wildcards.
_PART = r"""(?x)
    job:(?P<job>[A-Za-z]\w*|\*)
    | (?:replica|task):(?:\d+|\*)
    | (?:device:(?P<type>[A-Za-z]\w*|\*) | (?P<short_type>(?i:cpu|gpu|tpu|epu|custom)))(?::(?:\d+|\*))?
"""


class Placement(NamedTuple):
    """What a device string asks for. A part that it leaves open is empty."""

    job: str = ""
    type: str = ""


def parse_device(text: str) -> Placement | None:
    """``None`` if the string is malformed."""
    job = device_type = ""
    for part in filter(None, text.split("/")):
        match = re.fullmatch(_PART, part, re.ASCII)
        if match is None:
            return None
        job = match["job"] or job
        device_type = match["type"] or match["short_type"] or device_type
    return Placement(job.strip("*"), device_type.strip("*").upper())

"""The runtimes that a model may be meant for. Each is a `Target`, whose module is imported only when it is used."""

from __future__ import annotations

from importlib import import_module

from shapelint.checks import Target
from shapelint.errors import UsageError
from shapelint.graph import Model

DEFAULT = "tensorflow"
_MODULES = {
    DEFAULT: "tensorflow.target",
    "serving": "serving.target",
    "xla": "xla.target",
    "tflite": "lite.target",
    "tfjs": "tfjs.target",
}
"""For each target's name, the module that defines it as ``TARGET``."""
_BY_FORMAT = {"tfjs": "tfjs"}
"""The formats that only one runtime loads."""
RUNTIMES = tuple(name for name in _MODULES if name not in _BY_FORMAT.values())
"""The runtimes that a user can select with ``--runtime``."""


def runtime_named(runtime: object) -> str:
    if isinstance(runtime, str) and runtime.lower() in RUNTIMES:
        return runtime.lower()
    raise UsageError(f"{runtime!r} is not one of the known runtimes: {', '.join(RUNTIMES)}")


def target_for(model: Model, runtime: str | None) -> Target:
    name = _BY_FORMAT.get(model.format) or runtime or DEFAULT
    target: Target = import_module(f"{__name__}.{_MODULES[name]}").TARGET
    return target

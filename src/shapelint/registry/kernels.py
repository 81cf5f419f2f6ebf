"""Which dtypes TensorFlow has kernels for, as recorded by ``tools/record_kernels.py``.

``kernels.tsv`` has a line for each op that has any: its name, then tab-separated groups of kernels such as
``CPU T=float32,float64 Tidx=int32``. A group stands for every combination of its dtypes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeAlias

from shapelint.errors import UsageError
from shapelint.registry import catalogue

DEVICES = ("CPU", "GPU")
XLA_DEVICES = {"CPU": "XLA_CPU_JIT", "GPU": "XLA_GPU_JIT"}
"""The names under which the ops are recorded that XLA compiles for each device."""

Group: TypeAlias = Mapping[str, list[str]]
"""The dtypes that some kernels take, by attr. An attr that is not there may be anything."""


def device_named(device: object) -> str:
    if isinstance(device, str) and device.upper() in DEVICES:
        return device.upper()
    raise UsageError(f"{device!r} is not one of the known devices: {', '.join(DEVICES)}")


@cache
def _lines() -> dict[str, str]:
    return dict(line.partition("\t")[::2] for line in catalogue.read_lines("kernels.tsv"))


def groups(op: str, device: str) -> list[Group]:
    """Only recorded ops reach the cache, or it would grow with the names of each graph's functions."""
    return _parse_groups(op, device) if op in _lines() else []


@cache
def _parse_groups(op: str, device: str) -> list[Group]:
    fields = [field.split() for field in _lines()[op].split("\t") if field.startswith(device)]
    constraints = [[constraint.split("=") for constraint in field[1:]] for field in fields]
    return [{attr: names.split(",") for attr, names in group} for group in constraints]


def misfits(group: Group, attrs: Mapping[str, Any]) -> list[str]:
    """The attrs for which ``group`` has no kernel."""
    return [attr for attr, allowed in group.items() if not set(dtype_names(attrs.get(attr, ()))) <= set(allowed)]


def dtype_names(value: Any) -> list[str]:
    """The dtypes in the value of a ``type`` or ``list(type)`` attr."""
    return list(map(str, value if isinstance(value, tuple) else [value]))


def describe_lack(op: str, attrs: Mapping[str, Any], devices: Iterable[str], kind: str) -> str:
    """Which kernel is missing, by the attrs that keep the nearest ones from fitting."""
    lack = f"{op} has no {kind} kernel"
    unfit = min((misfits(group, attrs) for device in devices for group in groups(op, device)), key=len, default=[])
    wanted = [f"{attr}={','.join(dtype_names(attrs[attr]))}" for attr in unfit]
    return f"{lack} for {' and '.join(wanted)}" if wanted else lack


def exists(op: str, attrs: Mapping[str, Any], device: str) -> bool:
    return any(not misfits(group, attrs) for group in groups(op, device))

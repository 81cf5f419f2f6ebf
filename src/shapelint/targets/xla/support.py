"""Ops and dtypes that XLA has no kernel for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from shapelint.checks import Finding
from shapelint.checks.locating import group_duplicates
from shapelint.diagnostics import Code, Diagnostic, run_error
from shapelint.registry import catalogue, kernels
from shapelint.rules import BoundOp
from shapelint.targets.xla.compiled import Cluster

_REMOVED = frozenset(["AccumulateNV2", "Identity", "Placeholder", "_Retval"])
"""Ops that a pass replaces or drops before XLA sees them. So are those of dataflow control."""
_HINT = "compute it outside the compiled function, or with other ops"


def check_kernels(cluster: Cluster, device: str | None) -> Iterator[Finding]:
    """Unless the target has only a CPU, a kernel for either device will do."""
    devices = [kernels.XLA_DEVICES["CPU"]] if device == "CPU" else list(kernels.XLA_DEVICES.values())

    @cache
    def lack(op: BoundOp) -> Diagnostic | None:
        if op.name not in catalogue.lines() or op.name in _REMOVED or op.role:
            return None
        if any(kernels.exists(op.name, op.attrs, each) for each in devices):
            return None
        return run_error(Code.NO_KERNEL, kernels.describe_lack(op.name, op.attrs, devices, "XLA"), hint=_HINT)

    return group_duplicates(
        node.finding(diagnostic) for node in cluster.nodes if (diagnostic := lack(node.instance.node.op))
    )

"""Ops, dtypes and attrs that XLA has no kernel for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from shapelint.checks import Finding
from shapelint.checks.locating import group_duplicates
from shapelint.diagnostics import Code, Diagnostic, run_error
from shapelint.registry import AttrDef, catalogue, kernels
from shapelint.registry.xla import Support, support
from shapelint.rules import BoundOp
from shapelint.targets.xla.compiled import Cluster

_REMOVED = frozenset(["AccumulateNV2", "Identity", "Placeholder", "_Retval"])
"""Ops that a pass replaces or drops before XLA sees them. So are those of dataflow control."""
_HINT = "compute it outside the compiled function, or with other ops"


def check_kernels(cluster: Cluster, device: str | None) -> Iterator[Finding]:
    """Find the nodes without an XLA kernel. Unless the target has only a CPU, a kernel for either device counts."""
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


def check_attrs(cluster: Cluster) -> Iterator[Finding]:
    return group_duplicates(
        node.finding(diagnostic) for node in cluster.nodes for diagnostic in _refused_attrs(node.instance.node.op)
    )


def _refused_attrs(op: BoundOp) -> Iterator[Diagnostic]:
    for attr in _choices(op):
        if support(op.name, attr.name, value := op.attrs[attr.name]) is Support.REFUSED:
            yield run_error(Code.NO_KERNEL, f"{op.name} has no XLA kernel for {attr.name}={value}", hint=_HINT)


def untried_attr(op: BoundOp) -> str | None:
    """A choice that XLA was not always seen to take, as ``name=value``. An untried default counts as taken."""
    for attr in _choices(op):
        recorded = support(op.name, attr.name, value := op.attrs[attr.name])
        if recorded is not Support.TAKEN and (recorded or value != attr.default):
            return f"{attr.name}={value}"
    return None


def _choices(op: BoundOp) -> list[AttrDef]:
    """The flags and the enumerations."""
    attrs = op.op_def.attrs if op.op_def else ()
    return [attr for attr in attrs if attr.type == "bool" or (attr.type == "string" and attr.allowed)]

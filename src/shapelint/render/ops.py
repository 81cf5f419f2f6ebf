"""What ``ops`` prints."""

from __future__ import annotations

from collections.abc import Mapping

from shapelint.registry import OpDef, Registry, kernels, releases
from shapelint.registry.spec import spell_arg, spell_attr
from shapelint.render.page import Page

_INFERRED, _OPAQUE, _MISSING = "inferred", "known only at run time", "no shape function"


def render_all(owners: Mapping[str, Registry], only_missing: bool) -> Page:
    rows = [(name, _status(name, owners[name])) for name in sorted(owners)]
    statuses = [status for _, status in rows]
    page = Page()
    page.table([row for row in rows if row[1] == _MISSING or not only_missing], indent="")
    inferred, opaque, missing = map(statuses.count, (_INFERRED, _OPAQUE, _MISSING))
    page.line(f"{len(rows)} ops: {inferred} {_INFERRED}, {opaque} {_OPAQUE}, {missing} with {_MISSING}")
    return page


def render_one(op: OpDef, registry: Registry) -> Page:
    rows = [("input", spell_arg(arg)) for arg in op.inputs]
    rows += [("output", spell_arg(arg)) for arg in op.outputs]
    rows += [("attr", spell_attr(attr)) for attr in op.attrs]
    rows += [("stateful", "yes")] * op.is_stateful
    rows += [("removed", f"in GraphDef version {op.removed_in}")] * (op.removed_in is not None)
    if history := releases.history(op.name):
        if history.with_op:
            rows.append(("releases", f"{min(history.with_op).name} to {max(history.with_op).name}"))
        rows.append(("kernels", ", ".join(each for each in kernels.DEVICES if kernels.groups(op.name, each)) or "none"))
    page = Page()
    page.line((op.name, "bold"))
    page.table([*rows, ("shapes", _status(op.name, registry))])
    for line in op.doc.splitlines():
        page.line(f"  {line}")
    return page


def _status(name: str, registry: Registry) -> str:
    definition = registry.definition(name)
    return _MISSING if definition is None else _OPAQUE if definition.shape is None else _INFERRED

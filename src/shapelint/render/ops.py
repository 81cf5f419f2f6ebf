"""What ``ops`` prints."""

from __future__ import annotations

from shapelint.registry import OpDef, Registry
from shapelint.registry.spec import spell_arg, spell_attr
from shapelint.render.page import Page

_INFERRED, _OPAQUE, _MISSING = "inferred", "known only at run time", "no shape function"


def render_all(registry: Registry, only_missing: bool) -> Page:
    rows = [(name, _status(name, registry)) for name in registry.names()]
    statuses = [status for _, status in rows]
    page = Page()
    page.table([row for row in rows if row[1] == _MISSING or not only_missing], indent="")
    counts = [statuses.count(status) for status in (_INFERRED, _OPAQUE, _MISSING)]
    page.line(
        "{} ops: shapes are inferred for {}, known only at run time for {}, and {} have no shape function".format(
            len(rows), *counts
        )
    )
    return page


def render_one(op: OpDef, registry: Registry) -> Page:
    rows = [("input", spell_arg(arg)) for arg in op.inputs]
    rows += [("output", spell_arg(arg)) for arg in op.outputs]
    rows += [("attr", spell_attr(attr)) for attr in op.attrs]
    rows += [("stateful", "yes")] * op.is_stateful
    rows += [("removed", f"in GraphDef version {op.removed_in}")] * (op.removed_in is not None)
    page = Page()
    page.line((op.name, "bold"))
    page.table([*rows, ("shapes", _status(op.name, registry))])
    for line in op.doc.splitlines():
        page.line(f"  {line}")
    return page


def _status(name: str, registry: Registry) -> str:
    rule = registry.rule(name)
    return _MISSING if rule is None else _OPAQUE if rule.function is None else _INFERRED

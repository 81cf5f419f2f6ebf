"""What ``infer`` prints: a model's contracts, and then its tensors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

from shapelint.contracts.housekeeping import housekeeping
from shapelint.diagnostics import pluralize
from shapelint.render.contracts import add_contracts, alike
from shapelint.render.page import Page
from shapelint.report import Report
from shapelint.report.essentials import essential_functions, essential_nodes
from shapelint.report.interface import Signature
from shapelint.report.report import context_of, plain_contracts
from shapelint.report.tied import tied_functions, tied_tensors
from shapelint.report.twins import twin_signatures
from shapelint.types import TensorType

_T = TypeVar("_T")

_MAX_ELEMENTS_SHOWN = 8
_MAX_IN_INTERFACE = 20


def matching(entries: Mapping[str, _T], patterns: Sequence[str]) -> dict[str, _T]:
    """Those with one of ``patterns`` in their name, in either case and with wildcards; all, if there are none."""
    globs = [f"*{pattern.lower().replace('[', '[[]')}*" for pattern in patterns]
    return {
        name: each for name, each in entries.items() if not globs or any(fnmatchcase(name.lower(), g) for g in globs)
    }


def add_listing(page: Page, report: Report, filters: Sequence[str], functions: Sequence[str], general: bool) -> None:
    """With ``functions``, those functions' tensors take the place of the top level's."""
    shown: list[str] = []  # the contracts whose nodes are listed; without any, all nodes are
    if general:
        _add_general_interface(page, report)
    else:
        add_contracts(page, contracts := plain_contracts(report))
        shown = [] if filters or functions else [keys[0] for keys in alike(contracts)]
    if release := report.oldest_release:
        _add_section(page, "oldest release that loads it", [(f"TensorFlow {release}",)])
    bodies: dict[str, Mapping[str, TensorType]]
    if functions:
        every = report.functions if general else tied_functions(report)
        bodies = {f"function {name}": tensors for name, tensors in matching(every, functions).items()}
    else:
        bodies = {"tensors": report.tensors if general else tied_tensors(report)}
    for title, tensors in bodies.items():
        names = matching(tensors, filters)
        if shown:
            essential = essential_nodes(report, shown)
            names = {name: each for name, each in names.items() if name.rpartition(":")[0] in essential}
        if shown and len(names) < len(tensors):
            title += f" ({len(names)} of {len(tensors)}; --filter '*' lists all)"
        elif filters:
            title += f" ({len(names)} of {len(tensors)})"
        if names or len(bodies) == 1:
            _add_section(page, title, [(name, _spell(tensors[name])) for name in names] or [("none",)])
    if not functions and (sizes := _function_sizes(report)):
        called = essential_functions(report, shown) if shown else sizes
        rows = [(name, pluralize(size, "node")) for name, size in sizes.items() if name in called]
        _add_section(page, "functions (--function NAME looks inside)", _shortened(rows))


def _function_sizes(report: Report) -> dict[str, int]:
    """Counting nodes needs no types, which for every function would take as long as the analysis."""
    context = context_of(report)
    names = context.inference.program.functions if context.needed is None else report.functions
    return {name: len(context.inference.program.functions[name].nodes) for name in names}


def _add_general_interface(page: Page, report: Report) -> None:
    context = context_of(report)
    chores = set() if report.signatures or context.options.outputs else housekeeping(context)
    outputs = {name: tensor for name, tensor in report.outputs.items() if name.rpartition(":")[0] not in chores}
    for title, tensors in (("inputs", report.inputs), ("outputs", outputs)):
        _add_section(page, title, _shortened([(name, str(tensor)) for name, tensor in tensors.items()]))
    twins = twin_signatures(context.model)
    for key, signature in report.signatures.items():
        like = [
            other for other, each in report.signatures.items() if twins[other] == twins[key] and _alike(each, signature)
        ]
        if like[0] != key:
            continue
        sides = (("takes", signature.inputs), ("gives", signature.outputs))
        rows = [(verb, name, str(tensor)) for verb, tensors in sides for name, tensor in tensors.items()]
        _add_section(page, f"signature {', '.join(like)}", rows)
    demands = []
    for each in report.requirements:
        owner = f" in function '{each.function}'" if each.function else ""
        proviso = ", or its result is empty or refused" if each.advisory else ", if it runs" * each.conditional
        demands.append((each.condition, f"for '{each.node}'{owner}{proviso}"))
    _add_section(page, "requirements", demands)


def _alike(a: Signature, b: Signature) -> bool:
    """Whether twins have the same types, but for the names of their inputs' sizes."""
    shapes = [(a.inputs[name].shape, b.inputs[name].shape) for name in a.inputs]
    names = {str(x): y for first, second in shapes if first.rank and second.rank for x, y in zip(first, second)}
    pairs = zip((*a.inputs.values(), *a.outputs.values()), (*b.inputs.values(), *b.outputs.values()))
    return all(str(first.substitute(names)) == str(second) for first, second in pairs)


def _add_section(page: Page, title: str, rows: Sequence[Sequence[str]]) -> None:
    if rows:
        page.line((title, "bold"))
        page.table(rows)
        page.line()


def _shortened(rows: list[tuple[str, str]]) -> list[tuple[str, str]]:
    hidden = len(rows) - _MAX_IN_INTERFACE
    return rows if hidden <= 1 else [*rows[:_MAX_IN_INTERFACE], (f"and {hidden} more", "")]


def _spell(tensor: TensorType) -> str:
    """A type, with the content of a tensor that may hold sizes."""
    text, value = str(tensor), tensor.value
    if value and len(value) <= _MAX_ELEMENTS_SHOWN and tensor.dtype and tensor.dtype.is_integer:
        if tensor.shape.rank == 0:
            text += f" = {value[0]}"
        elif tensor.shape.rank == 1:
            text += f" = {list(value)}"
    return text + " (never computed)" * tensor.dead

"""The command ``simplify``."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from shapelint.api.shape_refiner import ShapeRefiner
from shapelint.cli.settings import STDIN
from shapelint.errors import UsageError
from shapelint.formats.files import is_same
from shapelint.formats.paths import graph_file
from shapelint.registry import Registry
from shapelint.render import Page
from shapelint.simplify import Summary, simplify


def write_simplified(arguments: Namespace, registry: Registry | None) -> Page:
    source, destination = Path(arguments.path), Path(arguments.destination)
    if STDIN in (arguments.path, arguments.destination):
        raise UsageError("simplify reads and writes files, and not standard input or output")
    if arguments.checkpoint and not arguments.freeze:
        raise UsageError("--checkpoint has the values for --freeze, and is of no use without it")
    refiner = ShapeRefiner(source, registry=registry)
    graph = graph_file(source)
    if is_same(destination, graph) or is_same(destination / graph.name, graph):
        raise UsageError(f"{destination} is the same as the input, which is never changed")
    summary = simplify(
        refiner,
        inputs=dict(arguments.input or ()),
        outputs=arguments.output or (),
        freeze=arguments.freeze,
        checkpoint=arguments.checkpoint,
    )
    refiner.save(destination)
    return _page(summary, arguments.destination)


def _page(summary: Summary, destination: str) -> Page:
    page = Page()
    page.line(f"{'':<10}{'before':>14}{'after':>14}")
    for what, before, after in zip(summary.before._fields, summary.before, summary.after):
        page.line(f"{what:<10}{before:>14,}{after:>14,}")
    for kind, count in sorted(summary.rewrites.items()):
        page.line(f"{kind}: {count:,}")
    page.line(f"wrote {destination}")
    return page

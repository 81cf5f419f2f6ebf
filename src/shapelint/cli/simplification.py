"""The command ``simplify``."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from shapelint.api.shape_refiner import ShapeRefiner
from shapelint.cli.settings import STDIN
from shapelint.errors import UsageError
from shapelint.formats.files import is_same, walk
from shapelint.formats.origin import WEIGHTS, files_of
from shapelint.formats.paths import SAVED_MODEL_FILES, graph_file
from shapelint.formats.saving import names_a_file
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
    is_saved_model = graph.name in SAVED_MODEL_FILES
    if is_saved_model and any(files_of(graph.parent, WEIGHTS)) and names_a_file(destination):
        raise UsageError(f"{destination} would lack the SavedModel's variables and assets; give a folder")
    summary = simplify(
        refiner,
        inputs=dict(arguments.input or ()),
        outputs=arguments.output or (),
        freeze=arguments.freeze,
        checkpoint=arguments.checkpoint,
        trust_constants=arguments.trust_constants,
    )
    refiner.save(destination)
    folders = (graph.parent, destination) if is_saved_model and destination.is_dir() else ()
    return _page(summary, [_bytes_in(folder) for folder in folders], arguments.destination)


def _bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in walk(folder) if path.is_file())


def _page(summary: Summary, folder_sizes: list[int], destination: str) -> Page:
    page = Page()
    page.line(f"{'':<10}{'before':>14}{'after':>14}")
    rows = list(zip(summary.before._fields, summary.before, summary.after))
    if folder_sizes:
        rows.append(("folder", folder_sizes[0], folder_sizes[1]))
    for what, before, after in rows:
        page.line(f"{what:<10}{before:>14,}{after:>14,}")
    for kind, count in sorted(summary.rewrites.items()):
        page.line(f"{kind}: {count:,}")
    page.line(f"wrote {destination}")
    return page

"""Checking many paths: which models they stand for, and the result of each."""

from __future__ import annotations

import gc
import os
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from shapelint.cli.configuration import Configuration
from shapelint.cli.globs import Globs
from shapelint.cli.progress import progress_bar
from shapelint.cli.settings import STDIN, Job
from shapelint.formats import find_graphs, owner_of
from shapelint.formats.binary import binary_kind
from shapelint.formats.content import opened
from shapelint.render import FileResult

_MODELS_PER_WORKER = 4
"""Starting a worker costs about as much as checking this many."""


def check_all(
    paths: Sequence[str], configuration: Configuration, workers: int | None, force_exclude: bool
) -> list[tuple[Job, FileResult]]:
    """Each model once, in the order of ``paths`` and within a folder by name."""
    exclude = configuration.file.exclude if configuration.file else Globs(Path())
    sources = [_source(path, exclude, force_exclude) for path in dict.fromkeys(map(_owner, paths))]
    named = {key for source in sources if not source.is_folder for key in source.models}
    jobs: dict[str, Job] = {}
    for source in sources:
        for key, path in source.models.items():
            settings = configuration.settings(path)
            _ = settings.registry  # a faulty plugin is one error, and not one for each file
            if key not in named:  # a search finds other files too
                settings = settings._replace(skip_unrecognized=True)
            jobs.setdefault(key, Job(path, settings))

    results = dict(zip(jobs, _run(list(jobs.values()), workers)))
    checked = [(jobs[key], result) for key, result in results.items() if key in named or not result.skipped]
    for source in sources:
        if source.is_folder and source.is_whole and all(results[key].skipped for key in source.models):
            job = Job(source.path, configuration.settings(source.path))
            checked.append((job, job.run()))  # which says why the folder has no graph
    return checked


class _Subject(NamedTuple):
    """What a path on the command line stands for."""

    path: str
    is_folder: bool
    models: dict[str, str]
    """The paths of its models, keyed by `_identity`."""
    is_whole: bool
    """Nothing was excluded."""


def _source(path: str, exclude: Globs, force_exclude: bool) -> _Subject:
    if path == STDIN:
        return _Subject(path, False, {path: path}, True)
    is_folder = os.path.isdir(path)
    found = kept = list(map(os.fspath, find_graphs(Path(path)))) if is_folder else [path]
    if force_exclude or not exclude.cover(Path(path)):  # an excluded path is checked if it is named
        kept = [model for model in found if not exclude.cover(Path(model))]
    return _Subject(path, is_folder, {_identity(model): model for model in kept}, kept == found)


def _owner(path: str) -> str:
    owner = owner_of(Path(path)) if path != STDIN and os.path.lexists(path) else Path(path)
    return path if owner == Path(path) or _is_graph_named_like_shard(Path(path)) else os.fspath(owner)


def _is_graph_named_like_shard(path: Path) -> bool:
    with suppress(OSError):
        if path.suffix == ".bin" and path.is_file():
            with opened(path) as data:
                return binary_kind(data) is not None
    return False


def _identity(path: str) -> str:
    return os.path.normcase(os.path.realpath(path)) if os.path.exists(path) else path


def _run(jobs: Sequence[Job], workers: int | None) -> list[FileResult]:
    results: dict[Job, FileResult] = {}
    with progress_bar(len(jobs)) as advance, closing(_as_completed(jobs, workers)) as completed:
        for job, result in completed:
            results[job] = result
            advance()
    return [results[job] for job in jobs]


def _as_completed(jobs: Sequence[Job], workers: int | None) -> Generator[tuple[Job, FileResult], None, None]:
    movable = [job for job in jobs if _is_on_disk(str(job.path))]
    workers = min(workers or min(_cores(), len(movable) // _MODELS_PER_WORKER), len(movable))
    if workers > 1:
        from shapelint.cli.workers import run_in_workers

        yield from run_in_workers(movable, workers)
        moved = set(movable)
        jobs = [job for job in jobs if job not in moved]  # a pipe is open in this process alone
    for index, job in enumerate(jobs):
        if index:
            gc.collect(0)  # all that the last analysis made is in the youngest generation
        yield job, job.run()


def _is_on_disk(path: str) -> bool:
    return path != STDIN and (os.path.isfile(path) or os.path.isdir(path))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

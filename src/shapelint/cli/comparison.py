"""Which pairs of versions ``diff`` compares, and the result for each."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from shapelint.api.versions import diff_with
from shapelint.cli.configuration import Configuration
from shapelint.cli.globs import Globs
from shapelint.cli.revision import Repository, Revision, checked_out
from shapelint.cli.settings import Flags, describe_failure
from shapelint.compatibility import KEPT_ENDING
from shapelint.errors import LoadError, NotAGraphError
from shapelint.formats import find_graphs, owner_of
from shapelint.formats.paths import graph_file, is_model, is_unfetched
from shapelint.render.changes import Compared


def compare_paths(old: str | None, new: str | None, settings: Flags, name: str) -> Compared:
    changes = diff_with(settings._replace(signature=None, max_memory=None).analyze, old, new, settings.signature)
    return Compared(name, changes.to_dict()["changes"])


def compare_with_revision(
    name: str, paths: Sequence[str], configuration: Configuration, with_deleted: bool, force_exclude: bool
) -> list[Compared]:
    """Each model once. Whatever goes wrong with one is part of its result, so that the others are still compared."""
    given = [Path(path) for path in paths or ([] if with_deleted else ["."])]
    first = Path(os.path.abspath(given[0] if given else "."))
    repository = Repository(next(folder for folder in (first, *first.parents) if folder.is_dir()))
    exclude = configuration.file.exclude if configuration.file else Globs(Path())
    deleted = repository.deleted_since(name) if with_deleted else []
    if not given and not deleted:  # as at most commits
        return []
    with checked_out(repository, name) as revision:
        named: list[Path] = []
        found = _deleted_models(revision, deleted)
        for path in given:
            place = revision.place_of(path)
            if model := _model_with(place, revision):
                named.append(model)
            else:
                found += sorted({*_search(revision.path_of(place)), *map(revision.path_of, _search(place))})
        named = [_served_as(model, revision) for model in named if not (force_exclude and exclude.cover(model))]
        found = [_served_as(model, revision) for model in found if not exclude.cover(model)]
        results = []
        for model, is_named in (dict.fromkeys(found, False) | dict.fromkeys(named, True)).items():
            settings = configuration.settings(os.fspath(model))
            results.append(_compare(model, revision, settings, settings.skip_unrecognized or not is_named))
        return [result for result in results if result]


def _deleted_models(revision: Revision, files: list[str]) -> list[Path]:
    deleted = {revision.folder / file for file in files}
    places = _search(revision.folder) if deleted else []
    return [revision.path_of(place) for place in places if graph_file(place) in deleted]


def _model_with(place: Path, revision: Revision) -> Path | None:
    """The model that a path is, or is part of, in either version; ``None`` for a folder to search."""
    path = revision.path_of(place)
    for owner in (owner_of(path), revision.path_of(owner_of(place))):
        if owner != path:
            return owner
    is_folder = path.is_dir() or place.is_dir()
    return None if is_folder and not is_model(path) and not is_model(place) else path


def _search(folder: Path) -> list[Path]:
    return find_graphs(folder, KEPT_ENDING) if folder.is_dir() else []


def _served_as(model: Path, revision: Revision) -> Path:
    """A numbered version that only one side has stands for its serving folder, whose newest version is served."""
    is_on_one_side = is_model(model) != is_model(revision.place_of(model))
    return model.parent if model.name.isdecimal() and is_on_one_side else model


def _compare(model: Path, revision: Revision, settings: Flags, may_skip: bool) -> Compared | None:
    """``None`` for a file that was no model in the revision, or else is none now, if that may be passed over."""
    name, place = os.fspath(model), revision.place_of(model)
    old, new = (os.fspath(side) if is_model(side) else None for side in (place, model))
    try:
        if old is None and new is None:
            raise NotAGraphError(f"{name}: there is no such model, neither in the work tree nor in {revision.name}")
        if old is not None:
            revision.fetch(place)
        return compare_paths(old, new, settings, name)
    except Exception as error:
        failure = describe_failure(error)
        never_was_model = isinstance(error, NotAGraphError) and (old is None or failure.startswith(old))
        if may_skip and never_was_model and not is_unfetched(model):
            return None
        failure = failure.replace(os.fspath(revision.folder) + os.sep, f"{revision.name}:")
        return Compared(name, failure=failure if isinstance(error, LoadError) else f"{name}: {failure}")

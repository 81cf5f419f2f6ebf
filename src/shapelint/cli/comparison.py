"""Which pairs of versions ``diff`` compares, and the result for each."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from shapelint.api.versions import diff_with
from shapelint.cli.configuration import Configuration
from shapelint.cli.globs import Globs
from shapelint.cli.repository import Repository
from shapelint.cli.revision import Listing, Revision, may_be_part, unread_submodule
from shapelint.cli.settings import Target, describe_failure, opened
from shapelint.compatibility import KEPT_ENDING, NotCompared
from shapelint.errors import LoadError, NotAGraphError, is_something_else
from shapelint.formats import find_graphs, owner_of
from shapelint.formats.paths import graph_file, is_model, is_unfetched
from shapelint.render.changes import Compared


def fails(compared: Compared, fail_on: str) -> bool:
    """Whether a result gives exit status 1. The configuration's ``error`` stands for ``breaking``."""
    failing = {"breaking", "warning"} if fail_on in ("warning", "not-compared") else {"breaking"}
    is_incomplete = fail_on == "not-compared" and bool(compared.not_compared)
    return is_incomplete or any(change["impact"] in failing for change in compared.changes)


def compare_paths(old: str | None, new: Target | None, configuration: Configuration, name: Target) -> Compared:
    """Compare two versions.

    A shape from a flag limits which requests count, but one from the configuration does not.
    """
    options = configuration.settings(name)._replace(max_memory=None).options
    given_shapes_only = "input" in configuration.flags or "feed" in configuration.flags
    with ExitStack() as stack:
        before, after = (None if side is None else stack.enter_context(opened(side)) for side in (old, new))
        return Compared.of(str(name), diff_with(before, after, options, given_shapes_only).to_dict())


def compare_with_revision(
    name: str, paths: Sequence[str], configuration: Configuration, with_deleted: bool, force_exclude: bool
) -> list[Compared]:
    """Each model once. Whatever goes wrong with one is part of its result, so that the others are still compared."""
    given = [Path(path) for path in paths or ([] if with_deleted else ["."])]
    first = Path(os.path.abspath(given[0] if given else "."))
    repository = Repository.around(next(folder for folder in (first, *first.parents) if folder.is_dir()))
    exclude = configuration.file.exclude if configuration.file else Globs(Path())
    changed = list(repository.changed_since(name)) if with_deleted else []
    if not given and not any(each.is_submodule or may_be_part(each.path) for each in changed):  # as at most commits
        return []
    listing = Listing(repository, name)
    with TemporaryDirectory(prefix="shapelint-") as scratch:
        revision = Revision(listing, Path(scratch))
        named: list[Path] = []
        searched: list[Path] = []
        found = _models_with(listing.changed_files(changed), revision)
        for path in given:
            place = revision.place_of(path)
            if model := _model_with(place, revision):
                named.append(model)
            else:
                searched.append(revision.in_repository(path))
                found += sorted({*_search(revision.path_of(place)), *map(revision.path_of, _search(place))})
        named = [_served_as(model, revision) for model in named if not (force_exclude and exclude.cover(model))]
        found = [_served_as(model, revision) for model in found if not exclude.cover(model)]
        results = []
        for model, is_named in (dict.fromkeys(found, False) | dict.fromkeys(named, True)).items():
            may_skip = configuration.settings(os.fspath(model)).skip_unrecognized or not is_named
            results.append(_compare(model, revision, configuration, may_skip))
        return [*filter(None, results), *_unread_submodules(listing, searched, with_deleted, exclude)]


def _models_with(changed: list[Path], revision: Revision) -> list[Path]:
    """The changed models that pre-commit does not pass to a hook. It omits deleted files, weights and submodules."""
    listing = revision.listing
    unnamed = {
        revision.place_of(path)
        for path in changed
        if path in listing.removed or listing.old[path].repository.root != listing.root
    }
    owners = {owner for place in map(revision.place_of, changed) if (owner := owner_of(place)) != place}
    places = _search(revision.folder) if changed else []
    return [revision.path_of(place) for place in places if place in owners or graph_file(place) in unnamed]


def _unread_submodules(
    listing: Listing, searched: list[Path], with_deleted: bool, exclude: Globs
) -> Iterator[Compared]:
    """The unreadable submodules, which may hold models. One whose commit is unchanged is left out."""
    for submodule in listing.unread_submodules:
        path = Path(os.path.relpath(submodule))
        is_searched = any(submodule.is_relative_to(folder) or folder.is_relative_to(submodule) for folder in searched)
        if (is_searched or with_deleted) and listing.is_changed(submodule) and not exclude.cover(path):
            omitted = NotCompared("the models that it may have had", unread_submodule(listing.name))
            yield Compared(os.fspath(path), not_compared=[omitted.to_dict()])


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
    if not model.name.isdecimal():
        return model
    is_kept = is_model(model) and revision.in_repository(graph_file(model)) not in revision.listing.removed
    return model.parent if is_kept != is_model(revision.place_of(model)) else model


def _compare(model: Path, revision: Revision, configuration: Configuration, may_skip: bool) -> Compared | None:
    """Compare one model. With ``may_skip``, return ``None`` for a file that is a model in neither version."""
    name = os.fspath(model)
    old = new = None
    try:
        old, new = (None if side is None else os.fspath(side) for side in revision.sides(model))
        if old is None and new is None:
            raise NotAGraphError(f"{name}: there is no such model, neither in the work tree nor in {revision.name}")
        return compare_paths(old, new, configuration, name)
    except Exception as error:
        failure = describe_failure(error)
        never_was_model = is_something_else(error) and (old is None or failure.startswith(old))
        if may_skip and never_was_model and not is_unfetched(model):
            return _newly_a_model(new, configuration, name, revision.spell(failure)) if old and new else None
        failure = revision.spell(failure)
        return Compared(name, failure=failure if isinstance(error, LoadError) else f"{name}: {failure}")


def _newly_a_model(new: str, configuration: Configuration, name: str, complaint: str) -> Compared | None:
    """Report a file that is a model only in the new version, since the old file may be a badly damaged model."""
    with suppress(LoadError):
        compare_paths(None, new, configuration, name)
        return Compared(name, not_compared=[NotCompared("the model", f"the old file is none ({complaint})").to_dict()])
    return None

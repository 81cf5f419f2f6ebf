"""The commands. Each takes the parsed arguments and gives an exit status."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from shapelint.api.analyze import analyze
from shapelint.cli.batch import check_all
from shapelint.cli.configuration import configure
from shapelint.cli.settings import STDIN, Flags, Job, Target, opened
from shapelint.cli.streams import complain, show, tell
from shapelint.diagnostics import Severity
from shapelint.diagnostics.spelling import Spelling
from shapelint.errors import UsageError
from shapelint.render import FileResult, Page, render
from shapelint.report.report import context_of, plain_contracts

CLEAN, FAULTY, UNUSABLE = 0, 1, 2


def _settings(arguments: Namespace) -> Flags:
    return configure(arguments).settings(getattr(arguments, "path", None))


def _status(settings: Flags, result: FileResult) -> int:
    return UNUSABLE if result.failure is not None else FAULTY if settings.fails(result) else CLEAN


def check(arguments: Namespace) -> int:
    configuration, objects = configure(arguments), arguments.python or ()
    if not arguments.paths and not objects:
        objects = configuration.file.python if configuration.file else ()
        if not objects:
            raise UsageError("there is nothing to check: give a PATH, or --python MODULE:NAME")
    checked = check_all(arguments.paths, configuration, arguments.jobs, arguments.force_exclude)
    jobs = [Job(each, configuration.settings(each)) for each in dict.fromkeys(objects)]
    checked += [(job, job.run()) for job in jobs]  # here and last, since TensorFlow does not survive a fork
    for _, result in checked:
        if result.failure is not None:
            complain(result.failure, result.traceback)
    show(render(arguments.format, [result for _, result in checked]))
    return max((_status(job.settings, result) for job, result in checked), default=CLEAN)


def infer(arguments: Namespace) -> int:
    from shapelint.cli import listing
    from shapelint.render import json, markdown, text

    settings, filters, functions = _settings(arguments), arguments.filter or (), arguments.function or ()
    if arguments.format == "contract":
        return _print_contracts(arguments.path, settings)
    report = settings.analyze(arguments.path)
    result = settings.result(arguments.path, report)
    if arguments.format == "markdown":
        show(markdown.render(plain_contracts(report)))
        return _status_apart(settings, result)
    for pattern in functions:
        if not listing.matching(report.functions, [pattern]):
            raise UsageError(f"no function matches '{pattern}'{Spelling(report.functions).suggestion(pattern)}")
    if arguments.format == "json":
        document = report.to_dict()
        document["diagnostics"] = [each.to_dict() for each in result.diagnostics]
        bodies = listing.matching(document["functions"], functions)
        document["functions"] = {name: listing.matching(document["functions"][name], filters) for name in bodies}
        document["tensors"] = listing.matching(document["tensors"], filters)
        show(json.dump(document))
    else:
        page = Page()
        listing.add_listing(page, report, filters, functions, arguments.general)
        show(page)
        show(text.render([result]))
    return _status(settings, result)


def _print_contracts(target: Target, settings: Flags) -> int:
    from shapelint.api.versions import document_of
    from shapelint.render import json

    with opened(target) as source:
        report = analyze(source, **settings.options)
        show(json.dump(document_of(source, settings.options, report), levels=4))
    return _status_apart(settings, settings.result(target, report))


def _status_apart(settings: Flags, result: FileResult) -> int:
    """The findings go to standard error, since the output is meant for a file."""
    from shapelint.render import text

    if settings.fails(result):
        tell(text.render([result]))
    return _status(settings, result)


def cost(arguments: Namespace) -> int:
    """Errors are shown too, since they hide the cost of what follows them."""
    from shapelint.render import cost, html, json, text

    settings = _settings(arguments)
    report = settings.analyze(arguments.path)
    plain = report.cost(settings.signature).to_dict()
    result = settings.result(arguments.path, report)
    result = result._replace(diagnostics=tuple(each for each in result.diagnostics if each.severity is Severity.ERROR))
    if arguments.format == "json":
        show(json.dump({**plain, "diagnostics": [each.to_dict() for each in result.diagnostics]}))
    elif arguments.format == "html":
        show(html.render([result._replace(cost=plain)]))
    else:
        page = Page()
        text.add_diagnostics(page, result)
        show(page)
        show(cost.render(plain))
    return _status(settings, result)


def diff(arguments: Namespace) -> int:
    from shapelint.cli.comparison import compare_paths, compare_with_revision, fails
    from shapelint.render import changes

    configuration, paths = configure(arguments), arguments.paths
    if arguments.python:
        if len(paths) != 1 or arguments.against is not None or arguments.deleted:
            raise UsageError("--python is the new version: give one OLD to compare it with")
        compared = [compare_paths(paths[0], arguments.python, configuration, arguments.python)]
    elif arguments.against is not None:
        flags = arguments.deleted, arguments.force_exclude
        compared = compare_with_revision(arguments.against, paths, configuration, *flags)
    elif arguments.deleted or len(paths) != 2 or paths == [STDIN, STDIN]:
        raise UsageError("give an OLD and a NEW version, or --against REV and the paths to compare")
    else:
        compared = [compare_paths(paths[0], paths[1], configuration, paths[1])]
    failures = [each.failure for each in compared if each.failure is not None]
    for failure in failures:
        complain(failure)
    show(getattr(changes, arguments.format)(compared))
    has_failing = any(fails(each, configuration.settings(each.path).fail_on) for each in compared)
    return UNUSABLE if failures else FAULTY if has_failing else CLEAN


def explain(arguments: Namespace) -> int:
    from shapelint.cli import explanation
    from shapelint.report.explain import explain

    context = context_of(_settings(arguments).analyze(arguments.path))
    show(explanation.render(explain(context, arguments.tensor, arguments.function)))
    return CLEAN


def annotate(arguments: Namespace) -> int:
    """The copy is written even if the graph has errors, since the shapes up to them help to find the cause."""
    from shapelint.formats import load
    from shapelint.formats.annotate import Annotator
    from shapelint.render import text
    from shapelint.report.recording import shapes_to_record

    if arguments.path == STDIN:
        raise UsageError("annotate copies a file, and cannot read standard input")
    settings = _settings(arguments)._replace(output=(), signature=None)  # the copy has the whole graph
    source = Path(arguments.path)
    annotator = Annotator(source)
    report = settings.analyze(arguments.path)
    index = [model.tags for model in load(source)].index(context_of(report).model.tags)
    result = settings.result(arguments.path, report)
    if arguments.destination == "-":
        show(annotator.content(shapes_to_record(report), meta_graph=index))
        if result.diagnostics:
            tell(text.render([result]))
        return _status(settings, result)
    annotator.write(Path(arguments.destination), shapes_to_record(report), meta_graph=index)
    page = Page()
    page.line(f"wrote {arguments.destination}")
    if result.diagnostics:
        show(text.render([result]))
    show(page)
    return _status(settings, result)


def simplify(arguments: Namespace) -> int:
    """The configuration's shapes are for analyses, so only those on the command line go into the model."""
    from shapelint.cli.simplification import write_simplified
    from shapelint.simplify import BrokenContractError

    try:
        show(write_simplified(arguments, _settings(arguments).registry))
    except BrokenContractError as error:
        complain(f"{error}; nothing was written")
        return FAULTY
    return CLEAN


def ops(arguments: Namespace) -> int:
    from shapelint.registry.plugins import installed_plugins
    from shapelint.render.ops import render_all, render_one

    registries = (installed_plugins(), _settings(arguments).registry)
    owners, name = {name: registry for registry in registries for name in registry.names()}, arguments.name
    if name is None:
        show(render_all(owners, arguments.missing))
    elif name in owners and (op := owners[name].lookup(name)):
        show(render_one(op, owners[name]))
    else:
        raise UsageError(f"op '{name}' is not registered{Spelling(owners).suggestion(name)}")
    return CLEAN

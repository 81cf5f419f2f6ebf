"""The command line's grammar."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from shapelint.checks.options import bytes_named, library_named
from shapelint.cli import commands
from shapelint.cli.filters import Filter, parse_filter
from shapelint.cli.python_target import parse_target
from shapelint.cli.settings import FAILING
from shapelint.cli.shapes import parse_input
from shapelint.errors import UsageError
from shapelint.registry import kernels, releases
from shapelint.render import FORMATS
from shapelint.targets import RUNTIMES, runtime_named
from shapelint.version import __version__

if TYPE_CHECKING:
    from shapelint.cli.predict_request import PredictRequest

_T = TypeVar("_T")

_PATH = "a GraphDef, MetaGraphDef, SavedModel or TF.js model; - for standard input"
_PYTHON = "import this model, or call this function for one, which runs your code; or load FILE.keras"
_EXAMPLES = {
    "check": [
        "saved_model/ frozen.pb",
        "model.pb --feed image=1,224,224,3 --tf-version 2.8 --device CPU",
        "saved_model/ --request request.json",
        "--python models.resnet:build",
    ],
    "infer": ["model.pb --input image=batch,h,w,3", "saved_model/ --function serve --filter conv"],
    "diff": ["old_model/ new_model/", "model.contract.json saved_model/", "--against origin/main models/"],
    "cost": ["saved_model/", "model.pb --input image=batch,224,224,3 --max-memory 8GB"],
    "explain": ["model.pb logits:0"],
    "annotate": ["model.pb -o with_shapes.pb"],
    "simplify": ["saved_model/ -o simple/ --input ids=1,128 --freeze"],
    "ops": ["Conv2D"],
}
_INFER_FORMATS = ("text", "json", "contract", "markdown")
_DIFF_LEVELS = ("breaking", "warning", "not-compared")
_STATUSES = "exit status: 0 no errors, 1 errors found, 2 unreadable input or wrong usage"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "shapelint",
        description="Infer every tensor's shape in a TensorFlow graph, and find what would fail, without running it.",
        epilog=f"{_examples(*_EXAMPLES)}\n\n{_STATUSES}",
        formatter_class=_formatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"shapelint {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Callable[[Namespace], int], summary: str) -> ArgumentParser:
        subparser = subparsers.add_parser(
            run.__name__,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=_examples(run.__name__),
            formatter_class=_formatter,
            allow_abbrev=False,
        )
        subparser.set_defaults(run=run)
        return subparser

    check = command(commands.check, "report what would fail")
    check.add_argument("paths", nargs="*", metavar="PATH", help=f"{_PATH}; or a folder to search")
    check.add_argument("--python", action="append", type=_target, metavar="MODULE:NAME", help=_PYTHON)
    check.add_argument("--request", type=_request, metavar="FILE", help="the JSON body of a TF Serving predict call")
    check.add_argument("--format", choices=FORMATS, default="text", help="how to print the findings (default: text)")
    check.add_argument("--jobs", "-j", type=_count, metavar="N", help="processes to use (default: up to one per core)")

    infer = command(commands.infer, "state what a model takes and gives, and list every tensor's type")
    _add_path_or_python(infer)
    infer.add_argument("--format", choices=_INFER_FORMATS, default="text", help="(default: text)")
    infer.add_argument("--general", action="store_true", help="give requirements and untied sizes, not contracts")
    infer.add_argument("--filter", action="append", metavar="TEXT", help="list only tensors with this in their name")
    infer.add_argument("--function", action="append", metavar="TEXT", help="look inside functions with this in theirs")

    diff = command(commands.diff, "report what a new version of a model breaks for the clients of an old one")
    diff.add_argument("paths", nargs="*", metavar="PATH", help="OLD and NEW, each a model or a kept contract")
    diff.add_argument("--python", type=_target, metavar="MODULE:NAME", help=f"as NEW, {_PYTHON}")
    diff.add_argument("--against", metavar="REV", help="compare each PATH, or the models in it, with a git revision")
    diff.add_argument(
        "--deleted", action="store_true", help="and the models that lost or changed a part in git's index"
    )
    diff.add_argument("--format", choices=("text", "json", "github"), default="text", help="(default: text)")
    diff.add_argument("--fail-on", choices=_DIFF_LEVELS, help="the least that gives exit status 1 (default: breaking)")
    for each in (check, diff):
        each.add_argument("--skip-unrecognized", action="store_true", help="pass over files that are not graphs")
        each.add_argument("--force-exclude", action="store_true", help="apply the configured excludes to PATH too")

    cost = command(commands.cost, "count parameters and multiply-adds, and estimate peak memory")
    _add_path_or_python(cost)
    cost.add_argument("--format", choices=("text", "json", "html"), default="text", help="(default: text)")
    for each in (check, cost):
        each.add_argument("--max-memory", type=_bytes, metavar="8GB", help="what one run may take, by the estimate")

    explain = command(commands.explain, "show where each dim of a tensor came from, or why it is unknown")
    explain.add_argument("path", metavar="PATH", help=_PATH)
    explain.add_argument("tensor", metavar="TENSOR", help="node, node:1, or a name in a signature")
    explain.add_argument("--function", metavar="NAME", help="the function that has the tensor")

    annotate = command(commands.annotate, "write a copy with the inferred shapes in _output_shapes")
    annotate.add_argument("path", metavar="PATH", help="a GraphDef, MetaGraphDef or SavedModel")
    annotate.add_argument(
        "-o", dest="destination", required=True, metavar="OUT", help="the copy; - for standard output"
    )

    simplify = command(commands.simplify, "write a copy that does less and gives the same results")
    simplify.add_argument("path", metavar="PATH", help="a GraphDef, MetaGraphDef or SavedModel")
    add = simplify.add_argument
    add("-o", dest="destination", required=True, metavar="OUT", help="the copy")
    add("--input", action="append", type=_input, metavar="NAME=SHAPE", help="fix or open an input's sizes")
    add("--trust-constants", action="store_true", help="change a size although a constant may stand for it")
    add("--output", action="append", metavar="NAME", help="keep only what this tensor, or a signature, needs")
    add("--freeze", action="store_true", help="turn the variables that nothing writes into constants")
    add("--checkpoint", type=Path, metavar="PATH", help="their values, for a graph that has none beside it")

    ops = command(commands.ops, "list the registered ops, or show one's signature")
    ops.add_argument("name", nargs="?", metavar="NAME")
    ops.add_argument("--missing", action="store_true", help="list only the ops that have no shape function")

    for each in (check, infer, diff, cost, explain, annotate):
        _add_model_flags(each, may_prune=each is not annotate)
    for each in (check, infer):
        _add_finding_flags(each)
    for each in (check, infer, diff, cost, explain, annotate, simplify, ops):
        _add_registry_flags(each)
        _add_configuration_flags(each)
    return parser


def _formatter(prog: str) -> RawDescriptionHelpFormatter:
    """A formatter of fixed width. To get the terminal's width, argparse would import compression libraries."""
    return RawDescriptionHelpFormatter(prog, max_help_position=26, width=100)


def _examples(*names: str) -> str:
    return "\n".join(["examples:", *(f"  shapelint {name} {rest}" for name in names for rest in _EXAMPLES[name])])


def _add_path_or_python(parser: ArgumentParser) -> None:
    """Add ``PATH`` and ``--python``. Both are stored as ``path``, since `Flags` takes either kind of target."""
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("path", nargs="?", default=SUPPRESS, metavar="PATH", help=_PATH)
    add("--python", dest="path", type=_target, metavar="MODULE:NAME", help=_PYTHON)


def _add_model_flags(parser: ArgumentParser, may_prune: bool) -> None:
    add = parser.add_argument_group("how the model is used").add_argument
    add("--input", action="append", type=_input, metavar="NAME=SHAPE", help="a fed tensor, as in image=batch,224,?,3")
    add("--feed", action="append", type=_input, metavar="NAME=SHAPE", help="the same for a request, which must fit")
    if may_prune:
        add("--output", action="append", metavar="NAME", help="analyse only what this tensor needs")
        add("--signature", metavar="KEY", help="analyse only what this signature needs")
    add("--tags", action="extend", type=_words, metavar="TAG,...", help="analyse only the MetaGraph with these tags")
    add("--tf-version", type=_release, metavar="X.Y", help="the TensorFlow release that is to load it")
    add("--device", type=_device, metavar="CPU|GPU", help="what it is to run on")
    add("--runtime", type=_runtime, metavar="NAME", help=f"what is to run it: {', '.join(RUNTIMES)}")
    add("--library", action="append", type=_library, metavar="NAME", help="a package of ops that the runtime has")
    add("--checkpoint", type=Path, metavar="PATH", help="the checkpoint that it is to restore")


def _add_finding_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("what is reported").add_argument
    add("--select", action="extend", type=_filters, metavar="CODE[:NODES],...", help="report only these codes")
    add("--ignore", action="extend", type=_filters, metavar="CODE[:NODES],...", help="leave out these codes")
    add("--fail-on", choices=FAILING, help="the least severity that gives exit status 1 (default: error)")
    add("--source-root", type=_folder, metavar="DIR", help="where the code that built the graph is")


def _add_registry_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("custom ops").add_argument
    add("--ops", action="append", metavar="FILE", help="an OpList with their signatures, text or binary")
    add("--plugin", action="append", metavar="MODULE", help="a module whose register(registry) declares them")


def _add_configuration_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("configuration").add_mutually_exclusive_group().add_argument
    add("--config", type=Path, metavar="FILE", help="instead of the nearest shapelint.toml or pyproject.toml")
    add("--no-config", action="store_true", help="read no configuration file")


def _type(parse: Callable[[str], _T]) -> Callable[[str], _T]:
    """``parse`` as an argparse type that shows its own error message instead of argparse's."""

    def checked(text: str) -> _T:
        try:
            return parse(text)
        except UsageError as error:
            raise ArgumentTypeError(str(error)) from None

    return checked


_input, _device = _type(parse_input), _type(kernels.device_named)
_target, _bytes = _type(parse_target), _type(bytes_named)
_runtime, _library = _type(runtime_named), _type(library_named)


@_type
def _release(text: str) -> str:
    return releases.named(text).name


@_type
def _request(path: str) -> PredictRequest:
    from shapelint.cli.predict_request import read_request

    return read_request(Path(path))


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


@_type
def _filters(text: str) -> list[Filter]:
    return list(map(parse_filter, _words(text)))


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise ArgumentTypeError(f"'{text}' is not a folder")
    return Path(text)

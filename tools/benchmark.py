"""Measure shapelint, beside TensorFlow where that is installed. Every measurement is made in a new process.

    python tools/benchmark.py analyze MODEL...    CPU time a node, against tf.import_graph_def and the C++ importer
    python tools/benchmark.py process MODEL       a whole `shapelint check`, against importing TensorFlow and the graph
    python tools/benchmark.py infer MODEL...      a whole `shapelint infer`, contracts included, against `check`
    python tools/benchmark.py contracts           the same on graphs of many inputs or signatures, in CPU time
    python tools/benchmark.py text GRAPH...       reading text, against protobuf's text_format
    python tools/benchmark.py many MODEL...       `shapelint check` on hundreds of files, by number of jobs
    python tools/benchmark.py freeze [MODEL...]   a whole process that freezes ResNet-50, or these, against TensorFlow's
    python tools/benchmark.py growth              whether ten times the input takes at most 13 times the time and memory
    python tools/benchmark.py weights | scale | edits | explosive        on graphs made for the purpose

Peak memory comes from the operating system's accounting of child processes, so this script needs a Unix.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import growth_rates
import scaling
import synthetic

import shapelint
from shapelint.checks.locating import all_nodes
from shapelint.formats import load

TIMED = Path(__file__).with_name("timed.py")
MIN_NODES = 500
MAX_INFER_TO_CHECK = 3
"""How many times as long as `check` it may take to `infer` a graph of many inputs."""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    status: int
    output: str
    cpu_seconds: float


def run(*command: object) -> Run:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Run(seconds, megabytes, process.returncode, output.read(), usage.ru_utime + usage.ru_stime)


_Key = TypeVar("_Key")
_Result = TypeVar("_Result", float, Run)


def fastest_in_turn(repeats: int, measurements: Mapping[_Key, Callable[[], _Result]]) -> dict[_Key, _Result]:
    """Each round times everything once, so that a slow spell of the machine does not spoil all repeats of a figure."""
    rounds = [{key: measure() for key, measure in measurements.items()} for _ in range(repeats)]
    return {key: min(results[key] for results in rounds) for key in measurements}


def fastest(repeats: int, *command: object) -> Run:
    return min(run(*command) for _ in range(repeats))


def check(*arguments: object, repeats: int = 1) -> Run:
    return fastest(repeats, sys.executable, "-m", "shapelint", "check", *arguments)


def written(path: Path, generator: str) -> Path:
    """A file made by an expression over `synthetic`, in another process: a child inherits its parent's peak memory."""
    script = f"from synthetic import *; import sys; open(sys.argv[1], 'wb').writelines({generator})"
    subprocess.run([sys.executable, "-c", script, path], cwd=Path(__file__).parent, check=True)
    return path


class GraphFile(NamedTuple):
    path: Path
    nodes: int
    is_transformer_or_training: bool


def graph_file(path: Path) -> GraphFile:
    """A transformer has attention, a softmax between batched products. A training graph has an optimizer's updates."""
    model = load(path)[0]
    ops = [node.op for node in all_nodes(model.graph)]
    has_attention = "Softmax" in ops and any(op.startswith(("BatchMatMul", "Einsum")) for op in ops)
    has_updates = any(re.match("(Resource)?(Sparse)?Apply", op) for op in ops)
    return GraphFile(model.path, len(ops), has_attention or has_updates)


def cpu_seconds(python: str, work: str, *paths: Path) -> list[float]:
    """How long one of the functions of `timed` takes on each file, all in one new process."""
    result = run(python, TIMED, work, *paths)
    if result.status:
        sys.exit(f"'{work}' failed under {python} on {' or '.join(map(str, paths))}")
    return json.loads(result.output)["efforts"]


def last_cpu_seconds(python: str, work: str, *paths: Path) -> float:
    """The time for the last file. Any before it only warm the process up."""
    return cpu_seconds(python, work, *paths)[-1]


def analyze(args: argparse.Namespace, _: Path) -> None:
    """Each graph's first analysis, in a process that has analysed one other: the graph before it in the list."""
    graphs = [graph for graph in map(graph_file, args.paths) if graph.nodes >= MIN_NODES]
    ours = {"analyze": (sys.executable, "analyze"), "with_lints": (sys.executable, "with_lints")}
    if args.compiled:
        ours["compiled"] = (args.compiled, "analyze")
    theirs = {} if args.alone else {work: (args.tensorflow, work) for work in ("import_graph_def", "import_in_cpp")}
    contenders = ours | theirs
    measurements = {
        (graph, label): partial(last_cpu_seconds, python, work, graphs[index - 1].path, graph.path)
        for index, graph in enumerate(graphs)
        for label, (python, work) in contenders.items()
    }
    seconds = fastest_in_turn(args.repeats, measurements)
    rows = {graph: {label: seconds[graph, label] / graph.nodes * 1e6 for label in contenders} for graph in graphs}
    print(f"{'us a node':<40} {'nodes':>7}", *(f"{label:>16}" for label in contenders))
    for graph, row in rows.items():
        name = str(graph.path)[-38:] + (" *" if graph.is_transformer_or_training else "")
        print(f"{name:<40} {graph.nodes:>7}", *(f"{each:>16.1f}" for each in row.values()))
    print_means("all", list(rows.values()))
    print_means("* transformers and training", [rows[each] for each in graphs if each.is_transformer_or_training])


def print_means(title: str, rows: list[dict[str, float]]) -> None:
    """Each contender's mean, and how many times as fast as `tf.import_graph_def` that is."""
    if rows:
        means = {label: statistics.geometric_mean(row[label] for row in rows) for label in rows[0]}
        baseline = means.get("import_graph_def")
        cells = [f"{mean:.1f} ({baseline / mean:.2f}x)" if baseline else f"{mean:.1f}" for mean in means.values()]
        print(f"{f'{title}: geometric mean of {len(rows)}':<48}", *(f"{cell:>16}" for cell in cells))


def process(args: argparse.Namespace, _: Path) -> None:
    for path in args.paths:
        file, nodes, _ = graph_file(path)
        builds = {"pure": sys.executable} | ({"compiled": args.compiled} if args.compiled else {})
        measurements = {
            build: partial(fastest, 3, python, "-m", "shapelint", "check", path) for build, python in builds.items()
        }
        measurements["tensorflow"] = partial(run, args.tensorflow, TIMED, "import_graph_def", file)
        runs = fastest_in_turn(args.repeats, measurements)
        for build in builds:
            print(f"{path} ({nodes} nodes), {build}: {compared(path, runs[build], runs['tensorflow'])}")


def compared(path: Path, ours: Run, theirs: Run) -> str:
    if ours.status or theirs.status:
        sys.exit(f"{path}: shapelint exited with {ours.status}, TensorFlow with {theirs.status}")
    return (
        f"{ours.seconds:.3f} s and {ours.megabytes:.0f} MB, against {theirs.seconds:.2f} s "
        f"and {theirs.megabytes:.0f} MB: {theirs.seconds / ours.seconds:.1f}x faster in "
        f"1/{theirs.megabytes / ours.megabytes:.0f} of the memory"
    )


def infer(args: argparse.Namespace, _: Path) -> None:
    for path in args.paths:
        checked = check(path, repeats=3 * args.repeats)
        inferred = fastest(3 * args.repeats, sys.executable, "-m", "shapelint", "infer", path)
        if checked.status or inferred.status:
            sys.exit(f"{path}: check exited with {checked.status}, and infer with {inferred.status}")
        ratio = inferred.seconds / checked.seconds
        print(f"{path}: infer {inferred.seconds:.3f} s, check {checked.seconds:.3f} s: {ratio:.2f}x")


def contracts(args: argparse.Namespace, folder: Path) -> None:
    """Each signature has a contract of its own to work out and to print, so those rows have no limit."""
    too_slow = []
    limited = {scaling.summed_inputs: 500, scaling.cached_decoder: 240}
    for fill, count in {**limited, scaling.signatures: 1000, scaling.demanding_signatures: 300}.items():
        model = folder / fill.__name__
        model.mkdir()
        fill(model, count)
        commands = {each: partial(process_cpu_seconds, each, next(model.iterdir())) for each in ("check", "infer")}
        checked, inferred = fastest_in_turn(args.repeats, commands).values()
        print(
            f"{fill.__name__:<20} {count:>5}: infer {inferred:.2f} s, check {checked:.2f} s: {inferred / checked:.1f}x"
        )
        if fill in limited and inferred > MAX_INFER_TO_CHECK * checked:
            too_slow.append(fill.__name__)
    if too_slow:
        sys.exit(f"more than {MAX_INFER_TO_CHECK} times as long as check: {', '.join(too_slow)}")


def process_cpu_seconds(command: str, path: Path) -> float:
    result = run(sys.executable, "-m", "shapelint", command, path, "--no-config")
    if result.status:
        sys.exit(f"'{command}' exited with {result.status} on {path}")
    return result.cpu_seconds


def text(args: argparse.Namespace, _: Path) -> None:
    megabytes = sum(path.stat().st_size for path in args.paths) / 1e6
    fast, slow = (
        min(sum(cpu_seconds(sys.executable, work, *args.paths)) for _ in range(args.repeats))
        for work in ("read_text", "read_text_with_protobuf")
    )
    print(f"{megabytes:.1f} MB: {megabytes / fast:.1f} MB/s, against {megabytes / slow:.1f} MB/s: {slow / fast:.1f}x")


def many(args: argparse.Namespace, folder: Path) -> None:
    files = [graph_file(path).path for path in args.paths]
    for index in range(300):
        shutil.copy(files[index % len(files)], folder / f"{index}.pb")
    for jobs in sorted({1, os.cpu_count() or 1}):
        print(f"300 files, --jobs {jobs}: {check(folder, '--jobs', jobs, repeats=args.repeats).seconds:.1f} s")


def freeze(args: argparse.Namespace, folder: Path) -> None:
    if not args.paths and run(args.tensorflow, TIMED, "export_resnet", folder / "resnet50").status:
        sys.exit(f"Keras cannot export ResNet-50 under {args.tensorflow}")
    for path in args.paths or [folder / "resnet50"]:
        contenders = {"freeze": sys.executable, "freeze_with_tensorflow": args.tensorflow}
        measurements = {work: partial(run, python, TIMED, work, path) for work, python in contenders.items()}
        ours, theirs = fastest_in_turn(args.repeats, measurements).values()
        print(f"{path.name}: {compared(path, ours, theirs)}")


def weights(args: argparse.Namespace, folder: Path) -> None:
    result = check(written(folder / "graph.pb", "frozen_layers(1024)"), repeats=args.repeats)
    print(f"1 GB of weights: {result.seconds:.2f} s, {result.megabytes:.0f} MB, exit {result.status}")


def scale(args: argparse.Namespace, folder: Path) -> None:
    paths = {size: written(folder / f"{size}.pb", f"[chain({size})]") for size in (100_000, 1_000_000)}
    results = fastest_in_turn(args.repeats, {size: partial(check, path) for size, path in paths.items()})
    for size, result in results.items():
        print(f"{size} nodes in reverse order: {result.seconds:.2f} s, {result.megabytes:.0f} MB, exit {result.status}")
    print(f"ratio of the times: {results[1_000_000].seconds / results[100_000].seconds:.1f}")


def growth(args: argparse.Namespace, folder: Path) -> None:
    cases = [case for case in growth_rates.CASES if re.search(args.only, case.name)]
    if not cases:
        sys.exit(f"no case matches '{args.only}'")
    pythons = {"jax": args.jax, "tensorflow": args.tensorflow}
    if too_steep := growth_rates.too_steep(cases, folder, pythons, 1 if args.calls else args.repeats, args.calls):
        sys.exit(f"more than {growth_rates.MAX_GROWTH} times as much: {', '.join(too_steep)}")


def edits(args: argparse.Namespace, _: Path) -> None:
    size = 100_000
    refiner = shapelint.ShapeRefiner(synthetic.chain(size))
    for changed in (1, 10, 100, 1000, 10_000, size):
        start = time.process_time()
        refiner.set_shape(f"n{size - changed}", [f"batch{changed}", 8])
        count = len(refiner.propagate())
        print(f"set_shape and propagate, {count} of {size} nodes change: {(time.process_time() - start) * 1e3:.2f} ms")


def explosive(args: argparse.Namespace, folder: Path) -> None:
    commands = {}
    for generator in synthetic.EXPLOSIVE:
        path = written(folder / f"{generator.__name__}.pb", f"[{generator.__name__}()]")
        commands |= {f"{generator.__name__} {each}": [each, path] for each in ("check", "infer", "cost")}
    writer = [sys.executable, "-m", "tools.explosive_files", folder]
    commands |= json.loads(subprocess.check_output(writer, cwd=Path(__file__).parent.parent))
    for name, words in commands.items():
        if re.search(args.only, name):
            seconds, megabytes, status, *_ = fastest(args.repeats, sys.executable, "-m", "shapelint", *words)
            print(f"{name:<30} {seconds:.2f} s, {megabytes:.0f} MB, exit {status}", flush=True)


def main() -> None:
    on_files = (analyze, process, infer, text, many)
    benchmarks = {
        each.__name__: each for each in (*on_files, contracts, freeze, weights, scale, growth, edits, explosive)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--tensorflow", default=sys.executable, metavar="PYTHON", help="a Python that has TensorFlow")
    parser.add_argument("--compiled", metavar="PYTHON", help="one that has the compiled build, for analyze and process")
    parser.add_argument("--jax", default=sys.executable, metavar="PYTHON", help="a Python that has JAX, for growth")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases of growth or explosive to run")
    parser.add_argument("--calls", action="store_true", help="let growth count function calls, which no load affects")
    parser.add_argument("--alone", action="store_true", help="leave TensorFlow out of analyze, which is far quicker")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest of this many runs counts")
    args = parser.parse_args()
    if benchmarks[args.benchmark] in on_files and not args.paths:
        parser.error(f"{args.benchmark} needs the paths of some graphs")
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[args.benchmark](args, Path(folder))


if __name__ == "__main__":
    main()

"""Measure shapelint, beside TensorFlow where that is installed. Every measurement is made in a new process.

    python tools/benchmark.py analyze MODEL...    CPU time a node, against tf.import_graph_def
    python tools/benchmark.py process MODEL       a whole `shapelint check`, against importing TensorFlow and the graph
    python tools/benchmark.py text GRAPH...       reading text, against protobuf's text_format
    python tools/benchmark.py many MODEL...       `shapelint check` on hundreds of files, by number of jobs
    python tools/benchmark.py weights | scale | edits | explosive        on graphs made for the purpose

Peak memory comes from the operating system's accounting of child processes, so this script needs a Unix.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import synthetic

import shapelint
from shapelint.formats import load

MIN_NODES = 500

_TENSORFLOW_IMPORT = """
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
def work(data, is_saved_model):
    graph = SavedModel.FromString(data).meta_graphs[0].graph_def if is_saved_model else GraphDef.FromString(data)
    with tf.Graph().as_default():
        tf.import_graph_def(graph, name="")
"""
_SHAPELINT_ANALYZE = """
import shapelint
def work(data, is_saved_model):
    shapelint.analyze(data).ok
"""
_TIME_EACH = """
import json, pathlib, sys, time
seconds = []
for path in map(pathlib.Path, sys.argv[1:]):
    data, start = path.read_bytes(), time.process_time()
    work(data, path.name == "saved_model.pb")
    seconds.append(time.process_time() - start)
print(json.dumps(seconds))
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    status: int
    output: str


def run(*command: object) -> Run:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        return Run(
            seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), process.returncode, output.read()
        )


def fastest(repeats: int, *command: object) -> Run:
    return min(run(*command) for _ in range(repeats))


def check(*arguments: object, repeats: int = 1) -> Run:
    return fastest(repeats, sys.executable, "-m", "shapelint", "check", *arguments)


def written(folder: Path, generator: str) -> Path:
    """A file made by an expression over `synthetic`, in another process: a child inherits its parent's peak memory."""
    script = f"from synthetic import *; import sys; open(sys.argv[1], 'wb').writelines({generator})"
    subprocess.run([sys.executable, "-c", script, folder / "graph.pb"], cwd=Path(__file__).parent, check=True)
    return folder / "graph.pb"


def graph_file_and_size(path: Path) -> tuple[Path, int]:
    model = load(path)[0]
    return model.path, len(model.graph.nodes) + sum(len(function.nodes) for function in model.graph.functions)


def analyze(args: argparse.Namespace, _: Path) -> None:
    """Each graph's first analysis, in a process that has analysed one other: the graph before it in the list."""
    graphs = [(file, nodes) for file, nodes in map(graph_file_and_size, args.paths) if nodes >= MIN_NODES]
    rows = []
    print(f"{'us a node':<50} {'nodes':>7} {'shapelint':>10} {'TensorFlow':>10}")
    for index, (file, nodes) in enumerate(graphs):
        row = []
        for python, work in ((sys.executable, _SHAPELINT_ANALYZE), (args.tensorflow, _TENSORFLOW_IMPORT)):
            runs = [run(python, "-c", work + _TIME_EACH, graphs[index - 1][0], file) for _ in range(args.repeats)]
            row.append(min(json.loads(each.output)[1] for each in runs) / nodes * 1e6)
        rows.append(row)
        print(f"{str(file)[-50:]:<50} {nodes:>7} {row[0]:>10.1f} {row[1]:>10.1f}", flush=True)
    ours, theirs = map(statistics.geometric_mean, zip(*rows))
    print(f"{'geometric mean':<58} {ours:>10.1f} {theirs:>10.1f}   {theirs / ours:.1f}x")


def process(args: argparse.Namespace, _: Path) -> None:
    for path in args.paths:
        file, nodes = graph_file_and_size(path)
        ours = check(path, repeats=3 * args.repeats)
        theirs = fastest(args.repeats, args.tensorflow, "-c", _TENSORFLOW_IMPORT + _TIME_EACH, file)
        if ours.status or theirs.status:
            sys.exit(f"{path}: shapelint exited with {ours.status}, TensorFlow with {theirs.status}")
        print(
            f"{path} ({nodes} nodes): {ours.seconds:.3f} s and {ours.megabytes:.0f} MB, against {theirs.seconds:.2f} s "
            f"and {theirs.megabytes:.0f} MB: {theirs.seconds / ours.seconds:.1f}x faster in "
            f"1/{theirs.megabytes / ours.megabytes:.0f} of the memory"
        )


def text(args: argparse.Namespace, _: Path) -> None:
    ours = "from shapelint.formats import load\ndef work(data, _): load(data)"
    theirs = (
        "from google.protobuf import text_format\nfrom shapelint.proto import message_class\n"
        "def work(data, _): text_format.Parse(data, message_class('GraphDef')(), allow_unknown_field=True)"
    )
    megabytes = sum(path.stat().st_size for path in args.paths) / 1e6
    fast, slow = (
        min(
            sum(json.loads(run(sys.executable, "-c", work + _TIME_EACH, *args.paths).output))
            for _ in range(args.repeats)
        )
        for work in (ours, theirs)
    )
    print(f"{megabytes:.1f} MB: {megabytes / fast:.1f} MB/s, against {megabytes / slow:.1f} MB/s: {slow / fast:.1f}x")


def many(args: argparse.Namespace, folder: Path) -> None:
    files = [graph_file_and_size(path)[0] for path in args.paths]
    for index in range(300):
        shutil.copy(files[index % len(files)], folder / f"{index}.pb")
    for jobs in sorted({1, os.cpu_count() or 1}):
        print(f"300 files, --jobs {jobs}: {check(folder, '--jobs', jobs, repeats=args.repeats).seconds:.1f} s")


def weights(args: argparse.Namespace, folder: Path) -> None:
    result = check(written(folder, "frozen_layers(1024)"), repeats=args.repeats)
    print(f"1 GB of weights: {result.seconds:.2f} s, {result.megabytes:.0f} MB, exit {result.status}")


def scale(args: argparse.Namespace, folder: Path) -> None:
    results = {size: check(written(folder, f"[chain({size})]"), repeats=args.repeats) for size in (100_000, 1_000_000)}
    for size, result in results.items():
        print(f"{size} nodes in reverse order: {result.seconds:.2f} s, {result.megabytes:.0f} MB, exit {result.status}")
    print(f"ratio of the times: {results[1_000_000].seconds / results[100_000].seconds:.1f}")


def edits(args: argparse.Namespace, _: Path) -> None:
    size = 100_000
    refiner = shapelint.ShapeRefiner(synthetic.chain(size))
    for changed in (1, 10, 100, 1000, 10_000, size):
        start = time.process_time()
        refiner.set_shape(f"n{size - changed}", [f"batch{changed}", 8])
        count = len(refiner.propagate())
        print(f"set_shape and propagate, {count} of {size} nodes change: {(time.process_time() - start) * 1e3:.2f} ms")


def explosive(args: argparse.Namespace, folder: Path) -> None:
    for generator in synthetic.EXPLOSIVE:
        result = check(written(folder, f"[{generator.__name__}()]"), repeats=args.repeats)
        print(
            f"{generator.__name__:<22} {result.seconds:.2f} s, {result.megabytes:.0f} MB, exit {result.status}",
            flush=True,
        )


def main() -> None:
    benchmarks = {each.__name__: each for each in (analyze, process, text, many, weights, scale, edits, explosive)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--tensorflow", default=sys.executable, metavar="PYTHON", help="a Python that has TensorFlow")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest of this many runs counts")
    args = parser.parse_args()
    if benchmarks[args.benchmark] in (analyze, process, text, many) and not args.paths:
        parser.error(f"{args.benchmark} needs the paths of some graphs")
    with tempfile.TemporaryDirectory() as folder:
        benchmarks[args.benchmark](args, Path(folder))


if __name__ == "__main__":
    main()

"""The work that the benchmark times: ``python timed.py WORK PATH...`` prints what it takes for each path, as JSON.

Each function does what is not to be timed, such as importing and reading, and gives back the rest. They import for
themselves, since the Python that has TensorFlow need not have shapelint.
"""

import argparse
import json
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

Work = Callable[[], object]


def analyze(path: Path) -> Work:
    from shapelint import analyze

    data = path.read_bytes()
    return lambda: analyze(data).ok


def with_lints(path: Path) -> Work:
    """Reading the diagnostics runs the checks that only warn, too."""
    from shapelint import analyze

    data = path.read_bytes()
    return lambda: analyze(data).diagnostics


def _command(*words: object) -> Work:
    from shapelint import analyze  # noqa: F401  (loads the whole library)
    from shapelint.cli import commands, main

    def work() -> None:
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
            status = main([*map(str, words), "--no-config"])
        if status > commands.FAULTY:
            sys.exit(status)

    return work


def _model(folder: Path) -> Path:
    graph = folder / "graph.pb"
    return graph if graph.exists() else folder


def check(folder: Path) -> Work:
    """With the format that says the most."""
    return _command("check", folder, "--format", "json")


def infer(folder: Path, runtime: str | None = None) -> Work:
    """It does all that ``check`` does, and then asks the target about the contract's walk too."""
    return _command("infer", _model(folder), *(["--runtime", runtime] if runtime else []))


def simplify(folder: Path) -> Work:
    simple = folder / "simple"
    simple.unlink(missing_ok=True)
    return _command("simplify", _model(folder), "-o", simple)


def cost(folder: Path) -> Work:
    return _command("cost", folder / "graph.pb")


def diff(folder: Path) -> Work:
    return _command("diff", folder / "graph.pb", folder / "narrower.pb")


def violations(folder: Path, as_arrays: bool = False) -> Work:
    """Reading a kept contract, and holding a request to it."""
    from shapelint import load_contracts

    request = json.loads((folder / "request.json").read_bytes())
    if as_arrays:
        import numpy as np

        request = {name: np.array(rows, "float32" if name == "levels" else None) for name, rows in request.items()}

    def work() -> None:
        if found := load_contracts(folder / "contract.json")["graph"].violations(request):
            sys.exit(found[0].message)

    return work


def fit(folder: Path) -> Work:
    import keras
    import numpy as np

    from shapelint import Fit, analyze

    hidden = [keras.layers.Dense(8, "relu") for _ in range(int((folder / "layers").read_text()))]
    model = keras.Sequential([keras.Input([8]), *hidden, keras.layers.Dense(5, "softmax")])
    model.compile("adam", "sparse_categorical_crossentropy")
    job = Fit(model, np.ones((20, 8)), np.arange(20) % 5, batch_size=8)

    def work() -> None:
        if not (report := analyze(job)).ok:
            sys.exit(str(report))

    return work


def fit_once_traced(folder: Path) -> Work:
    """The same without the tracing, which is Keras's work: a first check traces the step, and the second reuses it."""
    from unittest import mock

    from shapelint.fit import job

    check_job, trace, steps = fit(folder), job.trace_as_fit_does, []

    def trace_once(*arguments: Any) -> Any:
        if not steps:
            steps.append(trace(*arguments))
        return steps[0]

    work = mock.patch.object(job, "trace_as_fit_does", trace_once)(check_job)
    work()
    return work


def _graph_def(data: bytes, path: Path) -> Any:
    from tensorflow.core.framework.graph_pb2 import GraphDef
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    if path.name == "saved_model.pb":
        return SavedModel.FromString(data).meta_graphs[0].graph_def
    return GraphDef.FromString(data)


def import_graph_def(path: Path) -> Work:
    import tensorflow as tf

    data = path.read_bytes()

    def work() -> None:
        with tf.Graph().as_default():
            tf.import_graph_def(_graph_def(data, path), name="")

    return work


def import_in_cpp(path: Path) -> Work:
    """The call within ``tf.import_graph_def`` that parses, checks and infers. It makes no Python object for a node."""
    import tensorflow as tf
    from tensorflow.python.client import pywrap_tf_session as c_api
    from tensorflow.python.framework import c_api_util

    data = _graph_def(path.read_bytes(), path).SerializeToString()
    graph, options = tf.Graph(), c_api_util.ScopedTFImportGraphDefOptions()

    def work() -> None:
        with graph._c_graph.get() as c_graph, c_api_util.tf_buffer(data) as buffer:
            results = c_api.TF_GraphImportGraphDefWithResults(c_graph, buffer, options.options)
        c_api.TF_DeleteImportGraphDefResults(results)

    return work


def freeze(folder: Path) -> Work:
    from shapelint import ShapeRefiner

    def work() -> None:
        refiner = ShapeRefiner(folder)
        if not refiner.freeze():
            sys.exit("no variable was frozen")
        refiner.prune()
        with tempfile.TemporaryDirectory() as scratch:
            refiner.save(Path(scratch, "frozen"))

    return work


def freeze_with_tensorflow(folder: Path) -> Work:
    """It only makes the graph, and writes nothing."""
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    def work() -> None:
        loaded = tf.saved_model.load(str(folder))
        convert_variables_to_constants_v2(loaded.signatures["serving_default"])

    return work


def export_resnet(folder: Path) -> Work:
    import keras

    return lambda: keras.applications.ResNet50(weights=None).export(str(folder), verbose=False)


def read_text(path: Path) -> Work:
    from shapelint.formats import load

    data = path.read_bytes()
    return lambda: load(data)


def read_text_with_protobuf(path: Path) -> Work:
    from google.protobuf import text_format

    from shapelint.proto import message_class

    data = path.read_bytes()
    return lambda: text_format.Parse(data, message_class("GraphDef")(), allow_unknown_field=True)


_PLAIN = (
    *(analyze, with_lints, check, infer, simplify, cost, diff, violations, fit, fit_once_traced),
    *(import_graph_def, import_in_cpp, read_text, read_text_with_protobuf),
    *(freeze, freeze_with_tensorflow, export_resnet),
)
WORK: dict[str, Callable[[Path], Work]] = {
    **{each.__name__: each for each in _PLAIN},
    **{f"infer_{runtime}": partial(infer, runtime=runtime) for runtime in ("xla", "serving", "tflite")},
    "violations_of_arrays": partial(violations, as_arrays=True),
}


def _seconds(work: Work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _calls(work: Work) -> int:
    from cProfile import Profile

    with Profile() as profile:
        work()
    return sum(entry.callcount for entry in profile.getstats())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=WORK)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--calls", action="store_true", help="count function calls in place of CPU seconds")
    args = parser.parse_args()
    measure = _calls if args.calls else _seconds
    efforts, peaks = [], []
    for path in args.paths:
        efforts.append(measure(WORK[args.work](path)))
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    print(json.dumps({"efforts": efforts, "peaks": peaks}))


if __name__ == "__main__":
    main()

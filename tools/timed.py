"""The work that the benchmark times: ``python timed.py WORK PATH...`` prints the CPU seconds for each path, as JSON.

Each function does what is not to be timed, such as importing and reading, and gives back the rest. They import for
themselves, since the Python that has TensorFlow need not have shapelint.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

Work = Callable[[], object]


def analyze(path: Path) -> Work:
    from shapelint import analyze

    data = path.read_bytes()
    return lambda: analyze(data).ok


def _command(*words: object) -> Work:
    from shapelint import analyze  # noqa: F401  (loads the whole library)
    from shapelint.cli import commands, main

    def work() -> None:
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
            status = main([*map(str, words), "--no-config"])
        if status > commands.FAULTY:
            sys.exit(status)

    return work


def check(path: Path) -> Work:
    """With the format that says the most."""
    return _command("check", path, "--format", "json")


def infer(folder: Path) -> Work:
    graph = folder / "graph.pb"
    return _command("infer", graph if graph.exists() else folder)


def cost(folder: Path) -> Work:
    return _command("cost", folder / "graph.pb")


def diff(folder: Path) -> Work:
    return _command("diff", folder / "graph.pb", folder / "narrower.pb")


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


def main() -> None:
    every = (analyze, check, infer, cost, diff, import_graph_def, import_in_cpp, read_text, read_text_with_protobuf)
    freezing = (freeze, freeze_with_tensorflow, export_resnet)
    prepare = {each.__name__: each for each in (*every, *freezing)}[sys.argv[1]]
    seconds = []
    for path in map(Path, sys.argv[2:]):
        work = prepare(path)
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()

"""TensorFlow, in a process of its own, since a kernel may abort or hang."""

import multiprocessing
import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from tools.differential.cases import NODE

_SECONDS_PER_CASE = 10
_MAX_ELEMENTS_COMPARED = 64
_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_XLA_FLAGS": "--tf_xla_enable_xla_devices",
    "CUDA_VISIBLE_DEVICES": "",
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
}


class Output(NamedTuple):
    shape: tuple[int, ...]
    elements: list[Any] | None


class Death(NamedTuple):
    exit_code: int | None
    """``None`` for a worker that hung."""
    log: str
    """What the worker wrote to its standard error."""


class Oracle:
    def __init__(self, *modules: str) -> None:
        """``modules`` have the functions that will be asked for."""
        os.environ.update(_ENVIRONMENT)
        can_fork = "forkserver" in multiprocessing.get_all_start_methods()
        self._context = multiprocessing.get_context("forkserver" if can_fork else "spawn")
        if can_fork:  # a new worker then need not import TensorFlow again
            self._context.set_forkserver_preload(["tensorflow", __name__, *modules])
        self._worker = None
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115 (it lasts as long as the oracle)
        self.deaths = 0
        self.last_death: Death | None = None

    def run(self, graph: bytes, device: str) -> list[Output] | None:
        """The outputs of the node, or ``None`` if it fails in any way."""
        return self.ask(_run, graph, device)

    def imports(self, graph: bytes) -> bool:
        return bool(self.ask(_import, graph))

    def ask(self, *request: Any) -> Any:
        """The result of a function, which is given ``tf.compat.v1`` and the other arguments. ``None`` if it fails."""
        if self._worker is None:
            self._pipe, theirs = self._context.Pipe()
            self._worker = self._context.Process(target=_serve, args=(theirs, self._log.name), daemon=True)
            self._worker.start()
            theirs.close()
            self._pipe.recv()
        try:
            self._pipe.send(request)
            if self._pipe.poll(_SECONDS_PER_CASE):
                return self._pipe.recv()
        except (EOFError, OSError):
            self._worker.join(_SECONDS_PER_CASE)
        self.deaths += 1
        self.last_death = Death(self._worker.exitcode, Path(self._log.name).read_text(errors="replace"))
        self.close()
        return None

    def close(self) -> None:
        if self._worker is not None:
            self._worker.kill()
            self._worker.join()
            self._worker = None


def _serve(pipe, log: str) -> None:
    os.dup2(os.open(log, os.O_WRONLY | os.O_TRUNC), 2)  # kernels that abort print their stacks
    import tensorflow as tf

    pipe.send("ready")
    while True:
        function, *arguments = pipe.recv()
        try:
            with tf.Graph().as_default():
                pipe.send(function(tf.compat.v1, *arguments))
        except (tf.errors.OpError, ValueError, TypeError, UnicodeError):
            pipe.send(None)


def unoptimized(tf):
    """A session's configuration under which every node's own kernel runs."""
    config = tf.ConfigProto(inter_op_parallelism_threads=-1, isolate_session_state=True)
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return config


def _import(tf, graph: bytes) -> bool:
    tf.import_graph_def(tf.GraphDef.FromString(graph), name="")
    return True


def _run(tf, graph: bytes, device: str) -> list[Output]:
    _import(tf, graph)
    node = tf.get_default_graph().get_operation_by_name(NODE)
    node._set_device(f"/device:{device}:0")
    shapes = [tf.raw_ops.Shape(input=output, out_type=tf.int64) for output in node.outputs]
    values = [output if output.dtype in (tf.int32, tf.int64, tf.bool) else [] for output in node.outputs]
    with tf.Session(config=unoptimized(tf)) as session:
        _, shapes, values = session.run([node, shapes, values])
    return [
        Output(
            tuple(shape.tolist()),
            value.ravel().tolist() if 0 < getattr(value, "size", 0) <= _MAX_ELEMENTS_COMPARED else None,
        )
        for shape, value in zip(shapes, values)
    ]

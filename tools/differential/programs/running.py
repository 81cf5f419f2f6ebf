"""What TensorFlow's process is asked to do: to make a program, and to run one."""

import re
from random import Random
from typing import NamedTuple

from tools.differential.claims import Actual, Request
from tools.differential.oracle import unoptimized

_WORDS = ["", "a", "b c", "a b c d", "7"]
_FLOATS = [-1.5, 0.0, 0.25, 1.0, 2.0]
_MAX_STEPS = 3


class Program(NamedTuple):
    graph: bytes
    idioms: list[str]
    inputs: dict[str, tuple[str, list[int | None]]]
    """The dtype and the declared shape of each placeholder."""
    names: dict[str, list[int | str]]
    """The names that a user gives to the sizes of some inputs."""
    outputs: list[str]
    watched: list[str]
    """Every tensor that can be fetched."""


class Run(NamedTuple):
    tensors: dict[str, Actual]
    failure: str = ""
    failed_node: str = ""


def make(tf, seed: int, only: str) -> Program:
    """A step that TensorFlow refuses to build may leave nodes behind, so the program is then drawn afresh."""
    from tools.differential.programs import value_idioms  # noqa: F401
    from tools.differential.programs.builder import Builder
    from tools.differential.programs.idioms import IDIOMS

    random = Random(seed)
    wanted = [idiom for idiom in IDIOMS if re.search(only, idiom.__name__)]
    while True:
        steps = [*random.choices(IDIOMS, k=random.randrange(_MAX_STEPS)), random.choice(wanted)]
        (tf.enable_control_flow_v2 if random.random() < 0.5 else tf.disable_control_flow_v2)()
        with tf.Graph().as_default() as graph:
            builder = Builder(random)
            try:
                for step in steps:
                    builder.keep(step(builder))
            except (ValueError, IndexError, tf.errors.InvalidArgumentError):
                continue
        needed = _needed_by(builder.results)
        inputs = {each.name: (each.dtype.name, each.shape.as_list()) for each in builder.inputs if each.op in needed}
        return Program(
            graph.as_graph_def().SerializeToString(),
            [step.__name__ for step in steps],
            inputs,
            {name: builder.names[name] for name in inputs} if random.random() < 0.5 else {},
            [each.name for each in builder.results],
            [each.name for op in graph.get_operations() if op in needed for each in op.outputs if _has_value(tf, each)],
        )


def _needed_by(tensors) -> set:
    needed, pending = set(), [each.op for each in tensors]
    while pending:
        if (op := pending.pop()) not in needed:
            needed.add(op)
            pending += [*(each.op for each in op.inputs), *op.control_inputs]
    return needed


def _has_value(tf, tensor) -> bool:
    """Whether every run gives it one plain value, which those inside dataflow control flow do not have."""
    op = tensor.op
    is_inside = op._control_flow_context is not None or op.type == "Switch" or not op.graph.is_fetchable(op)
    return not is_inside and tensor.dtype not in (tf.resource, tf.variant) and "TensorArray" not in op.type


def run(tf, program: Program, requests: list[Request]) -> list[Run]:
    import numpy as np

    tf.import_graph_def(tf.GraphDef.FromString(program.graph), name="")
    random, runs = np.random.default_rng(0), []
    with tf.Session(config=unoptimized(tf)) as session:
        _fill_tables(session)
        for request in requests:
            feeds = {name: _filled(fed, program.inputs[name][0], random) for name, fed in request.items()}
            try:
                values = session.run({name: name for name in (*program.outputs, *program.watched)}, feeds)
            except tf.errors.OpError as error:
                runs.append(_failed(error))
            else:
                runs.append(Run({name: _seen(np.asarray(value)) for name, value in values.items()}))
    return runs


def send(tf, program: Program, requests: list[dict]) -> list[Run]:
    """Runs with these very values. They say only whether they failed."""
    tf.import_graph_def(tf.GraphDef.FromString(program.graph), name="")
    runs = []
    with tf.Session(config=unoptimized(tf)) as session:
        _fill_tables(session)
        for request in requests:
            try:
                session.run(program.outputs, request)
            except tf.errors.OpError as error:
                runs.append(_failed(error))
            else:
                runs.append(Run({}))
    return runs


def _fill_tables(session) -> None:
    session.run([op for op in session.graph.get_operations() if op.type == "LookupTableImportV2"])


def _failed(error) -> Run:
    message = " ".join(error.message.rpartition("most recent call last")[2].split())
    return Run({}, _gist(message), error.node_def.name if error.node_def else _node_in(message))


def _gist(message: str) -> str:
    return message.rpartition("Node: ")[2][:200] or "it failed"


def _node_in(message: str) -> str:
    return next(iter(re.findall(r"\{\{node ([^}]+)\}\}", message)), "")


def _filled(fed: Actual, dtype: str, random):
    if fed.ends is None:
        return random.choice(_WORDS if dtype == "string" else _FLOATS, fed.shape)
    elements = random.integers(*fed.ends, size=fed.shape, endpoint=True).reshape(-1)
    places = random.permutation(elements.size)[:2]
    elements[places] = fed.ends[: len(places)]
    return elements.reshape(fed.shape)


def _seen(value) -> Actual:
    has_range = value.size and value.dtype.kind in "iub"
    return Actual(value.shape, (int(value.min()), int(value.max())) if has_range else None)

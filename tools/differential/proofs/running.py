"""Running a graph on a request, in the oracle's process, and telling how it ended."""

import enum
import re
import resource
import signal
from functools import lru_cache
from typing import Any, NamedTuple

from tools.differential.cases import NODE, Array
from tools.differential.claims import Actual
from tools.differential.oracle import Death, Oracle, unoptimized
from tools.differential.proofs.views import Request

_MAX_BYTES = 3 << 30
_MAX_ELEMENTS_COMPARED = 64
_ASSUMED_AWAY = re.compile(
    r"OOM when|bad_alloc|bad_array_new_length|length_error|overflow when multiplying|use uninitialized value"
)
"""A contract assumes enough memory, initialised variables, and that no tensor has 2**31 elements."""
_PREAMBLE = re.compile(r"$|\s|Graph execution error|Detected at node|Node: |<stack traces")
_DEAD_OUTPUT = "does not have value"


class Ending(enum.Enum):
    RAN = "runs"
    FAILED = "fails"
    KILLED = "kills the process"
    HUNG = "hangs"
    EXCUSED = "says nothing"
    """It breaks an assumption of every contract, or its inputs could not be made."""


class Seen(NamedTuple):
    actual: Actual
    elements: list[int] | None = None


class Outcome(NamedTuple):
    ending: Ending
    message: str = ""
    outputs: tuple[Seen | None, ...] = ()
    """``None`` for an output that is dead."""


def run(oracle: Oracle, graph: bytes, device: str, variables: Request, request: Request) -> Outcome:
    deaths = oracle.deaths
    outcome = oracle.ask(_run, graph, device, variables, request)
    if oracle.deaths > deaths:
        outcome = _ending_in(oracle.last_death)
    if outcome is None or _ASSUMED_AWAY.search(outcome.message):
        return Outcome(Ending.EXCUSED)
    return outcome


def _ending_in(death: Death) -> Outcome:
    if death.exit_code is None:
        return Outcome(Ending.HUNG, "no answer in time")
    cause = signal.Signals(-death.exit_code).name if death.exit_code < 0 else f"exit status {death.exit_code}"
    last_words = re.findall(r"(?:^F\d{4} .*?\]|: F .*?\]|what\(\):|^\w+Error:) +(.*)", death.log, re.MULTILINE)
    return Outcome(Ending.KILLED, ": ".join([cause, *last_words[-1:]]))


# The rest runs in the oracle's process.


def _run(tf, graph: bytes, device: str, variables: Request, request: Request) -> Outcome:
    """An error in making the inputs escapes to the oracle, which then has no answer."""
    try:
        loaded = _load(tf, graph, device, tuple(variables))
    except (ValueError, tf.errors.OpError) as error:
        return _failure(error)
    loaded.initialize(variables)
    feeds = loaded.feeds(request)
    try:
        return Outcome(Ending.RAN, outputs=loaded.outputs(feeds))
    except (tf.errors.OpError, UnicodeError) as error:  # a kernel's message may quote bytes that are no text
        return _failure(error)


def _failure(error: Exception) -> Outcome:
    text = error.object.decode(errors="replace") if isinstance(error, UnicodeDecodeError) else str(error)
    lines = getattr(error, "message", text).splitlines()
    reason = next((line for line in lines if not _PREAMBLE.match(line)), text)
    return Outcome(Ending.FAILED, re.split(r";? for '?\{\{node| used by \{\{node", reason)[0])


@lru_cache(maxsize=1)
def _load(tf, graph: bytes, device: str, variables: tuple[str, ...]) -> "_Loaded":
    resource.setrlimit(resource.RLIMIT_DATA, (_MAX_BYTES, _MAX_BYTES))
    return _Loaded(tf, graph, device, variables)


class _Loaded:
    """A graph in a session, which serves all the requests for it."""

    def __init__(self, tf, graph: bytes, device: str, variables: tuple[str, ...]) -> None:
        self._tf = tf
        tf.import_graph_def(tf.GraphDef.FromString(graph), name="")
        self._graph = tf.get_default_graph()
        self._node = self._graph.get_operation_by_name(NODE)
        self._node._set_device(f"/device:{device}:0")
        self._fetches = list(map(self._fetch, self._node.outputs))
        self._initializers = {name: self._initializer(self._graph.get_tensor_by_name(name)) for name in variables}
        self._session = tf.Session(config=unoptimized(tf))

    def _fetch(self, output):
        """Only integers are claimed to have values and ranges, and not every other dtype can be fetched."""
        return output if _has_integers(output) else self._tf.raw_ops.Shape(input=output, out_type=self._tf.int64)

    def _initializer(self, variable):
        tf = self._tf
        value = tf.placeholder(variable.op.get_attr("dtype"))
        if variable.dtype == tf.resource:
            return value, tf.raw_ops.AssignVariableOp(resource=variable, value=value)
        return value, tf.raw_ops.Assign(ref=variable, value=value).op

    def initialize(self, variables: Request) -> None:
        for name, (value, assignment) in self._initializers.items():
            self._session.run(assignment, {value: _as_numpy(variables[name], value.dtype)})

    def feeds(self, request: Request) -> dict[Any, Any]:
        tensors = map(self._graph.get_tensor_by_name, request)
        return {tensor: _as_numpy(array, tensor.dtype) for tensor, array in zip(tensors, request.values())}

    def outputs(self, feeds: dict[Any, Any]) -> tuple[Seen | None, ...]:
        values = self._unless_dead([self._node, *self._fetches], feeds)
        values = values[1:] if values else [self._unless_dead(fetch, feeds) for fetch in self._fetches]
        return tuple(map(_seen, self._node.outputs, values))

    def _unless_dead(self, fetches, feeds: dict[Any, Any]):
        try:
            return self._session.run(fetches, feeds)
        except self._tf.errors.InvalidArgumentError as error:
            if _DEAD_OUTPUT not in error.message:
                raise
        return None


def _has_integers(tensor) -> bool:
    return tensor.dtype.is_integer or tensor.dtype.is_bool


def _seen(output, value) -> Seen | None:
    if value is None:
        return None
    if not _has_integers(output):
        return Seen(Actual(tuple(value.tolist())))
    ends = (int(value.min()), int(value.max())) if value.size and output.dtype.is_integer else None
    return Seen(Actual(value.shape, ends), value.ravel().tolist() if value.size <= _MAX_ELEMENTS_COMPARED else None)


def _as_numpy(array: Array, dtype):
    import numpy as np

    with np.errstate(all="ignore"):
        elements = np.array(list(array.elements), dtype.as_numpy_dtype)
    return elements[np.arange(np.prod(array.shape, dtype=int)) % max(elements.size, 1)].reshape(array.shape)

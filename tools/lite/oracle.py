"""The real converter and the real interpreter. They run in a child process, since some nodes kill them."""

import copy
import multiprocessing
import re
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
import tensorflow as tf
from tensorflow.lite.python import convert as converter
from tensorflow.lite.python import schema_py_generated as schema

from shapelint.targets.lite.table import Fate

_LACK = re.compile(r"error: (.*?)'tf\.(\w+)' op is neither a custom op nor a flex op")
_CUSTOM = re.compile(r"^Custom ops: (.*)$", re.MULTILINE)
_CAST = re.compile(r"^\ttf\.Cast\(tensor<(?:[\d?*]+x)*(\S+)>\) -> \(tensor<(?:[\d?*]+x)*(\S+)>\)", re.MULTILINE)
_PROBE = re.compile(r"\bprobe(\d+)")


class Verdict(NamedTuple):
    fate: Fate
    lacking: tuple[str, ...] = ()


class Request(NamedTuple):
    """A run of one probe: the arrays for its inputs, and the shapes that its outputs should have."""

    inputs: dict[str, np.ndarray]
    outputs: dict[str, Sequence[int | None] | None]


class Child:
    """A process that is started again when it has died."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The function's result, or ``None`` if it killed the process."""
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        try:
            return self._pool.submit(function, *arguments).result()
        except BrokenProcessPool:
            self._pool = None
            return None


def convert(saved_model: bytes, select_ops: bool = False) -> bytes | str:
    """The converted model, or else the converter's message. The options are those of a new ``TFLiteConverter``."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "saved_model.pb").write_bytes(saved_model)
        options = tf.lite.TFLiteConverter(None)._get_base_converter_args()
        if select_ops:
            options["target_ops"] = {tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS}
        try:
            return converter.convert_saved_model(
                saved_model_dir=folder,
                saved_model_version=1,
                saved_model_tags={"serve"},
                saved_model_exported_names=["serving_default"],
                **options,
            )
        except converter.ConverterError as error:
            return str(error)


def lacking_ops(message: str) -> list[tuple[str, Verdict]]:
    """Each op that the converter says it lacks, after the place that it gives for it."""
    custom = {name for names in _CUSTOM.findall(message) for name in names.split(", ")}
    return [
        (place, Verdict(Fate.CUSTOM if op in custom else Fate.SELECT, (op,))) for place, op in _LACK.findall(message)
    ]


def lacking_casts(message: str) -> set[tuple[str, str]]:
    """The dtypes from and to which the converter says that it cannot cast."""
    return {(_dtype_name(source), _dtype_name(result)) for source, result in _CAST.findall(message)}


def _dtype_name(spelling: str) -> str:
    """From MLIR's spelling."""
    irregular = {"i1": "bool", "complex<f32>": "complex64", "complex<f64>": "complex128"}
    kinds = {"f": "float", "bf": "bfloat", "i": "int", "ui": "uint"}
    return irregular.get(spelling) or re.sub("^[a-z]+", lambda kind: kinds.get(kind[0], ""), spelling)


def refused_probes(message: str) -> dict[int, Verdict]:
    """By the number of each probe that the message blames."""
    verdicts: dict[int, Verdict] = {}
    for place, verdict in lacking_ops(message):
        for number in map(int, _PROBE.findall(place)):
            before = verdicts.get(number, verdict)
            fate = Fate.CUSTOM if Fate.CUSTOM in (before.fate, verdict.fate) else Fate.SELECT
            verdicts[number] = Verdict(fate, tuple(sorted({*before.lacking, *verdict.lacking})))
    if verdicts:
        return verdicts
    places = re.findall(r"error: (loc\(.*?\)): ", message) or [message[:300]]
    return {int(number): Verdict(Fate.FAILS) for place in places for number in _PROBE.findall(place)}


def run_each(flatbuffer: bytes, requests: Sequence[Request]) -> list[bool]:
    """Whether each request runs, on a model that has only the operators that its outputs need."""
    model = schema.ModelT.InitFromPackedBuf(flatbuffer)
    [signature] = model.signatureDefs
    tensors = {entry.name.decode(): entry.tensorIndex for entry in (*(signature.inputs or ()), *signature.outputs)}
    producers = {int(output): op for op in model.subgraphs[0].operators or () for output in op.outputs}
    order = {op: position for position, op in enumerate(model.subgraphs[0].operators or ())}
    results = []
    for request in requests:
        inputs, outputs = ([tensors[name] for name in names] for names in request)
        operators, pending = set(), list(outputs)
        while pending:
            if (op := producers.get(int(pending.pop()))) and op not in operators:
                operators.add(op)
                pending += list(op.inputs)
        results.append(_runs(_part(model, sorted(operators, key=order.get), inputs, outputs), request))
    return results


def _part(model: Any, operators: list[Any], inputs: list[int], outputs: list[int]) -> bytes:
    whole = model.subgraphs[0]
    used = {*inputs, *outputs, *(int(index) for op in operators for index in (*op.inputs, *op.outputs))} - {-1}
    renumbered = {old: new for new, old in enumerate(used)} | {-1: -1}
    part, graph = schema.ModelT(), schema.SubGraphT()
    part.version, part.subgraphs, part.buffers, part.operatorCodes = model.version, [graph], [schema.BufferT()], []
    graph.inputs, graph.outputs = [renumbered[old] for old in inputs], [renumbered[old] for old in outputs]
    graph.tensors, graph.operators = [copy.copy(whole.tensors[old]) for old in used], list(map(copy.copy, operators))
    for tensor in graph.tensors:
        buffer, tensor.buffer, tensor.name = model.buffers[tensor.buffer], 0, None
        if buffer.data is not None:
            tensor.buffer = len(part.buffers)
            part.buffers.append(buffer)
    for op in graph.operators:
        op.inputs, op.outputs = [renumbered[old] for old in op.inputs], [renumbered[old] for old in op.outputs]
        part.operatorCodes.append(model.operatorCodes[op.opcodeIndex])
        op.opcodeIndex = len(part.operatorCodes) - 1
    builder = flatbuffers.Builder()
    builder.Finish(part.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _runs(flatbuffer: bytes, request: Request) -> bool:
    try:
        interpreter = new_interpreter(flatbuffer)
        inputs = [entry["index"] for entry in interpreter.get_input_details()]
        for index, array in zip(inputs, request.inputs.values()):
            interpreter.resize_tensor_input(index, array.shape)
        interpreter.allocate_tensors()
        for index, array in zip(inputs, request.inputs.values()):
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        shapes = [entry["shape"] for entry in interpreter.get_output_details()]
    except (RuntimeError, ValueError):
        return False
    return all(tf.TensorShape(wanted).is_compatible_with(got) for wanted, got in zip(request.outputs.values(), shapes))


def new_interpreter(flatbuffer: bytes) -> Any:
    """With the built-in kernels alone, which every device has."""
    kernels = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    return tf.lite.Interpreter(model_content=flatbuffer, experimental_op_resolver_type=kernels)

"""Many probes in one model, so that one conversion answers for them all."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from shapelint.api.collector import collector_paused
from shapelint.diagnostics import Severity
from shapelint.formats import load
from shapelint.refiner import NodeInstance, Program, Reach, Settings, infer
from shapelint.registry import Registry
from shapelint.registry.catalogue import GRAPH_DEF_VERSION
from shapelint.rules.binding import lay_out
from shapelint.targets.lite.facets import Facets, facets_of
from shapelint.targets.lite.program import ConvertedNode, ConvertedTensor, without_symbols
from shapelint.targets.lite.table import Fate
from shapelint.targets.lite.usage import note_usage
from shapelint.types import DType, Shape
from tests.graphs import set_attr
from tools.differential.cases import _plain
from tools.lite import oracle
from tools.lite.probes import Probe, is_written

_BATCH_SIZE = 400


class Observation(NamedTuple):
    op: str
    facets: Facets
    verdict: oracle.Verdict
    is_foldable: bool = False
    """The op has no state, and all its inputs are constants."""


class _Built(NamedTuple):
    number: int
    probe: Probe
    nodes: list[NodeDef]
    inputs: dict[str, np.ndarray]
    outputs: list[DType]

    @property
    def name(self) -> str:
        return self.nodes[-1].name


def observe(probes: Sequence[Probe], child: oracle.Child) -> Iterator[Observation]:
    for start in range(0, len(probes), _BATCH_SIZE):
        built = [each for each in map(_build, range(_BATCH_SIZE), probes[start:]) if each]
        facets, requests = _describe(built)
        valid = [each for each in built if each.number in facets]
        verdicts = _judge(valid, requests, child)
        verdicts |= _mended([each for each in valid if verdicts[each.number].fate is Fate.FAILS], child)
        for each in valid:
            op = each.probe.op
            is_foldable = not each.inputs and not op.is_stateful
            # A node that was only guessed may fail, or not be folded, for being no valid one.
            is_suspect = verdicts[each.number].fate is Fate.FAILS or (is_foldable and bool(op.inputs))
            if is_written(op.name) or not is_suspect:
                yield Observation(op.name, facets[each.number], verdicts[each.number], is_foldable)


def _build(number: int, probe: Probe) -> _Built | None:
    """``None`` if the elements of an operand do not fit its dtype."""
    attrs = dict(probe.attrs)
    for arg, operand in zip(probe.op.inputs, probe.operands):
        if arg.number_attr:
            attrs[arg.number_attr] = len(operand)
    node, nodes, inputs = NodeDef(name=f"probe{number}", op=probe.op.name), [], {}
    for attr in probe.op.attrs:
        if attrs[attr.name] != attr.default or attr.type == "type":
            set_attr(node.attr[attr.name], attr.type, _plain(attrs[attr.name]))
    input_dtypes = lay_out(probe.op.inputs, attrs).dtypes
    if len(input_dtypes) != len(probe.arrays):
        return None
    for port, (array, dtype) in enumerate(zip(probe.arrays, input_dtypes)):
        try:
            elements = array.elements.astype(
                "S" if dtype.kind == "string" else tf.as_dtype(dtype.number).as_numpy_dtype
            )
        except (TypeError, ValueError):
            return None
        source = NodeDef(name=f"operand{number}_{port}", op="Const" if array.is_constant else "Placeholder")
        source.attr["dtype"].type = dtype.number
        if array.is_constant:
            source.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(elements, dtype.number))
        else:
            set_attr(source.attr["shape"], "shape", probe.declared_shape(array))
            inputs[source.name] = elements
        nodes.append(source)
        node.input.append(source.name)
    outputs = list(lay_out(probe.op.outputs, attrs).dtypes)
    is_normalization = probe.op.name.startswith("FusedBatchNorm") and "Grad" not in probe.op.name
    return _Built(number, probe, [*nodes, node], inputs, outputs[:1] if is_normalization else outputs)


def _saved_model(batch: Sequence[_Built]) -> SavedModel:
    model = SavedModel()
    meta = model.meta_graphs.add()
    meta.meta_info_def.tags.append("serve")
    meta.graph_def.versions.producer = GRAPH_DEF_VERSION
    signature = meta.signature_def["serving_default"]
    for each in batch:
        meta.graph_def.node.extend(each.nodes)
        for node in each.nodes[:-1]:
            if node.name in each.inputs:
                entry = signature.inputs[node.name]
                entry.name, entry.dtype = f"{node.name}:0", node.attr["dtype"].type
                entry.tensor_shape.CopyFrom(node.attr["shape"].shape)
        for port, dtype in enumerate(each.outputs):
            entry = signature.outputs[f"result{each.number}_{port}"]
            entry.name, entry.dtype, entry.tensor_shape.unknown_rank = f"{each.name}:{port}", dtype.number, True
    return model


@collector_paused
def _describe(batch: Sequence[_Built]) -> tuple[dict[int, Facets], dict[int, oracle.Request]]:
    """The facets and a request for each probe that is a valid node by TensorFlow's rules."""
    [model] = load(_saved_model(batch).meta_graphs[0].graph_def.SerializeToString())
    inference = infer(Program(model.graph, Registry()), Settings())
    facets, requests = {}, {}
    for each in batch:
        node, result = inference.graph.nodes[each.name], inference.main.results[each.name]
        operands = [
            ConvertedTensor(without_symbols(t), array.is_constant) for t, array in zip(result.inputs, each.probe.arrays)
        ]
        if not node.op.is_complete or node.op.diagnostics:
            continue
        concrete = tuple(
            operand.type._replace(shape=Shape.of(array.elements.shape))
            for operand, array in zip(operands, each.probe.arrays)
        )
        run = inference.try_node(node, concrete)
        if any(diagnostic.severity is Severity.ERROR and not diagnostic.restriction for diagnostic in run.diagnostics):
            continue
        instance = NodeInstance(inference.main, node, result, Reach.ALWAYS, None)
        converted = ConvertedNode(instance, tuple(operands), tuple(map(without_symbols, result.outputs)))
        note_usage([converted])
        facets[each.number] = facets_of(converted)
        shapes = [without_symbols(output).shape for output in run.outputs[: len(each.outputs)]]
        wanted = {f"result{each.number}_{port}": _plain(shape) for port, shape in enumerate(shapes)}
        requests[each.number] = oracle.Request(each.inputs, wanted)
    return facets, requests


def _judge(
    batch: Sequence[_Built], requests: dict[int, oracle.Request], child: oracle.Child
) -> dict[int, oracle.Verdict]:
    """Convert what is left of the batch until nothing is refused. A failure that blames no probe halves it."""
    verdicts: dict[int, oracle.Verdict] = {}
    while batch:
        answer = child.call(oracle.convert, _saved_model(batch).SerializeToString())
        if isinstance(answer, bytes):
            runs = _run(answer, [requests[each.number] for each in batch], child)
            return verdicts | {
                each.number: oracle.Verdict(Fate.RUNS if ran else Fate.STOPS) for each, ran in zip(batch, runs)
            }
        refused = oracle.refused_probes(answer or "")
        if not any(each.number in refused for each in batch):
            lacking = [verdict for _, verdict in oracle.lacking_ops(answer or "")]
            refused = _by_dtypes(batch, answer or "")
            if not refused and len(batch) > 1:
                middle = len(batch) // 2
                return verdicts | _judge(batch[:middle], requests, child) | _judge(batch[middle:], requests, child)
            refused = refused or {batch[0].number: lacking[0] if lacking else oracle.Verdict(Fate.FAILS)}
        verdicts |= refused
        batch = [each for each in batch if each.number not in refused]
    return verdicts


def _by_dtypes(batch: Sequence[_Built], message: str) -> dict[int, oracle.Verdict]:
    """The converter gives no place for a cast that it lacks, so a probe of one is known by its dtypes."""
    lacking = oracle.lacking_casts(message)
    casts = [each for each in batch if each.probe.op.name == "Cast"]
    return {
        each.number: oracle.Verdict(Fate.SELECT, ("Cast",))
        for each in casts
        if each.inputs and (each.probe.attrs["SrcT"].name, each.probe.attrs["DstT"].name) in lacking
    }


def _mended(failed: Sequence[_Built], child: oracle.Child) -> dict[int, oracle.Verdict]:
    """The probes that fail, but convert with Select TF ops. The first of an op's answers for the others."""
    first = {each.probe.op.name: each for each in reversed(failed) if is_written(each.probe.op.name)}
    answers = {
        op: child.call(oracle.convert, _saved_model([each]).SerializeToString(), True) for op, each in first.items()
    }
    return {
        each.number: oracle.Verdict(Fate.SELECT)
        for each in failed
        if isinstance(answers.get(each.probe.op.name), bytes)
    }


def _run(flatbuffer: bytes, requests: Sequence[oracle.Request], child: oracle.Child) -> list[bool]:
    runs = child.call(oracle.run_each, flatbuffer, requests)
    if runs is not None or len(requests) == 1:
        return runs or [False]
    middle = len(requests) // 2
    return _run(flatbuffer, requests[:middle], child) + _run(flatbuffer, requests[middle:], child)

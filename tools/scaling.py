"""Inputs that tempt an analysis to take quadratic time. Each function fills a folder with one of a given size.

``python scaling.py FUNCTION FOLDER COUNT`` calls one, so that it can run under a Python that has JAX.
"""

import json
import struct
import sys
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from synthetic import (
    FLOAT,
    INT32,
    call,
    dims,
    floats,
    function,
    integers,
    module_call,
    node,
    placeholder,
    saved_model,
    signature,
    write_warm_up,
)

from shapelint.proto import message_class
from shapelint.proto.text import parse_text

_WEIGHTS = [index % 5 - 2.0 for index in range(64)]
_KERNEL = floats("kernel", _WEIGHTS, 8, 8)


def _write_graph(folder: Path, text: str, name: str = "graph.pb") -> None:
    (folder / name).write_bytes(parse_text(text, "GraphDef").SerializeToString())


def json_files(folder: Path, count: int) -> None:
    """One graph, to be found among other files."""
    _write_graph(folder, placeholder("x", 3))
    for index in range(count):
        (folder / f"{index}.json").touch()


def missing_inputs(folder: Path, count: int) -> None:
    """One node, none of whose inputs exists."""
    inputs = [f"lost{index}" for index in range(count)]
    _write_graph(folder, node("sum", "AddN", *inputs, T=FLOAT, N=f"i: {count}"))


def uncalled_functions(folder: Path, count: int) -> None:
    """Functions that nothing calls, each of which calls one of its own."""
    negate = node("negated", "Neg", "x", field="node_def", T=FLOAT)
    library = [function(f"inner{index}", negate, "negated:y:0") for index in range(count)]
    library += [function(f"outer{index}", call("y0", f"inner{index}", "x"), "y0:output:0") for index in range(count)]
    _write_graph(folder, f"{placeholder('x', 3)} library {{ {''.join(library)} }}")


def uncalled_chain(folder: Path, count: int) -> None:
    """Functions that nothing calls but the one before, with the last one first."""
    library = [function(f"f{count}", "", "x")]
    for index in reversed(range(count)):
        library.append(function(f"f{index}", call("next", f"f{index + 1}", "x"), "next:output:0"))
    _write_graph(folder, f"{placeholder('x', 3)} library {{ {''.join(library)} }}")


def signatures(folder: Path, count: int) -> None:
    """Signatures that share a trunk of as many nodes. Each has a head and an input of its own."""
    trunk = [node(f"trunk{index + 1}", "Relu", f"trunk{index}", T=FLOAT) for index in range(count)]
    _write_heads(folder, placeholder("trunk0", -1, 8) + "".join(trunk), count)


def demanding_signatures(folder: Path, count: int) -> None:
    """The same, where each layer of the trunk asks something of the input's sizes."""
    trunk = [placeholder("trunk0", -1, -1), _KERNEL, integers("wide", [-1, 16]), integers("narrow", [-1, 8])]
    for index in range(count):
        trunk += [
            node(f"product{index}", "MatMul", f"trunk{index}", "kernel", T=FLOAT),
            node(f"pairs{index}", "Reshape", f"product{index}", "wide", T=FLOAT),
            node(f"trunk{index + 1}", "Reshape", f"pairs{index}", "narrow", T=FLOAT),
        ]
    _write_heads(folder, "".join(trunk), count)


def _write_heads(folder: Path, trunk: str, count: int) -> None:
    nodes, entries = [trunk], []
    for index in range(count):
        nodes.append(placeholder(f"scale{index}"))
        nodes.append(node(f"head{index}", "Mul", f"trunk{count}", f"scale{index}", T=FLOAT))
        entries.append(signature(f"task{index}", {"x": "trunk0", "scale": f"scale{index}"}, {"y": f"head{index}"}))
    (folder / "saved_model.pb").write_bytes(saved_model("".join(nodes), "".join(entries)))


def called_signatures(folder: Path, count: int) -> None:
    """Signatures that each call a function of their own, as those of TensorFlow 2 do."""
    body = integers("shape", [-1, 4], "node_def")
    body += node("rows", "Reshape", "x", "shape:output:0", field="node_def", T=FLOAT)
    nodes, library, entries = [], [], []
    for index in range(count):
        library.append(function(f"task{index}", body, "rows:output:0"))
        nodes += [placeholder(f"x{index}", -1, 8), call(f"y{index}", f"task{index}", f"x{index}", "node")]
        entries.append(signature(f"task{index}", {"x": f"x{index}"}, {"y": f"y{index}"}))
    nodes.append(f"library {{ {''.join(library)} }}")
    (folder / "saved_model.pb").write_bytes(saved_model("".join(nodes), "".join(entries)))


def embedded_inputs(folder: Path, count: int) -> None:
    """Inputs of ids, each with a range and a size of its own. A second version has a smaller table for them all."""
    for name, rows in (("graph.pb", 100), ("narrower.pb", 50)):
        table = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {dims(rows, 4)} }} }}"
        nodes = [node("table", "Const", dtype=FLOAT, value=table), integers("one", 1)]
        for index in range(count):
            nodes.append(node(f"ids{index}", "Placeholder", dtype=INT32, shape=f"shape {{ {dims(-1, -1)} }}"))
            nodes.append(node(f"rows{index}", "Gather", "table", f"ids{index}", Tparams=FLOAT, Tindices=INT32))
            nodes.append(node(f"bag{index}", "Sum", f"rows{index}", "one", T=FLOAT))
        bags = [f"bag{index}" for index in range(count)]
        nodes.append(node("features", "ConcatV2", *bags, "one", T=FLOAT, N=f"i: {count}"))
        _write_graph(folder, "".join(nodes), name)


def paired_inputs(folder: Path, count: int) -> None:
    """Inputs that each have a condition of their own. A second version asks more of them all."""
    for name, width in (("graph.pb", 2), ("narrower.pb", 4)):
        nodes = [integers("shape", [-1, width])]
        for index in range(count):
            nodes += [placeholder(f"x{index}", -1), node(f"rows{index}", "Reshape", f"x{index}", "shape", T=FLOAT)]
        _write_graph(folder, "".join(nodes), name)


def summed_inputs(folder: Path, count: int) -> None:
    """Inputs of two open sizes each, which are added one after another."""
    nodes = [placeholder("sum0", -1, -1)]
    for index in range(1, count):
        nodes.append(placeholder(f"x{index}", -1, -1))
        nodes.append(node(f"sum{index}", "AddV2", f"sum{index - 1}", f"x{index}", T=FLOAT))
    _write_graph(folder, "".join(nodes))


def cached_decoder(folder: Path, count: int) -> None:
    """Layers of attention, each of which takes its own cached keys as an input, and gives them back grown."""
    weights = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {dims(8, 8)} }} }}"
    nodes = [placeholder("hidden0", -1, -1, 8), placeholder("mask", -1, -1, -1), integers("one", 1)]
    for index in range(count):
        hidden, own = f"hidden{index}", f"layer{index}"
        nodes += [
            placeholder(f"{own}/past", -1, -1, 8),
            node(f"{own}/kernel", "Const", dtype=FLOAT, value=weights),
            node(f"{own}/new", "BatchMatMulV2", hidden, f"{own}/kernel", T=FLOAT),
            node(f"{own}/keys", "ConcatV2", f"{own}/past", f"{own}/new", "one", T=FLOAT, N="i: 2"),
            node(f"{own}/present", "Identity", f"{own}/keys", T=FLOAT),
            node(f"{own}/scores", "BatchMatMulV2", hidden, f"{own}/keys", T=FLOAT, adj_y="b: true"),
            node(f"{own}/masked", "AddV2", f"{own}/scores", "mask", T=FLOAT),
            node(f"{own}/weights", "Softmax", f"{own}/masked", T=FLOAT),
            node(f"{own}/attended", "BatchMatMulV2", f"{own}/weights", f"{own}/keys", T=FLOAT),
            node(f"hidden{index + 1}", "AddV2", hidden, f"{own}/attended", T=FLOAT),
        ]
    _write_graph(folder, "".join(nodes))


# Float ranges


def _entropy_layer(own: str, source: str, is_guarded: bool, field: str = "node") -> str:
    """Nodes that end in ``own``, and take the logarithm of a softmax. Only the pass over floats can judge them."""

    def output(name: str, argument: str) -> str:
        return f"{own}/{name}" if field == "node" else f"{own}/{name}:{argument}:0"

    def unit(name: str, op: str, *inputs: str) -> str:
        return node(f"{own}/{name}", op, *inputs, field=field, T=FLOAT)

    p, zero, log = output("p", "softmax"), output("zero", "output"), output("log", "y")
    nodes = [
        floats(f"{own}/kernel", _WEIGHTS, 8, 8, field=field),
        unit("logits", "MatMul", source, output("kernel", "output")),
        unit("p", "Softmax", output("logits", "product")),
        unit("log", "Log", p),
    ]
    if is_guarded:
        nodes += [
            floats(f"{own}/zero", [0.0], field=field),
            unit("positive", "Greater", p, zero),
            unit("chosen", "SelectV2", output("positive", "z"), log, zero),
        ]
    term = output("chosen", "output") if is_guarded else log
    return "".join(nodes) + node(own, "AddV2", source, term, field=field, T=FLOAT)


def guarded_logarithms(folder: Path, count: int) -> None:
    """Layers that are all in doubt, and of which only the last is at fault."""
    layers = [_entropy_layer(f"h{index}", f"h{index - 1}", index < count) for index in range(1, count + 1)]
    _write_graph(folder, placeholder("h0", -1, 8) + "".join(layers))


def faulty_logarithms(folder: Path, count: int) -> None:
    """A loss at each layer, each of which is at fault on its own, and their running total."""
    nodes = [placeholder("h0", -1, 8), _KERNEL, floats("total0", [0.0])]
    for index in range(1, count + 1):
        nodes += [
            node(f"h{index}", "MatMul", f"h{index - 1}", "kernel", T=FLOAT),
            _entropy_layer(f"loss{index}", f"h{index}", False),
            node(f"total{index}", "AddV2", f"total{index - 1}", f"loss{index}", T=FLOAT),
        ]
    _write_graph(folder, "".join(nodes))


def _entropy_functions(count: int) -> str:
    """``layer1`` and so on, of which only the last is at fault."""
    bodies = {index: _entropy_layer("h", "x", index < count, "node_def") for index in range(1, count + 1)}
    return "".join(function(f"layer{index}", body, "h:z:0") for index, body in bodies.items())


def logarithms_in_calls(folder: Path, count: int) -> None:
    calls = [call(f"h{index}", f"layer{index}", f"h{index - 1}", "node") for index in range(1, count + 1)]
    _write_graph(folder, f"{placeholder('h0', -1, 8)} {''.join(calls)} library {{ {_entropy_functions(count)} }}")


def logarithms_in_loops(folder: Path, count: int) -> None:
    """Each layer is the body of a loop, which ends when the data says so."""
    test = integers("axes", [0, 1], "node_def")
    test += node("sum", "Sum", "x", "axes:output:0", field="node_def", T=FLOAT)
    test += node("finite", "IsFinite", "sum:output:0", field="node_def", T=FLOAT)
    library = function("test", test, "finite:y:0", "type: DT_BOOL") + _entropy_functions(count)
    attrs = {"T": f"list {{ {FLOAT} }}", "cond": 'func { name: "test" }'}
    loops = [
        node(f"h{index}", "While", f"h{index - 1}", body=f'func {{ name: "layer{index}" }}', **attrs)
        for index in range(1, count + 1)
    ]
    _write_graph(folder, f"{placeholder('h0', -1, 8)} {''.join(loops)} library {{ {library} }}")


# Modules and runtimes


def jax_layers(folder: Path, count: int) -> None:
    """A StableHLO module with an open batch size, from which each layer computes shapes."""
    import jax
    import jax.numpy as jnp

    def model(x: jax.Array) -> jax.Array:
        for index in range(count):
            x = jax.nn.softmax(jnp.concatenate([x, x], 1) @ jnp.ones((8, 4)) + index)
        return x

    argument = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 4"), jnp.float32)
    module = jax.export.export(jax.jit(model))(argument).mlir_module_serialized
    (folder / "graph.pb").write_bytes(module_call(module))


def _dense_layers(count: int) -> str:
    """From ``h0`` on. Each reshapes to a computed shape, and every tenth has an op that few runtimes have."""
    nodes = [placeholder("h0", -1, 8)]
    for index in range(count):
        own, activation = f"layer{index}", "Relu" if index % 10 else "BesselJ0"
        nodes += [
            floats(f"{own}/kernel", _WEIGHTS, 8, 8),
            node(f"{own}/product", "MatMul", f"h{index}", f"{own}/kernel", T=FLOAT),
            node(f"{own}/active", activation, f"{own}/product", T=FLOAT),
            node(f"{own}/shape", "Shape", f"h{index}", T=FLOAT),
            node(f"{own}/reshaped", "Reshape", f"{own}/active", f"{own}/shape", T=FLOAT),
            node(f"h{index + 1}", "AddV2", f"h{index}", f"{own}/reshaped", T=FLOAT),
        ]
    return "".join(nodes)


def dense_layers(folder: Path, count: int) -> None:
    """A SavedModel, with a warm-up request for each layer."""
    entry = signature("serving_default", {"x": "h0"}, {"y": f"h{count}"})
    (folder / "saved_model.pb").write_bytes(saved_model(_dense_layers(count), entry))
    log = message_class("PredictionLog")(predict_log={"request": {"inputs": {"x": {"dtype": 1}}}})
    write_warm_up(folder, [log.SerializeToString()] * count)


def tfjs_layers(folder: Path, count: int) -> None:
    """The same layers for TF.js, with each one's weights in a shard of its own."""
    graph = parse_text(_dense_layers(count), "GraphDef")
    manifest = []
    for index, constant in enumerate(each for each in graph.node if each.op == "Const"):
        constant.attr["value"].tensor.ClearField("float_val")
        (folder / f"shard{index}.bin").write_bytes(struct.pack("<64f", *_WEIGHTS))
        weights = [{"name": constant.name, "shape": [8, 8], "dtype": "float32"}]
        manifest.append({"paths": [f"shard{index}.bin"], "weights": weights})
    model = {"format": "graph-model", "modelTopology": MessageToDict(graph), "weightsManifest": manifest}
    (folder / "model.json").write_text(json.dumps(model))


def idle_layers(folder: Path, count: int) -> None:
    """Layers that each have something to simplify: a copy, a sum of constants, and a reshape that changes nothing."""
    nodes = [placeholder("h0", 4, 8), floats("one", [1.0])]
    for index in range(count):
        own = f"layer{index}"
        nodes += [
            node(f"{own}/copy", "Identity", f"h{index}", T=FLOAT),
            node(f"{own}/shape", "Shape", f"{own}/copy", T=FLOAT),
            node(f"{own}/same", "Reshape", f"{own}/copy", f"{own}/shape", T=FLOAT),
            node(f"{own}/two", "AddV2", "one", "one", T=FLOAT),
            node(f"h{index + 1}", "Mul", f"{own}/same", f"{own}/two", T=FLOAT),
        ]
    _write_graph(folder, "".join(nodes))


def keras_layers(folder: Path, count: int) -> None:
    """A job lives in the process that checks it, so this only says how deep its model is."""
    (folder / "layers").write_text(str(count))


# Requests


def many_inputs(folder: Path, count: int) -> None:
    """Inputs with a range and a condition each. The request leaves out the half of them that have a default."""
    inputs = {
        f"ids{index}": {"dtype": "int32", "shape": [f"n{index}"], "range": [0, 99], "optional": index % 2 == 0}
        for index in range(count)
    }
    conditions = [f"n{index} <= 512" for index in range(1, count, 2)]
    _write_request(folder, inputs, conditions, {f"ids{index}": [1, 2, 3] for index in range(1, count, 2)})


def long_inputs(folder: Path, count: int) -> None:
    """Rows of ids with a range, of words with a vocabulary, and of floats."""
    words = [f"word{index}" for index in range(count // 100)]
    inputs = {
        "ids": {"dtype": "int64", "shape": ["batch", 8], "range": [0, 99]},
        "words": {"dtype": "string", "shape": ["batch"], "vocabulary": {"size": len(words), "keys": words}},
        "levels": {"dtype": "float32", "shape": ["batch", 2], "ranges": [[0.0, 1.0], [-1.0, 1.0]]},
    }
    request = {"ids": [list(range(8))] * count, "words": words * 100, "levels": [[0.5, -0.5]] * count}
    _write_request(folder, inputs, [], request)


def _write_request(folder: Path, inputs: dict[str, object], conditions: list[str], request: dict[str, object]) -> None:
    kept = {"schema": 1, "contracts": {"graph": {"inputs": inputs, "outputs": {}, "conditions": conditions}}}
    (folder / "contract.json").write_text(json.dumps(kept))
    (folder / "request.json").write_text(json.dumps(request))


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]), int(sys.argv[3]))

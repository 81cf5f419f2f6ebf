"""Graphs that are made to be huge, or to explode an analysis that has no limits. Each function gives a file's bytes."""

import gzip
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from shapelint.formats.checkpoint import checksum
from shapelint.formats.paths import WARM_UP_FILE
from shapelint.proto import message_class
from shapelint.proto.text import parse_text

FLOAT, INT32 = "type: DT_FLOAT", "type: DT_INT32"


def node(name: str, op: str, *inputs: str, field: str = "node", **attrs: str) -> str:
    entries = " ".join(f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items())
    return f'{field} {{ name: "{name}" op: "{op}" input: {list(inputs)} {entries} }}\n'


def dims(*sizes: int) -> str:
    return " ".join(f"dim {{ size: {size} }}" for size in sizes)


def placeholder(name: str, *sizes: int) -> str:
    return node(name, "Placeholder", dtype=FLOAT, shape=f"shape {{ {dims(*sizes)} }}")


def integers(name: str, values: int | list[int], field: str = "node") -> str:
    shape = dims(len(values)) if isinstance(values, list) else ""
    value = f"tensor {{ dtype: DT_INT32 tensor_shape {{ {shape} }} int_val: {values} }}"
    return node(name, "Const", field=field, dtype=INT32, value=value)


def floats(name: str, values: list[float], *sizes: int, field: str = "node") -> str:
    value = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {dims(*sizes)} }} float_val: {values} }}"
    return node(name, "Const", field=field, dtype=FLOAT, value=value)


def function(name: str, body: str, result: str, result_type: str = FLOAT) -> str:
    signature = f'name: "{name}" input_arg {{ name: "x" {FLOAT} }} output_arg {{ name: "y" {result_type} }}'
    return f'function {{ signature {{ {signature} }} {body} ret {{ key: "y" value: "{result}" }} }}\n'


def call(name: str, callee: str, argument: str, field: str = "node_def") -> str:
    types = f"list {{ {FLOAT} }}"
    return node(name, "PartitionedCall", argument, field=field, Tin=types, Tout=types, f=f'func {{ name: "{callee}" }}')


def signature(key: str, inputs: Mapping[str, str], outputs: Mapping[str, str]) -> str:
    """Each side maps a client's names to nodes."""
    entries = [
        f'{side} {{ key: "{label}" value {{ name: "{name}:0" }} }}'
        for side, tensors in (("inputs", inputs), ("outputs", outputs))
        for label, name in tensors.items()
    ]
    return f'signature_def {{ key: "{key}" value {{ {" ".join(entries)} }} }}'


def saved_model(nodes: str, signatures: str) -> bytes:
    text = f'meta_graphs {{ meta_info_def {{ tags: "serve" }} graph_def {{ {nodes} }} {signatures} }}'
    return parse_text(text, "SavedModel").SerializeToString()


def module_call(module: bytes) -> bytes:
    """A graph that runs a StableHLO module, from ``float32[?, 4]`` to the same."""
    types, shapes = f"list {{ {FLOAT} }}", f"list {{ shape {{ {dims(-1, 4)} }} }}"
    attrs = {"Tin": types, "Tout": types, "Sout": shapes, "version": "i: 9", "platforms": 'list { s: "CPU" }'}
    graph = parse_text(placeholder("x", -1, 4) + node("y", "XlaCallModule", "x", **attrs), "GraphDef")
    graph.node[1].attr["module"].s = module
    return graph.SerializeToString()


def write_warm_up(folder: Path, records: Iterable[bytes]) -> None:
    (folder / WARM_UP_FILE).parent.mkdir()
    with (folder / WARM_UP_FILE).open("wb") as file:
        for record in records:
            length = len(record).to_bytes(8, "little")
            file.writelines([length, checksum(length), record, checksum(record)])


def _binary(text: str) -> bytes:
    return parse_text(text, "GraphDef").SerializeToString()


def _program(top_level: str, functions: list[str] | None = None) -> bytes:
    return f"{top_level} library {{ {''.join(functions or ())} }} versions {{ producer: 1000 }}".encode()


_DOUBLE = integers("axis", 0, "node_def") + node(
    "twice", "ConcatV2", "x", "x", "axis:output:0", field="node_def", T=FLOAT, N="i: 2"
)
_GROW = integers("pad", [0, 1], "node_def").replace(dims(2), dims(1, 2)) + node(
    "longer", "Pad", "x", "pad:output:0", field="node_def", T=FLOAT
)


# Huge


def chain(length: int, reverse: bool = True) -> bytes:
    """A placeholder ``n0`` and a chain of activations that ends in ``n<length - 1>``."""
    (encoded,) = message_class("GraphView").FromString(_binary(node("n", "Relu", T=FLOAT))).node
    view = message_class("NodeView")
    link = view.FromString(encoded).attr
    graph = message_class("GraphView")()
    for index in range(length - 1, 0, -1) if reverse else range(1, length):
        graph.node.append(view(name=f"n{index}", op="Relu", input=[f"n{index - 1}"], attr=link).SerializeToString())
    first = _binary(placeholder("n0", -1, 8))
    return graph.SerializeToString() + first if reverse else first + graph.SerializeToString()


def frozen_layers(megabytes: int) -> Iterator[bytes]:
    """The pieces of a file of dense layers, each with 4 MB of weights."""
    yield _binary(placeholder("layer0", -1, 1024))
    for index in range(1, megabytes // 4 + 1):
        value = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {dims(1024, 1024)} }} }}"
        text = node(f"kernel{index}", "Const", dtype=FLOAT, value=value)
        text += node(f"layer{index}", "MatMul", f"layer{index - 1}", f"kernel{index}", T=FLOAT)
        graph = parse_text(text, "GraphDef")
        graph.node[0].attr["value"].tensor.tensor_content = bytes([index % 251]) * (4 << 20)
        yield graph.SerializeToString()


# Explosive


def deep_text() -> bytes:
    return ('node { name: "x" op: "NoOp" ' + 'attr { key: "f" value { func { ' * 17_000 + "}}}" * 17_000 + "}").encode()


def two_billion_outputs() -> bytes:
    return _program(placeholder("x", -1) + node("parts", "Unpack", "x", T=FLOAT, num="i: 2000000000"))


def huge_constant() -> bytes:
    value = f"tensor {{ dtype: DT_INT32 tensor_shape {{ {dims(10**6, 10**6)} }} int_val: 1 }}"
    return _program(node("ones", "Const", dtype=INT32, value=value) + node("negated", "Neg", "ones", T=INT32))


def huge_range_and_tile() -> bytes:
    numbers = integers("zero", 0) + integers("one", 1) + integers("limit", 2**31 - 1) + integers("times", [2**31 - 1])
    return _program(
        numbers
        + node("range", "Range", "zero", "limit", "one")
        + node("tiled", "Tile", "times", "times", T=INT32)
        + node("both", "Tile", "range", "times", T=INT32)
    )


def doubling_calls(levels: int = 40) -> bytes:
    """Each function calls the next twice, and no two calls have the same argument."""
    functions = [
        function(f"f{level}", call("a", f"f{level + 1}", "x") + call("b", f"f{level + 1}", "a:output:0"), "b:output:0")
        for level in range(levels)
    ]
    functions.append(function(f"f{levels}", _GROW, "longer:output:0"))
    return _program(placeholder("x", -1) + call("y", "f0", "x", "node"), functions)


def recursion() -> bytes:
    body = _DOUBLE + call("again", "f", "twice:output:0")
    return _program(placeholder("x", 3) + call("y", "f", "x", "node"), [function("f", body, "again:output:0")])


def nested_loops(levels: int = 40) -> bytes:
    def loop(level: int, field: str) -> str:
        body = f'func {{ name: "body{level}" }}'
        return node("loop", "While", "x", field=field, T=f"list {{ {FLOAT} }}", cond='func { name: "test" }', body=body)

    functions = [function(f"body{level}", loop(level + 1, "node_def"), "loop:output:0") for level in range(levels)]
    functions.append(function(f"body{levels}", _GROW, "longer:output:0"))
    functions.append(function("test", node("size", "Size", "x", field="node_def", T=FLOAT), "size:output:0", INT32))
    return _program(placeholder("x", 3) + loop(0, "node"), functions)


def multiplied_sizes(rounds: int = 60) -> bytes:
    text = placeholder("x", -1, -1, -1) + node("s0", "Shape", "x", T=FLOAT) + integers("axis", 0)
    for index in range(rounds):
        text += node(f"sum{index}", "Sum", f"s{index}", "axis", T=INT32)
        text += node(f"s{index + 1}", "Mul", f"s{index}", f"sum{index}", T=INT32)
    return _program(text + node("y", "Fill", f"s{rounds}", "axis", T=INT32))


def gzip_bomb() -> bytes:
    return gzip.compress(bytes(1 << 24)) * 1024


EXPLOSIVE: list[Callable[[], bytes]] = [
    deep_text,
    two_billion_outputs,
    huge_constant,
    huge_range_and_tile,
    doubling_calls,
    recursion,
    nested_loops,
    multiplied_sizes,
    gzip_bomb,
]

"""Inputs that tempt an analysis to take quadratic time. Each function fills a folder with one of a given size."""

from collections.abc import Callable
from pathlib import Path

from synthetic import FLOAT, INT32, call, dims, function, integers, node, placeholder

from shapelint.proto.text import parse_text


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
    nodes = [placeholder("trunk0", -1, 8)]
    nodes += [node(f"trunk{index + 1}", "Relu", f"trunk{index}", T=FLOAT) for index in range(count)]
    entries = []
    for index in range(count):
        nodes.append(placeholder(f"scale{index}"))
        nodes.append(node(f"head{index}", "Mul", f"trunk{count}", f"scale{index}", T=FLOAT))
        tensors = [("inputs", "x", "trunk0"), ("inputs", "scale", f"scale{index}"), ("outputs", "y", f"head{index}")]
        sides = " ".join(f'{side} {{ key: "{key}" value {{ name: "{name}:0" }} }}' for side, key, name in tensors)
        entries.append(f'signature_def {{ key: "task{index}" value {{ {sides} }} }}')
    text = f'meta_graphs {{ meta_info_def {{ tags: "serve" }} graph_def {{ {"".join(nodes)} }} {"".join(entries)} }}'
    (folder / "saved_model.pb").write_bytes(parse_text(text, "SavedModel").SerializeToString())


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


CASES: list[tuple[str, Callable[[Path, int], None], int]] = [
    ("check", json_files, 5000),
    ("check", missing_inputs, 2000),
    ("check", uncalled_functions, 1000),
    ("check", uncalled_chain, 1000),
    ("check", signatures, 1000),
    ("infer", embedded_inputs, 200),
    ("infer", summed_inputs, 500),
    ("infer", cached_decoder, 240),
    ("infer", signatures, 100),
    ("cost", embedded_inputs, 200),
    ("diff", embedded_inputs, 200),
]
"""A command, its input, and the smaller size at which it is measured. The larger is ten times that."""

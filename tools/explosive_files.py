"""Modules, checkpoints, requests, kept contracts and warm-up files that would explode a reader without limits.

Each function fills a folder, and gives the arguments of a command that reads it.
``python -m tools.explosive_files FOLDER`` calls each with a folder of its own, and prints the commands as JSON.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from shapelint.formats.checkpoint import checksum
from shapelint.proto import message_class
from shapelint.proto.text import parse_text
from shapelint.proto.wire import varint
from tests.checks.models import block, shape_proto, table
from tests.formats.bytecode import varints
from tools.module_writer import ModuleWriter
from tools.synthetic import FLOAT, dims, module_call, node, placeholder, saved_model, signature, write_warm_up

Command = list[object]
EXPLOSIVE: list[Callable[[Path], Command]] = []


def explosive(function: Callable[[Path], Command]) -> Callable[[Path], Command]:
    EXPLOSIVE.append(function)
    return function


# StableHLO modules. A few bytes refer to a shared entry, which may be large.


def _inferring(folder: Path, module: ModuleWriter, ops: list[bytes]) -> Command:
    module.function("main", module.tensor(-1, 4), ops)
    (folder / "graph.pb").write_bytes(module_call(module.encoded()))
    return ["infer", folder / "graph.pb"]


@explosive
def module_nested_regions(folder: Path) -> Command:
    module = ModuleWriter()
    op = module.op("return_v1")
    for _ in range(2000):
        op = module.op("if_v1", body=module.region([], [op], 0))
    return _inferring(folder, module, [module.op("if_v1", [0], [module.tensor(-1, 4)], module.region([], [op], 0))])


def _doubled_tuple(module: ModuleWriter, levels: int) -> int:
    type = module.tensor()
    for _ in range(levels):
        type = module.tuple(type, type)
    return type


@explosive
def module_doubling_type(folder: Path) -> Command:
    module = ModuleWriter()
    return _inferring(folder, module, [module.op("tuple_v1", [0], [_doubled_tuple(module, 30)])])


@explosive
def module_shared_tuple(folder: Path) -> Command:
    module = ModuleWriter()
    return _inferring(folder, module, [module.op("new_v1", [0], [_doubled_tuple(module, 18)])] * 1000)


@explosive
def module_shared_operand(folder: Path) -> Command:
    """One op, each of whose operands is the same wide tuple."""
    module = ModuleWriter()
    wide = module.op("tuple_v1", [0] * 5000, [module.tuple(*[module.tensor(-1, 4)] * 5000)])
    return _inferring(folder, module, [wide, module.op("new_v1", [1] * 20_000, [module.tensor(-1, 4)])])


@explosive
def module_shared_axes(folder: Path) -> Command:
    module = ModuleWriter()
    op = module.op("transpose_v1", [0], [module.tensor(-1, 4)], attrs={"permutation": module.filled(2**16, 1)})
    return _inferring(folder, module, [op] * 10_000)


@explosive
def module_filled_constants(folder: Path) -> Command:
    module = ModuleWriter()
    type = module.tensor(2**13, element=14)
    ops = [
        module.op("constant_v1", [], [type], attrs={"value": module.filled(2**13, value)}) for value in range(10_000)
    ]
    return _inferring(folder, module, ops)


@explosive
def module_shared_name(folder: Path) -> Command:
    module, name = ModuleWriter(), "f" * 2**20
    module.function(name, type := module.tensor(-1, 4), [])
    return _inferring(folder, module, [module.op("call_v1", [0], [type], attrs={"callee": module.text(name)})] * 5000)


@explosive
def module_shared_target(folder: Path) -> Command:
    module = ModuleWriter()
    op = module.op("custom_call_v1", [0], [module.tensor(-1, 4)], attrs={"call_target_name": module.text("f" * 2**20)})
    return _inferring(folder, module, [op] * 5000)


@explosive
def module_doubling_calls(folder: Path) -> Command:
    module = ModuleWriter()
    type = module.tensor(-1, 4)

    def calls(level: int) -> list[bytes]:
        return [module.op("call_v1", [value], [type], attrs={"callee": module.text(f"f{level}")}) for value in (0, 1)]

    for level in range(40):
        module.function(f"f{level}", type, calls(level + 1))
    module.function("f40", type, [module.op("log_v1", [0], [type])])
    return _inferring(folder, module, calls(0))


@explosive
def module_long_list(folder: Path) -> Command:
    module = ModuleWriter()
    items = module.attribute(varints(1, 6_000_000) + varints(module.text("item")) * 6_000_000)
    return _inferring(folder, module, [module.op("new_v1", [0], [module.tensor(-1, 4)], attrs={"items": items})])


# Checkpoints


def _freezing(folder: Path, dtype: str, shape: list[int], data: bytes, count: int = 1) -> Command:
    """Variables of an open shape, whose entries in the index all point to ``data``."""
    crc = int.from_bytes(checksum(data), "little")
    entry = message_class("BundleEntryProto")(dtype=dtype, shape=shape_proto(shape), size=len(data), crc32c=crc)
    header = message_class("BundleHeaderProto")(num_shards=1)
    names = [f"v{index:05}" for index in range(count)]
    pairs = [(b"", header.SerializeToString()), *((name.encode(), entry.SerializeToString()) for name in names)]
    (folder / "model.index").write_bytes(table(block(pairs)))
    (folder / "model.data-00000-of-00001").write_bytes(data)
    type, declared = f"type: {dtype}", f"shape {{ {dims(*shape) if len(shape) < 9 else 'unknown_rank: true'} }}"
    nodes = [node(name, "VariableV2", dtype=type, shape=declared) for name in names]
    nodes += [node(f"{name}/read", "Identity", name, T=type) for name in names]
    (folder / "graph.pb").write_bytes(parse_text("".join(nodes), "GraphDef").SerializeToString())
    return ["simplify", folder / "graph.pb", "--freeze", "--checkpoint", folder / "model", "-o", folder / "frozen.pb"]


@explosive
def checkpoint_huge_shape(folder: Path) -> Command:
    return _freezing(folder, "DT_FLOAT", [2**30, 2**30], bytes(4))


@explosive
def checkpoint_huge_rank(folder: Path) -> Command:
    return _freezing(folder, "DT_FLOAT", [2**62] * 200_000, bytes(4))


@explosive
def checkpoint_countless_strings(folder: Path) -> Command:
    return _freezing(folder, "DT_STRING", [2**60], bytes(2**25))


@explosive
def checkpoint_shared_bytes(folder: Path) -> Command:
    """A megabyte, which would make a frozen graph of nearly 2 GB."""
    return _freezing(folder, "DT_FLOAT", [2**18], bytes(2**20), count=1900)


@explosive
def checkpoint_packed_index(folder: Path) -> Command:
    """Snappy, each three bytes of which stand for sixteen entries."""
    command = _freezing(folder, "DT_FLOAT", [1], bytes(4))
    header, entry = bytes([0, 0, 2, 8, 1]), bytes([0, 1, 0]) + b"k"
    copies, end = 100_000, bytes(4) + (1).to_bytes(4, "little")
    start = header + entry
    packed = bytes([len(start) - 1 << 2]) + start + bytes([63 << 2 | 2, 4, 0]) * copies + bytes([7 << 2]) + end
    (folder / "model.index").write_bytes(table(varint(len(start) + 64 * copies + len(end)) + packed, compression=1))
    return command


# Warm-up files


def _served(folder: Path) -> Path:
    nodes = placeholder("x", -1, 4) + node("y", "Relu", "x", T=FLOAT)
    (folder / "saved_model.pb").write_bytes(saved_model(nodes, signature("serving_default", {"x": "x"}, {"y": "y"})))
    return folder


def _warming_up(folder: Path, request: dict[str, object], count: int = 1) -> Command:
    write_warm_up(
        folder, [message_class("PredictionLog")(predict_log={"request": request}).SerializeToString()] * count
    )
    return ["check", _served(folder), "--runtime", "serving"]


@explosive
def warm_up_many_records(folder: Path) -> Command:
    return _warming_up(folder, {"inputs": {"x": {}}}, 1_000_000)


@explosive
def warm_up_many_inputs(folder: Path) -> Command:
    return _warming_up(folder, {"inputs": {f"{index:x}": {} for index in range(1_400_000)}})


@explosive
def warm_up_long_name(folder: Path) -> Command:
    return _warming_up(folder, {"model_spec": {"signature_name": "s" * 15_000_000}})


# Requests


def _sending(folder: Path, body: str) -> Command:
    (folder / "request.json").write_text(body)
    return ["check", _served(folder), "--request", folder / "request.json"]


@explosive
def request_deep(folder: Path) -> Command:
    return _sending(folder, '{"inputs": ' + "[" * 100_000 + "]" * 100_000 + "}")


@explosive
def request_long_number(folder: Path) -> Command:
    return _sending(folder, '{"inputs": [[' + "9" * 10_000_000 + "]]}")


@explosive
def request_many_names(folder: Path) -> Command:
    return _sending(folder, json.dumps({"inputs": {f"x{index}": 0 for index in range(300_000)}}))


@explosive
def request_huge(folder: Path) -> Command:
    """The file is sparse."""
    command = _sending(folder, '{"inputs": ')
    with (folder / "request.json").open("ab") as file:
        file.truncate(2**33)
    return command


# Kept contracts


def _comparing(folder: Path, conditions: list[str], sizes: int = 60, **more: object) -> Command:
    """A contract without conditions, against one that has these. Its sizes are ``n0`` and so on."""
    inputs = {f"x{index}": {"dtype": "float32", "shape": [f"n{index}"]} for index in range(sizes)}
    for name, stated in (("old", []), ("new", conditions)):
        kept = {"schema": 1, "contracts": {"graph": {"inputs": inputs, "outputs": {}, "conditions": stated}}, **more}
        (folder / f"{name}.contract.json").write_text(json.dumps(kept))
    return ["diff", folder / "old.contract.json", folder / "new.contract.json"]


@explosive
def contract_product_of_sums(folder: Path) -> Command:
    return _comparing(folder, [" * ".join(f"(n{index} + n{index + 1})" for index in range(59)) + " >= 2"])


@explosive
def contract_nested_remainders(folder: Path) -> Command:
    return _comparing(folder, ["n0" + "".join(f" % n{index}" for index in range(1, 60)) + " == 0"])


@explosive
def contract_many_cases(folder: Path) -> Command:
    cases = [f"(n{index} % 3 == 1 and n{index + 1} % 5 == 2)" for index in range(8)]
    extremes = [f"max(n{index}, n{index + 1})" for index in range(10)]
    return _comparing(folder, [" or ".join(cases), " + ".join(extremes) + " != 1000"])


@explosive
def contract_hard_conditions(folder: Path) -> Command:
    """No whole numbers break these, and no simplifier proves that."""
    return _comparing(folder, [f"n{at} * n{at} != 2 * n{at + 1} * n{at + 1}" for at in range(0, 400, 2)], sizes=400)


@explosive
def contract_long_periods(folder: Path) -> Command:
    return _comparing(folder, [f"n0 % {divisor} != 1" for divisor in range(2, 1000)], sizes=1)


@explosive
def contract_huge_cost(folder: Path) -> Command:
    """A product of a million factors, in a tree that is too shallow for the parser to give up."""
    formula = "n0"
    for _ in range(20):
        formula = f"({formula}*{formula})"
    return _comparing(folder, [], costs={"graph": {"multiply_adds": formula}})


def main() -> None:
    commands = {}
    for write in EXPLOSIVE:
        folder = Path(sys.argv[1], write.__name__)
        folder.mkdir()
        commands[write.__name__] = list(map(str, write(folder)))
    print(json.dumps(commands))


if __name__ == "__main__":
    main()

import math
import tracemalloc

import pytest

from shapelint.formats.stablehlo import DamagedModuleError, UnsupportedModuleError, cursor, read_module, scalars, types
from shapelint.formats.stablehlo.locations import MAX_PARTS, StackFrame
from shapelint.formats.stablehlo.types import FunctionType, QuantizedType, ShapedType, SizeBounds, TupleType, Unknown
from shapelint.formats.stablehlo.versions import Version, versioned_ops
from tests.formats.bytecode import (
    EXPORTED,
    OPERANDS,
    PROPERTIES,
    RESULTS,
    holding,
    module,
    op,
    varints,
    with_attribute,
)

FLOAT32 = scalars.FLOATS["float32"]
F32 = ("vhlo", varints(4))
BYTECODE_VERSIONS = {"0.9.0": 0, "0.10.0": 1, "0.12.0": 3, "0.14.0": 4, "1.15.0": 6}


def first_op(data):
    return read_module(data).operation.regions[0].block.operations[0]


def constant(name):
    operations = read_module(EXPORTED["values"]).functions["main"].body.operations
    return next(found.attributes["value"] for found in operations if found.location.names() == (name,))


def weights(count, data):
    vector = ("vhlo", varints(20, 1, count << 1, 0))
    return with_attribute(("vhlo", varints(15, 1, len(data)) + data), types=[F32, vector])


@pytest.mark.parametrize("version", BYTECODE_VERSIONS)
def test_every_version_of_the_bytecode_gives_the_same_program(version):
    read = read_module(EXPORTED[f"loop_{version}"])
    assert (read.bytecode_version, str(read.version)) == (BYTECODE_VERSIONS[version], version)
    assert read.operation.attributes == {
        "sym_name": "loop",
        "mhlo.num_replicas": 1,
        "jax.uses_shape_polymorphism": True,
    }

    main = read.functions["main"]
    inputs = ShapedType(FLOAT32, (None, 3)), ShapedType(types.integer(32), ())
    assert main.type == FunctionType(inputs, (ShapedType(FLOAT32, (3, None)),))
    assert main.operation.attributes["res_attrs"] == ({"jax.result_info": "out"},)

    x, n = main.body.arguments
    one, loop, call, _ = main.body.operations
    condition, body = (region.block for region in loop.regions)
    compare, add = condition.operations[0], body.operations[0]
    assert loop.operands == (one.results[0], x)
    assert compare.operands == (condition.arguments[0], n)
    assert compare.attributes["comparison_direction"] == "LT"
    assert add.operands == (body.arguments[0], one.results[0])
    assert add.location.names() == ("jit(f)/add",)
    assert add.location.frames() == (StackFrame("layer", "layers.py", 7, 3), StackFrame("model", "model.py", 20, 5))
    assert call.operands == (loop.results[1],)

    transpose = read.functions[call.attribute("callee", str)].body.operations[0]
    assert (transpose.name, transpose.base_name) == ("vhlo.transpose_v1", "transpose")
    assert transpose.integers("permutation") == (1, 0)
    assert transpose.attributes["note"] == "kept"
    with pytest.raises(DamagedModuleError, match=r"'note' of 'vhlo\.transpose_v1' is missing or of the wrong kind"):
        transpose.integers("note")


def test_the_ops_of_an_export_may_be_older_than_its_header():
    read = read_module(EXPORTED["exported"])
    newest = max((found for found in read.operation.walk() if found.since), key=lambda found: found.since)
    assert (newest.name, newest.since, read.version) == ("vhlo.tanh_v2", Version(1, 10, 0), Version(1, 15, 0))
    assert newest.attributes["result_accuracy"] == {"atol": 0.0, "rtol": 0.0, "ulps": 0, "mode": "DEFAULT"}
    assert newest.location.frames() == (StackFrame("model", "model.py", 2, 11),)


def test_each_version_of_an_op_is_newer_than_the_one_before():
    ops = versioned_ops()
    later = [name for name in ops if name.endswith("_v2")]
    assert "vhlo.gather_v2" in later
    assert all(ops[name].since > ops[name.removesuffix("2") + "1"].since for name in later)


@pytest.mark.parametrize(
    ("name", "elements"),
    [
        ("packed", (True, False, False, True, True, False, True, False, False, True)),
        ("first", (True, False, False)),
        ("few_true", (True,) * 3),
        ("many_true", (True,) * 20),
        ("one_true", (True,)),
        ("int4", (-8, 7)),
        ("int64", (-(2**63), 5)),
        ("uint8", (255, 1)),
        ("bfloat16", (-1.5, math.inf)),
        ("float8", (448.0, 2**-9)),
        ("complex", (1 - 2j, 0.5 + 0j)),
        ("empty", ()),
    ],
)
def test_constants(name, elements):
    assert repr(constant(name).elements()) == repr(elements)


def test_a_splat_is_not_spelled_out():
    huge = constant("huge")
    assert (huge.size, huge.splat, huge.elements()) == (10**12, 2.5, None)
    assert constant("first").splat is None


@pytest.mark.parametrize(
    ("name", "pattern", "value"),
    [
        ("float64", 1, 5e-324),
        ("float16", 0x8000, -0.0),
        ("float16", 0x7C01, math.nan),
        ("float8_e4m3fn", 0xFF, math.nan),
        ("float8_e5m2fnuz", 0x80, math.nan),
        ("float8_e8m0fnu", 0, 2.0**-127),
        ("float4_e2m1fn", 0xF, -6.0),
    ],
)
def test_the_corners_of_floats(name, pattern, value):
    assert repr(scalars.decode(scalars.FLOATS[name], pattern)) == repr(value)


def test_types():
    int8 = types.integer(8)
    assert read_module(EXPORTED["values"]).functions["main"].type.inputs == (
        ShapedType(scalars.FLOATS["float16"], (None, 2), SizeBounds((16, None))),
        TupleType((ShapedType(types.unsigned(32), ()), types.TOKEN)),
        ShapedType(QuantizedType(True, int8, FLOAT32, None, (0.5,), (-3,), (-128, 127)), (2,)),
        ShapedType(QuantizedType(False, int8, FLOAT32, 0, (0.5, 0.25), (1, 2), (0, 255)), (2,)),
    )


def test_weights_are_not_copied():
    data = weights(1_000_000, bytes(4_000_000))
    tracemalloc.start()
    dense = first_op(data).attributes["op"]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert dense.data.obj is data
    assert peak < 400_000


def test_other_dialects_are_kept_as_unknown():
    read = read_module(EXPORTED["unversioned"])
    transpose = next(found for found in read.operation.walk() if found.name == "stablehlo.transpose")
    assert (read.version, read.functions, transpose.since, transpose.base_name) == (None, {}, None, None)
    assert transpose.results[0].type == ShapedType(FLOAT32, (3, None))
    with pytest.raises(UnsupportedModuleError, match="unknown kind"):
        transpose.integers("permutation")


def test_a_later_version_of_an_op_is_not_taken_for_a_known_one():
    found = first_op(module(op(PROPERTIES, 0), name="vhlo.transpose_v9", properties=[varints(1)]))
    assert (found.base_name, found.attributes, found.unknown_properties) == (None, {}, Unknown("vhlo", varints(1)))


@pytest.mark.parametrize("entry", [("vhlo", varints(99, 1)), ("vhlo", varints(3, 6)), ("other", varints(2, 1))])
def test_unknown_attributes_are_kept(entry):
    assert first_op(with_attribute(entry)).attributes["op"] == Unknown(*entry)


def test_an_unknown_type_is_kept():
    data = module(op(RESULTS, 1, 1), values=1, types=[("vhlo", varints(99)), ("vhlo", varints(20, 1, 2 << 1, 0))])
    assert first_op(data).results[0].type == ShapedType(Unknown("vhlo", varints(99)), (2,))


def test_a_location_that_doubles_at_each_of_many_levels_is_cut_short():
    position = ("builtin", varints(11, 1, 7, 1))
    call_sites = [("builtin", varints(10, 2, index)) for index in range(2, 5000)]
    doubled = [("builtin", varints(10, index, index)) for index in range(5000, 5100)]
    frames = first_op(module(op(location=5100), attributes=[position, *call_sites, *doubled])).location.frames()
    assert set(frames) == {StackFrame(None, "op", 7, 1)}
    assert len(frames) < MAX_PARTS


def nested_regions(depth):
    return holding(nested_regions(depth - 1)) if depth else op()


def nested_arrays(depth, width):
    return with_attribute(*(("vhlo", varints(1, width, *[index] * width)) for index in range(1, depth + 1)))


DAMAGED = {
    "data ends early": EXPORTED["exported"][:-1],
    "section 0 is missing": b"ML\xefR\x01test\0",
    "section 4 is unknown or repeated": module() + b"\x04\x01",
    "there is no value 3": module(op(OPERANDS, 1, 3)),
    "there is no type 0": module(op(RESULTS, 1, 0), values=1),
    "more values than it declares": module(op(RESULTS, 1, 0), types=[F32]),
    "fewer values than it declares": module(op(), values=1),
    "a list of 1099511627776 items": module(op(OPERANDS, 2**40)),
    "attribute 2 contains itself": with_attribute(("vhlo", varints(1, 1, 2))),
    "location 2 contains itself": module(op(location=2), attributes=[("builtin", varints(10, 0, 2))]),
    r"float32\[3\] has 8 bytes": weights(3, bytes(8)),
    "follow the properties": module(op(PROPERTIES, 0), name="vhlo.transpose_v1", properties=[varints(1, 1)]),
    "'sym_name' of 'vhlo.func_v1' is missing": module(op(), name="vhlo.func_v1"),
}

UNSUPPORTED = {
    "not MLIR bytecode": b"module {}",
    "version 7": module(version=7),
    "used before it is defined": module(op(OPERANDS, 1, 0), op(RESULTS, 1, 0), values=1, types=[F32]),
    "regions nest more than 32": module(nested_regions(32)),
    "types nest more than 32": nested_arrays(2000, width=1),
    "more than 1,000,000 parts": nested_arrays(25, width=2),
    "more than 254 axes": module(op(RESULTS, 1, 1), values=1, types=[F32, ("vhlo", varints(20, 255, *[2] * 255, 0))]),
    "longer than 1,024 bytes": module(name="other." + "x" * 1025),
}


@pytest.mark.parametrize("message", DAMAGED)
def test_damage(message):
    with pytest.raises(DamagedModuleError, match=message):
        read_module(DAMAGED[message])


@pytest.mark.parametrize("message", UNSUPPORTED)
def test_what_may_be_sound_is_not_called_damaged(message):
    with pytest.raises(UnsupportedModuleError, match=message):
        read_module(UNSUPPORTED[message])


def test_regions_may_nest_up_to_the_limit():
    assert len(list(read_module(module(nested_regions(31))).operation.walk())) == 33


def test_all_lists_share_one_budget(monkeypatch):
    monkeypatch.setattr(cursor, "MAX_ITEMS", 100)
    read_module(module(holding(*[op()] * 40)))
    with pytest.raises(UnsupportedModuleError, match="more than 100 items"):
        read_module(module(*[holding(*[op()] * 40)] * 3))

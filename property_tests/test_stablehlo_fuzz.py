"""The reader of StableHLO meets any bytes with a `LoadError` or a coherent module, and that is analysed."""

from collections.abc import Mapping

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shapelint
from shapelint import LoadError
from shapelint.formats.stablehlo import read_module
from shapelint.formats.stablehlo.constants import Dense
from shapelint.formats.stablehlo.versions import versioned_ops
from tests.formats.bytecode import EXPORTED, varints, with_attribute
from tests.ops.test_modules import calling
from tools.module_writer import ModuleWriter
from tools.synthetic import module_call

thorough = settings(max_examples=5 * settings.default.max_examples)
modules = st.sampled_from(sorted(EXPORTED))
entries = st.tuples(
    st.sampled_from(["builtin", "vhlo"]),
    st.builds(lambda code, rest: varints(code, *rest), st.integers(0, 42), st.lists(st.integers(0, 4), max_size=4)),
)
ARGUMENT_SHAPES = {
    "halves": [None, 3],
    "positions": [None, None],
    "clamped": [4],
    "scan": [None, 3],
    "log_of_softmax": [None, 4],
    "cholesky": [None, None],
}


def is_readable(data):
    try:
        read_module(data)
    except LoadError:
        return False
    return True


def check_attribute(value):
    if isinstance(value, Dense):
        elements = value.elements()
        assert elements is None or len(elements) == value.size
    elif isinstance(value, Mapping | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            check_attribute(inner)


def check_operation(operation, visible):
    assert visible.issuperset(operation.operands)
    assert all(frame.line >= 0 for frame in operation.location.frames())
    check_attribute(operation.attributes)
    for region in operation.regions:
        inner = set(visible)
        for block in region.blocks:
            inner.update(block.arguments)
            for nested in block.operations:
                check_operation(nested, inner)
                inner.update(nested.results)


def check_refused_or_coherent(data):
    try:
        module = read_module(data)
    except LoadError as error:
        assert "StableHLO module: " in str(error)
    else:
        check_operation(module.operation, set())


def overwritten(name, random, count):
    """The sizes of the sections mostly stay right, so the damage is met deep inside."""
    data = bytearray(EXPORTED[name])
    for _ in range(count):
        data[random.randrange(len(data))] = random.choice([random.randrange(256), random.randrange(1, 32, 2)])
    return bytes(data)


def check_analysed(graph):
    """A failure of a rule is caught by the walk, and reported."""
    report = shapelint.analyze(graph)
    assert [each.message for each in report.diagnostics if each.code == "internal-error"] == []
    assert [each.reason for each in report.contracts["graph"].unproved if "shape function" in each.reason] == []


@thorough
@given(modules, st.randoms(use_true_random=True), st.integers(1, 3))
def test_overwritten_bytes(name, random, count):
    check_refused_or_coherent(overwritten(name, random, count))


@given(st.sampled_from(sorted(ARGUMENT_SHAPES)), st.randoms(use_true_random=True))
def test_damage_that_the_reader_cannot_see(name, random):
    candidates = (overwritten(name, random, 1) for _ in range(100))
    module = next(each for each in candidates if is_readable(each))
    check_analysed(calling(module, ARGUMENT_SHAPES[name], None).proto)


@st.composite
def arbitrary_ops(draw, module, visible, may_nest=True):
    """Any op of VHLO, with operands, attributes and a region that it may have no use for."""
    name = draw(st.sampled_from(sorted(versioned_ops())))
    tensors = [module.tensor(-1, 4), module.tensor(), module.tensor(2, element=14), module.tensor(0, 3, element=0)]
    types = st.sampled_from([*tensors, module.tuple(*tensors[:2]), module.tuple()])
    sizes = st.sampled_from([-1, 0, 1, 2, 2**62])
    values = st.one_of(
        st.builds(module.filled, st.integers(1, 2), sizes),
        st.builds(module.integer, sizes),
        st.builds(module.text, st.sampled_from(["main", "EQ", "shape_assertion", "mhlo.topk", "lapack_sgetrf_ffi"])),
        st.just(module.attribute(varints(1, 0))),
    )
    attrs = {key: draw(values) for key in versioned_ops()[name].attributes}
    body = b""
    if may_nest and draw(st.booleans()):
        arguments = draw(st.lists(types, min_size=1, max_size=2))
        inner = draw(arbitrary_ops(module, len(arguments), may_nest=False))
        body = module.region(arguments, [inner, module.op("return_v1", [len(arguments)])], 1)
    operands = draw(st.lists(st.integers(0, visible - 1), max_size=3))
    return module.op(name.removeprefix("vhlo."), operands, [draw(types)], body, attrs)


@given(st.data())
def test_arbitrary_ops(data):
    module = ModuleWriter()
    first = module.op("constant_v1", [], [module.tensor(2, element=14)], attrs={"value": module.filled(2, 1)})
    module.function("main", module.tensor(-1, 4), [first, data.draw(arbitrary_ops(module, 2))])
    assert is_readable(module.encoded())
    check_analysed(module_call(module.encoded()))


@thorough
@given(st.lists(entries, min_size=1, max_size=3), st.lists(entries, max_size=3))
def test_arbitrary_attributes_and_types(attributes, types):
    check_refused_or_coherent(with_attribute(*attributes, types=types))


@pytest.mark.parametrize("name", ["loop_0.9.0", "exported"])
def test_every_truncation_is_refused(name):
    for size in range(len(EXPORTED[name])):
        with pytest.raises(LoadError):
            read_module(EXPORTED[name][:size])

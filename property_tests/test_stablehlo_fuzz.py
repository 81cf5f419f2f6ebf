"""The reader of StableHLO meets any bytes with a `LoadError` or a coherent module."""

from collections.abc import Mapping

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapelint import LoadError
from shapelint.formats.stablehlo import read_module
from shapelint.formats.stablehlo.constants import Dense
from tests.formats.bytecode import EXPORTED, varints, with_attribute

thorough = settings(max_examples=5 * settings.default.max_examples)
modules = st.sampled_from(sorted(EXPORTED))
entries = st.tuples(
    st.sampled_from(["builtin", "vhlo"]),
    st.builds(lambda code, rest: varints(code, *rest), st.integers(0, 42), st.lists(st.integers(0, 4), max_size=4)),
)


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


@thorough
@given(modules, st.randoms(use_true_random=True), st.integers(1, 3))
def test_overwritten_bytes(name, random, count):
    """The sizes of the sections mostly stay right, so the damage is met deep inside."""
    data = bytearray(EXPORTED[name])
    for _ in range(count):
        data[random.randrange(len(data))] = random.choice([random.randrange(256), random.randrange(1, 32, 2)])
    check_refused_or_coherent(bytes(data))


@thorough
@given(st.lists(entries, min_size=1, max_size=3), st.lists(entries, max_size=3))
def test_arbitrary_attributes_and_types(attributes, types):
    check_refused_or_coherent(with_attribute(*attributes, types=types))


@pytest.mark.parametrize("name", ["loop_0.9.0", "exported"])
def test_every_truncation_is_refused(name):
    for size in range(len(EXPORTED[name])):
        with pytest.raises(LoadError):
            read_module(EXPORTED[name][:size])

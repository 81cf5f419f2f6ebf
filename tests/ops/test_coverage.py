"""The catalogue and the shape functions must cover each other."""

from functools import partial

from shapelint import Registry
from shapelint.formats.tfjs import dialect
from shapelint.ops.common import patterns
from shapelint.registry import catalogue
from shapelint.registry.built_in import BUILT_IN, load_all
from shapelint.registry.providers import library_lines, library_signature

load_all()

PATTERNED = {
    name: rule.shape.args[0]
    for name, rule in BUILT_IN.items()
    if isinstance(rule.shape, partial) and rule.shape.func is patterns.apply
}


def test_every_op_has_a_shape_function_or_is_declared_opaque():
    registry = Registry()
    assert [name for name in registry.names() if registry.definition(name) is None] == []


def test_every_shape_function_is_for_an_op_that_exists():
    former = {line.split("\t")[1] for line in catalogue.read_lines("former_ops.tsv")}
    tfjs = {op.name for op in dialect.own_ops().op}
    assert BUILT_IN.keys() - catalogue.lines().keys() - former - tfjs - library_lines().keys() == set()


def test_patterns_fit_their_ops_signatures():
    for name, signature in PATTERNED.items():
        op = catalogue.lookup(name) or library_signature(name)
        inputs, outputs = map(patterns.parse, signature.partition("->")[::2])
        assert {pattern.name for pattern in inputs + outputs} <= {"", "*", *(arg.name for arg in op.inputs)}, name
        assert len(outputs) in (1, len(op.outputs)), name
        given = {dim for pattern in inputs for dim in pattern.dims} | {attr.name for attr in op.attrs}
        made_up = {dim for pattern in outputs for dim in pattern.dims if dim[0].isalpha()}
        assert made_up <= given, name

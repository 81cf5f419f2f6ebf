"""The catalogue and the shape functions must cover each other."""

from shapelint import Registry
from shapelint.formats.tfjs import dialect
from shapelint.ops.stablehlo.signatures import SIGNATURES
from shapelint.registry import catalogue
from shapelint.registry.built_in import BUILT_IN, load_all
from shapelint.registry.providers import library_lines

load_all()


def test_every_op_has_a_shape_function_or_is_declared_opaque():
    registry = Registry()
    assert [name for name in registry.names() if registry.definition(name) is None] == []


def test_every_shape_function_is_for_an_op_that_exists():
    former = {line.split("\t")[1] for line in catalogue.read_lines("former_ops.tsv")}
    tfjs = {op.name for op in dialect.own_ops().op}
    in_modules = {op.name for op in SIGNATURES.values()}
    assert BUILT_IN.keys() - catalogue.lines().keys() - former - tfjs - in_modules - library_lines().keys() == set()

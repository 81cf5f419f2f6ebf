"""Each element-wise float rule gives what TensorFlow's kernel does, at the edges of its domain too."""

import math
from itertools import product

import numpy as np
import pytest
import tensorflow as tf

from shapelint.registry import Registry, Trait
from shapelint.rules.float_node import FloatNode
from shapelint.types import DType, TensorType
from shapelint.types.float_ranges import FloatRange

REGISTRY = Registry()
NUMBERS = [-math.inf, -200.0, -2.0, -1.0, -0.375, 0.0, 0.375, 1.0, 2.0, 12.0, 200.0, math.inf]
FINITE = NUMBERS[1:-1]


def is_pointwise(name):
    definition = REGISTRY.definition(name)
    if definition is None or definition.floats is None or name.startswith(("_", "Select")):
        return False
    is_plain = all(each.type_attr == "T" and not each.number_attr for each in REGISTRY.lookup(name).inputs)
    return is_plain and (Trait.ELEMENTWISE in definition.traits or name.endswith("Grad")) and "Bias" not in name


def agrees(name, claimed, actual):
    if name.startswith("Bessel"):  # outside the domain, these give NaNs and infinities without a pattern
        return not math.isfinite(actual)
    return np.isclose(claimed, actual, rtol=0.02, atol=1e-6, equal_nan=True)


def kernel(name, columns, dtype):
    names = [each.name for each in REGISTRY.lookup(name).inputs]
    try:
        return getattr(tf.raw_ops, name)(**{key: tf.constant(x, dtype) for key, x in zip(names, columns)})
    except (tf.errors.NotFoundError, tf.errors.InvalidArgumentError, tf.errors.UnimplementedError):
        pytest.skip("no kernel")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("name", list(filter(is_pointwise, REGISTRY.names())))
def test_the_rule_agrees_with_the_kernel(name, dtype):
    rule, arity = REGISTRY.definition(name).floats, len(REGISTRY.lookup(name).inputs)
    rows = list(product(NUMBERS if arity < 3 else FINITE, repeat=arity))
    if name in ("EluGrad", "SeluGrad"):  # their second input is an output of the activation
        rows = [row for row in rows if row[1] > -2]
    results = kernel(name, list(zip(*rows)), dtype)
    operand, result = TensorType(DType.named(dtype)), TensorType(DType.named(results.dtype.name))
    wrong = []
    for row, actual in zip(rows, results.numpy().astype(np.float64)):
        operands = [FloatRange.exactly(x) for x in row]
        value = type("Value", (), {"operands": list(range(arity))})
        found = rule.apply(FloatNode(name, {"alpha": 0.2}, operands, [operand] * arity, result, value))
        claims = [agrees(name, each.value, actual) for each in found.witnesses]
        if not all(claims) or actual < found.least or actual > found.greatest:
            wrong.append((row, float(actual), [w.value for w in found.witnesses], found[:2]))
    assert not wrong, wrong[:6]

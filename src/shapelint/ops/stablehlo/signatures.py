"""Declaring StableHLO's ops. They are known only inside a module, so a registry does not list them."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from attrs import evolve

from shapelint.ops.common.coverage import NUMBERS
from shapelint.registry import ALL, OpDef, Outputs, Proof, Trait, any_value, catalogue, define
from shapelint.registry.built_in import built_in
from shapelint.registry.parameters import Rule
from shapelint.rules import Concern, InferenceContext, RuleFailure, Strength
from shapelint.rules.arguments import apply_rule
from shapelint.types import dtypes

PREFIX = "stablehlo."
SIGNATURES: dict[str, OpDef] = {}
"""By name, without the prefix."""
ELEMENTS = NUMBERS | {dtypes.BOOL}
"""The dtypes that the CPU's compiler takes for any op whose specification allows them."""


def declare(name: str, inputs: str, attrs: str = "") -> OpDef:
    """An op whose inputs and results each have a dtype of their own. A module's types were verified by its exporter.

    An input that begins with ``*`` is a list. ``attrs`` are spec strings, separated by semicolons.
    """
    fields = ["out results: Tout", "attr Tout: list(type) >= 0"]
    for operand in inputs.split():
        bare = operand.lstrip("*")
        fields += [f"in {bare}: T{bare}", f"attr T{bare}: {'type' if operand == bare else 'list(type) >= 0'}"]
    fields += [f"attr {spec.strip()}" for spec in attrs.split(";") if spec]
    SIGNATURES[name] = catalogue.parse_line("\t".join([PREFIX + name, *fields]))
    return SIGNATURES[name]


def define_op(
    signatures: OpDef | Iterable[OpDef], shape: Rule, *, data: str = ALL, check: Rule | None = None, **parts: Any
) -> None:
    """The compiler refuses no more than the specification does, and no op fails on its data.

    So an op is proved for all its attrs, once its shape rule has seen the content of the inputs that are not ``data``.
    """
    ops = [signatures] if isinstance(signatures, OpDef) else list(signatures)
    covers = {attr.name: ELEMENTS if "type" in attr.type else any_value for op in ops for attr in op.attrs}
    if any(attr.type == "func" for op in ops for attr in op.attrs):
        parts["traits"] = [*parts.get("traits", ()), Trait.ON_ELEMENTS]
    define(ops, shape, proof=Proof(data=data, covers=covers, check=check), **parts)


def define_like(name: str, like: str, *, is_elementwise: bool = True) -> None:
    """An op that computes what one of TensorFlow's does. That op's traits, values and ranges hold for it too."""
    signature, definition = catalogue.lookup(like), built_in(like)
    assert signature and definition and definition.shape
    attrs = tuple(attr._replace(allowed=()) if attr.type == "type" else attr for attr in signature.attrs)
    SIGNATURES[name] = signature._replace(name=PREFIX + name, attrs=attrs, removed_in=None)
    proof = definition.proof
    if is_elementwise and isinstance(proof, Proof):
        proof = evolve(proof, covers={**proof.covers, **dict.fromkeys(proof.covers.keys() & {"T"}, ELEMENTS)})
    shape = partial(_without_broadcasting, rule=definition.shape) if is_elementwise else definition.shape
    ranges, floats = definition.ranges, definition.floats
    define([SIGNATURES[name]], shape, traits=definition.traits, ranges=ranges, floats=floats, proof=proof)


def _without_broadcasting(c: InferenceContext, *, rule: Rule) -> Outputs:
    """The operands have one shape, or are scalars. What TensorFlow's kernel refuses, XLA gives some value for."""
    shape = c.merge_all([each.shape for each in c.arguments if each.shape.rank != 0], "the operands' shapes")
    required = c.constraints
    try:
        outputs: Outputs = apply_rule(rule, c, {})
    except RuleFailure as failure:
        c.cannot_prove("its result is not defined: {}", failure.diagnostic.message, concern=Concern.VALUES)
        return shape
    for_kernels = [each for each in c.constraints[len(required) :] if each.strength is Strength.NECESSARY]
    c.constraints = tuple(each for each in c.constraints if each not in for_kernels or each in required)
    for each in for_kernels:
        c.assume(each.condition, each.message, *each.args)
    return outputs

"""Calling a rule with the inputs and attrs that its parameters name."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

from shapelint.registry import REQUIRED, ArgDef, Results
from shapelint.registry.parameters import Parameter, Rule, parameters_of
from shapelint.rules.binding import Template
from shapelint.rules.context import InferenceContext
from shapelint.rules.inputs import Input

Derived: TypeAlias = dict[Rule, Any]
"""What the rules that parameters are derived from have given for one node."""
_Getter: TypeAlias = Callable[[InferenceContext, Derived], Any]


def apply_rule(rule: Rule, c: InferenceContext, derived: Derived) -> Any:
    """The result of a shape rule, or of one that a parameter is derived from."""
    return rule(c, *[get(c, derived) for get in _getters(rule, 1, c.op.template)])


def apply_to_results(rule: Rule, c: InferenceContext, results: Results, derived: Derived) -> Any:
    """The result of a rule that follows the shape rule."""
    return rule(c, results, *[get(c, derived) for get in _getters(rule, 2, c.op.template)])


@lru_cache(maxsize=8192)
def _getters(rule: Rule, leading: int, template: Template) -> tuple[_Getter, ...]:
    return tuple(_getter(parameter, template) for parameter in parameters_of(rule, leading))


def _getter(parameter: Parameter, template: Template) -> _Getter:
    if rule := parameter.rule:
        return _derived_from(rule)
    name, get = _declared(parameter, template)
    if get is None:
        if parameter.default is REQUIRED:
            raise LookupError(f"this declaration of the op lacks '{name}'")
        return lambda c, derived: parameter.default
    if check := parameter.check:
        return lambda c, derived: check(c, name, get(c, derived))
    return get


def _declared(parameter: Parameter, template: Template) -> tuple[str, _Getter | None]:
    """The name that the op has for a parameter, and how to get it, unless the op has none."""
    inputs = {arg.name: arg for arg in template.op_def.inputs}
    names = parameter.names or tuple(inputs)[parameter.position :][:1]
    for name in names:
        if name in inputs:
            return name, _input(inputs[name])
        if name in template.declared:
            return name, _attr(name)
    return (parameter.names or [f"input {parameter.position}"])[0], None


def _input(arg: ArgDef) -> _Getter:
    name = arg.name
    if arg.number_attr or arg.type_list_attr:
        return lambda c, derived: tuple([Input(c, port) for port in c.ports(name)])
    return lambda c, derived: c.operand(name)


def _attr(name: str) -> _Getter:
    return lambda c, derived: c.attr(name)


def _derived_from(rule: Rule) -> _Getter:
    def get(c: InferenceContext, derived: Derived) -> Any:
        if rule not in derived:
            derived[rule] = apply_rule(rule, c, derived)
        return derived[rule]

    return get

"""Calling a rule with the inputs and attrs that its parameters name."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

from shapelint.registry import REQUIRED, Results
from shapelint.registry.parameters import Parameter, Rule, parameters_of
from shapelint.rules.binding import PER_NODE_ATTRS, Template
from shapelint.rules.context import InferenceContext
from shapelint.rules.inputs import Input

Derived: TypeAlias = dict[Rule, Any]
"""What the rules that parameters are derived from have given for one node."""
_Getter: TypeAlias = Callable[[InferenceContext, Derived], Any]


class _Argument:
    """Where an argument comes from, for one op. Most are an input, an attr or a default, and need no getter."""

    __slots__ = ("attr", "default", "getter", "input")

    def __init__(self, input: str = "", attr: str = "", getter: _Getter | None = None, default: Any = None) -> None:
        self.input = input
        self.attr = attr
        self.getter = getter
        self.default = default


def apply_rule(rule: Rule, c: InferenceContext, derived: Derived) -> Any:
    """The result of a shape rule, or of one that a parameter is derived from."""
    return rule(c, *_values(_arguments(rule, 1, c.op.template), c, derived))


def apply_to_results(rule: Rule, c: InferenceContext, results: Results, derived: Derived) -> Any:
    """The result of a rule that follows the shape rule."""
    return rule(c, results, *_values(_arguments(rule, 2, c.op.template), c, derived))


def _values(arguments: tuple[_Argument, ...], c: InferenceContext, derived: Derived) -> list[Any]:
    op, values = c.op, []
    assert op.inputs is not None
    for argument in arguments:
        if argument.input:
            values.append(Input(c, op.inputs.spans[argument.input][0]))
        elif argument.attr:
            values.append(op.attrs[argument.attr])
        elif argument.getter:
            values.append(argument.getter(c, derived))
        else:
            values.append(argument.default)
    return values


@lru_cache(maxsize=8192)
def _arguments(rule: Rule, leading: int, template: Template) -> tuple[_Argument, ...]:
    return tuple([_argument(parameter, template) for parameter in parameters_of(rule, leading)])


def _argument(parameter: Parameter, template: Template) -> _Argument:
    if rule := parameter.rule:
        return _Argument(getter=_derived_from(rule))
    names = parameter.names or list(template.inputs)[parameter.position :][:1]
    for name in names:
        if name in template.inputs or name in template.declared:
            argument = _declared(name, template)
            return _checked(argument, name, parameter) if parameter.check else argument
    if parameter.default is REQUIRED:
        lacking = names[0] if parameter.names else f"input {parameter.position}"
        raise LookupError(f"this declaration of the op lacks '{lacking}'")
    return _Argument(default=parameter.default)


def _declared(name: str, template: Template) -> _Argument:
    if (arg := template.inputs.get(name)) is None:
        return _Argument(getter=lambda c, derived: c.attr(name)) if name in PER_NODE_ATTRS else _Argument(attr=name)
    if arg.number_attr or arg.type_list_attr:
        return _Argument(getter=lambda c, derived: tuple([Input(c, port) for port in c.ports(name)]))
    return _Argument(input=name)


def _checked(argument: _Argument, name: str, parameter: Parameter) -> _Argument:
    check = parameter.check
    assert check is not None
    return _Argument(getter=lambda c, derived: check(c, name, *_values((argument,), c, derived)))


def _derived_from(rule: Rule) -> _Getter:
    def get(c: InferenceContext, derived: Derived) -> Any:
        if rule not in derived:
            derived[rule] = apply_rule(rule, c, derived)
        return derived[rule]

    return get

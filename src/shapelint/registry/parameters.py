"""How a rule names what it reads: each of its parameters is an input or an attr of the op.

::

    def gather(c, params: Input, indices: Input, axis: Input | None = None, batch_dims: int = 0): ...

An input arrives as an `Input`, a list of inputs as a tuple of them, and an attr as plain Python. A parameter that has a
default is for a name that only some of the rule's ops declare. Those before a ``/`` take the op's inputs in order,
whatever they are called, and those after a ``*`` are the rule's own. `named`, `checked` and `derived` do the rest.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

from shapelint.registry.op_def import REQUIRED

Rule: TypeAlias = Callable[..., Any]
"""A function of a node's context, for some kinds of its outputs too, and then of the inputs and attrs that it names."""
Check: TypeAlias = Callable[[Any, str, Any], Any]
"""From the context, a name and what it stands for, to what the parameter gets."""
_T = TypeVar("_T")
_signature = lru_cache(maxsize=4096)(inspect.signature)
_BY_NAME = inspect.Parameter.POSITIONAL_OR_KEYWORD


class Parameter(NamedTuple):
    """Where one argument of a rule comes from."""

    names: tuple[str, ...] = ()
    """The first of these that the op declares."""
    default: Any = REQUIRED
    check: Check | None = None
    position: int | None = None
    """Instead of by name, the input at this position in the declaration."""
    rule: Rule | None = None
    """Instead of either, what this rule returns."""


def named(*names: str, default: Any = REQUIRED, check: Check | None = None) -> Any:
    """A parameter's default that gives it another name, or one of several: ``dtype: DType = named("T")``."""
    return Parameter(names, default, check)


def checked(check: Check, default: Any = REQUIRED) -> Any:
    """A parameter's default that has it checked first: ``groups: int = checked(at_least(1))``."""
    return Parameter((), default, check)


def derived(rule: Callable[..., _T]) -> _T:
    """A parameter's default that gives it the result of another rule: ``window: Window = derived(window_of)``.

    That rule names what it reads in the same way. It runs once for a node, however many rules ask for it.
    """
    return Parameter(rule=rule)  # type: ignore[return-value]


@lru_cache(maxsize=4096)
def parameters_of(rule: Rule, leading: int) -> tuple[Parameter, ...]:
    """What ``rule`` takes after its ``leading`` arguments, which are the context and perhaps the outputs."""
    if isinstance(rule, partial) and not rule.args and rule.keywords.keys() <= _own_keywords(rule.func):
        return parameters_of(rule.func, leading)  # hundreds of ops share a few rules in this way
    declared = [each for each in _signature(rule).parameters.values() if each.kind <= _BY_NAME]
    return tuple(_parameter(each, position) for position, each in enumerate(declared[leading:]))


def _own_keywords(rule: Rule) -> set[str]:
    return {name for name, each in _signature(rule).parameters.items() if each.kind is each.KEYWORD_ONLY}


def _parameter(declared: inspect.Parameter, position: int) -> Parameter:
    default, check = declared.default, None
    if isinstance(default, Parameter):
        if default.rule or default.names:
            return default
        default, check = default.default, default.check
    elif default is declared.empty:
        default = REQUIRED
    if declared.kind is _BY_NAME:
        return Parameter((declared.name,), default, check)
    return Parameter((), default, check, position)


def flattened(rule: Rule, parameters: tuple[Parameter, ...]) -> Iterator[tuple[Rule, Parameter]]:
    """The ``parameters`` of ``rule``, and those of the rules that they are derived from, each with its own rule."""
    for parameter in parameters:
        if parameter.rule:
            yield from flattened(parameter.rule, parameters_of(parameter.rule, 1))
        else:
            yield rule, parameter

"""What it takes for a node to be proved to run. All that a proof does not vouch for is unproved."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping
from typing import Any, TypeAlias

from attrs import field, frozen

from shapelint.registry.parameters import Rule

ALL = "*"
"""Stands for every name, in `Proof.data` and `Proof.any_shape`."""
Coverage: TypeAlias = Container[Any] | Callable[[Any], bool]
"""Some values of an attr, or a test of one. For a list of dtypes it applies to each."""


def any_value(value: object) -> bool:
    """The coverage of an attr of which the kernel takes all that the rules let pass.

    Most kernels read an integer into 32 bits, and refuse one that does not fit. `INT64` is for the others.
    """
    items = value if type(value) is tuple else (value,)
    return all(-(2**31) <= item < 2**31 for item in items if isinstance(item, int))


INT64 = range(-(2**63), 2**63)
"""The coverage of an integer attr that the kernel reads in full, as it does a seed."""


def _names(names: str | frozenset[str]) -> frozenset[str]:
    return frozenset(names.split()) if isinstance(names, str) else names


@frozen(kw_only=True, eq=False)
class Proof:
    """The claim that an op's kernel succeeds wherever the op's rules find no fault.

    By default the claim is as narrow as can be: the shape and the content of each input are known, so is the shape of
    each output, and each attr has its default. The fields widen it.
    """

    data: frozenset[str] = field(default="", converter=_names)
    """The inputs whose content need not be known: the kernel takes any, or the rules hold it to a range."""
    any_shape: frozenset[str] = field(default="", converter=_names)
    """The inputs and outputs whose shapes need not be known."""
    covers: Mapping[str, Coverage] = field(factory=dict)
    """The values of each attr, dtypes included, that the claim is made for."""
    check: Rule | None = None
    """A rule, of the context and the outputs, that states what the kernel needs beyond what the shape rule checks."""


@frozen
class Unprovable:
    """The op can fail on its data whatever the shapes. No contract rules that out, but it can say how."""

    reason: str
    """A clause, such as "a matrix may be singular"."""

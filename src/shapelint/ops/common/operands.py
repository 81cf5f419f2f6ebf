"""Parameters for the rules that take their names from a table or a pattern, and so cannot spell them out."""

import inspect
from collections.abc import Iterable
from typing import Any

from shapelint.registry import REQUIRED, derived, named
from shapelint.rules import InferenceContext


def by_name(names: Iterable[str], *, optional: bool = False) -> dict[str, Any]:
    """A parameter's default that gives it these inputs and attrs, or if they are ``optional`` those that the op has.

    The names are resolved when an op is defined, like those of any other parameter.
    """
    wanted = tuple(dict.fromkeys(names))

    def read(c: InferenceContext, *found: object) -> dict[str, Any]:
        return {name: each for name, each in zip(wanted, found) if each is not None}

    kind, default = inspect.Parameter.POSITIONAL_ONLY, None if optional else REQUIRED
    parameters = [
        inspect.Parameter(f"_{at}", kind, default=named(name, default=default)) for at, name in enumerate(wanted)
    ]
    read.__signature__ = inspect.Signature([inspect.Parameter("c", kind), *parameters])  # type: ignore[attr-defined]
    read.__name__ = "its rule"
    return derived(read)

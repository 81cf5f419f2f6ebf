"""What shapelint knows of an op besides its shapes: the range of its elements, and what proves that it succeeds.

Each is a function of the node's context and of the outputs that its shape function gave. They go with the built-in
shape function, so they do not apply to an op whose shape function a plugin has replaced.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any, Generic, TypeAlias, TypeVar

from shapelint.registry.definition import Ranges as Ranges
from shapelint.types import TensorType

RangeFunction: TypeAlias = Callable[[Any, Sequence[TensorType]], Ranges]
ProofFunction: TypeAlias = Callable[[Any, Sequence[TensorType]], None]
"""States, through the context, all that the kernel checks and the shape function does not."""

_Function = TypeVar("_Function")


class CompanionTable(Generic[_Function]):
    """Functions by op, from a package that is imported when the first of them is needed."""

    def __init__(self, package: str) -> None:
        self.functions: dict[str, _Function] = {}
        self._load = cache(lambda: import_module(package))

    def register(self, *ops: str) -> Callable[[_Function], _Function]:
        """A decorator. Each of ``ops`` may be several names, separated by spaces."""

        def add(function: _Function) -> _Function:
            for op in " ".join(ops).split():
                assert op not in self.functions, f"{op} is registered twice"
                self.functions[op] = function
            return function

        return add

    def get(self, op: str) -> _Function | None:
        self._load()
        return self.functions.get(op)


RANGE_FUNCTIONS: CompanionTable[RangeFunction] = CompanionTable("shapelint.ops.ranges")
PROOF_FUNCTIONS: CompanionTable[ProofFunction] = CompanionTable("shapelint.ops.proofs")
range_fn = RANGE_FUNCTIONS.register
proof_fn = PROOF_FUNCTIONS.register

"""The `Contract` class, with its methods for checking and making requests."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attrs import asdict, field, frozen

from shapelint.contracts.example import example_request
from shapelint.contracts.inputs import ContractInput
from shapelint.contracts.violations import Violation, violations_of
from shapelint.diagnostics.plain import plain_type
from shapelint.errors import UsageError
from shapelint.types import TensorType


@frozen
class Unproved:
    """A node whose success does not follow from the rest of the contract."""

    node: str | None
    """``None`` for a fault of the model as a whole."""
    function: str | None
    reason: str
    """What must hold, or what may go wrong."""
    remedy: str | None = None
    """What would make it provable; ``None`` if the node has an error."""


@frozen
class Contract:
    """If a request fits ``inputs`` and meets ``conditions``, the run succeeds unless it stops at an unproved node.

    The outputs then have these shapes. Every name stands for a size of 1 or more.
    """

    inputs: Mapping[str, ContractInput]
    outputs: Mapping[str, TensorType]
    conditions: tuple[str, ...]
    """Python expressions over the names of the inputs' sizes."""
    unproved: tuple[Unproved, ...]
    runtime: str = "tensorflow"
    """The runtime that the contract holds for."""

    not_understood: tuple[str, ...] = field(default=(), kw_only=True)
    """The keys of a kept contract that this release does not know. Each is a violation for every request."""

    def violations(self, request: Mapping[str, object]) -> list[Violation]:
        """The ways in which a request does not fit; empty if it fits. Values are arrays, tensors or nested lists."""
        unchecked = [Violation(None, f"this version of shapelint cannot check {key}") for key in self.not_understood]
        return unchecked + violations_of(self.inputs, self.conditions, request)

    def example(self, /, **sizes: int) -> dict[str, Any]:
        """A small request that fits the contract, as nested lists. ``sizes`` fixes some of the named sizes.

        Raises:
            UsageError: The contract has no such size, or no request was found.
        """
        request = example_request(self.inputs, self.conditions, sizes)
        if violations := self.violations(request):
            raise UsageError(f"no example was found: {violations[0].message}")
        return request

    def to_dict(self) -> dict[str, Any]:
        return {
            "runtime": self.runtime,
            "inputs": {name: each.to_dict() for name, each in self.inputs.items()},
            "outputs": {name: plain_type(tensor) for name, tensor in self.outputs.items()},
            "conditions": list(self.conditions),
            "unproved": [asdict(each) for each in self.unproved],
        }

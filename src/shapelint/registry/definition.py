"""All that is known of an op beyond its signature, and holding that against the signature."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias, TypedDict

from attrs import field, frozen

from shapelint.errors import DeclarationError
from shapelint.registry.float_rule import FloatRule
from shapelint.registry.op_def import REQUIRED, OpDef
from shapelint.registry.parameters import Parameter, Rule, flattened, parameters_of
from shapelint.registry.proof import ALL, Proof, Unprovable
from shapelint.registry.traits import NO_TRAITS, OperandTrait, Traits
from shapelint.types import Handle, Shape, TensorType
from shapelint.types.ranges import Ranged

Output: TypeAlias = Shape | TensorType | Handle
"""One output of a shape rule. A `Handle` stands for the scalar that holds it; dtypes come from the declaration."""
Outputs: TypeAlias = Output | Sequence[Output] | None
"""One `Output` for each of the op's, or a single one that describes them all. ``None`` says nothing of any."""
Results: TypeAlias = Sequence[TensorType]
"""The types of a node's outputs, as the rules that follow the shape rule are given them."""
Ranges: TypeAlias = Ranged | list[Ranged | None] | None
"""One range for each output, or a single one for them all. ``None`` says nothing."""


def _as_traits(traits: Iterable[object]) -> Traits:
    return Traits(traits)


@frozen(eq=False)
class Definition:
    shape: Rule | None
    """From the context to `Outputs`: shapes, and the values of small tensors. ``None`` if the graph cannot tell."""
    traits: Traits = field(default=NO_TRAITS, converter=_as_traits, kw_only=True)
    ranges: Rule | None = field(default=None, kw_only=True)
    """From the context and the `Results` to `Ranges`, for the outputs that have no value."""
    proof: Proof | Unprovable | None = field(default=None, kw_only=True)
    """Without one, the op is unproved wherever it runs."""
    cost: Rule | None = field(default=None, kw_only=True)
    """From the context and the `Results` to the multiply-adds: a dim, or a `Shape` that stands for its product."""
    floats: FloatRule | None = field(default=None, kw_only=True)
    """Without one, its floats may be anything, and no value is known to be reached."""

    @property
    def parameters(self) -> dict[Rule, tuple[Parameter, ...]]:
        """What each of its rules reads."""
        check = self.proof.check if isinstance(self.proof, Proof) else None
        rules = (self.shape, 1), (self.ranges, 2), (check, 2), (self.cost, 2)
        return {rule: parameters_of(rule, leading) for rule, leading in rules if rule}


class Parts(TypedDict, total=False):
    """What a `Definition` may have besides its shape rule."""

    traits: Iterable[object]
    ranges: Rule | None
    proof: Proof | Unprovable | None
    cost: Rule | None
    floats: FloatRule | None


class Names(NamedTuple):
    """What an op's signature declares."""

    inputs: Sequence[str]
    outputs: Collection[str]
    attrs: Collection[str]

    @classmethod
    def of(cls, op: OpDef) -> Names:
        return cls(*([each.name for each in part] for part in (op.inputs, op.outputs, op.attrs)))


class Resolver:
    """Holds the names in definitions against the signatures of their ops.

    A rule or a proof may serve several ops, and may name what only some of them have. Such a name is wrong if none
    has it, which shows once they are all defined, or at once if it is no name that ``may_exist``.
    """

    def __init__(self, may_exist: Callable[[str], bool] = lambda _: True) -> None:
        self._may_exist = may_exist
        self._is_found: dict[tuple[object, str], bool] = {}
        self._first_op: dict[object, str] = {}

    def resolve(self, definition: Definition, signatures: dict[str, Names]) -> None:
        for rule, parameters in definition.parameters.items():
            for reader, parameter in flattened(rule, parameters):
                self._resolve_parameter(reader, parameter, signatures)
        for trait in definition.traits:
            if isinstance(trait, OperandTrait):
                self._resolve_trait(trait, signatures)
        if isinstance(definition.proof, Proof):
            self._resolve_proof(definition.proof, signatures)

    def finish(self) -> None:
        """Refuse a name that none of the ops of its rule or proof has."""
        for op, name in self._not_found():
            raise DeclarationError(
                f"neither {op} nor an op that shares its rule or proof has an input or attr '{name}'"
            )

    def _not_found(self) -> Iterator[tuple[str, str]]:
        return ((self._first_op[owner], name) for (owner, name), is_found in self._is_found.items() if not is_found)

    def _resolve_parameter(self, rule: Rule, parameter: Parameter, signatures: dict[str, Names]) -> None:
        names, position = parameter.names, parameter.position
        for op, declared in signatures.items() if parameter.default is REQUIRED else ():
            if position is not None and position >= len(declared.inputs):
                raise _unknown_name(op, str(position), rule, "input number")
            if names and set(names).isdisjoint(declared.inputs) and set(names).isdisjoint(declared.attrs):
                raise _unknown_name(op, names[0], rule)
        if len(names) > 1 or parameter.default is not REQUIRED:
            self._note(rule, names, signatures, "inputs", "attrs")

    def _resolve_trait(self, trait: OperandTrait, signatures: dict[str, Names]) -> None:
        for op, declared in signatures.items():
            if trait.operand not in declared.inputs:
                raise _unknown_name(op, trait.operand, trait, "input")

    def _resolve_proof(self, proof: Proof, signatures: dict[str, Names]) -> None:
        self._note(proof, proof.data - {ALL}, signatures, "inputs")
        self._note(proof, proof.any_shape - {ALL}, signatures, "inputs", "outputs")
        self._note(proof, proof.covers, signatures, "attrs")

    def _note(self, owner: object, names: Iterable[str], signatures: dict[str, Names], *parts: str) -> None:
        """Look for ``names`` in some ``parts`` of the signatures."""
        for name in names if signatures else ():
            op = self._first_op.setdefault(owner, next(iter(signatures)))
            if not self._is_found.get((owner, name)):
                is_found = any(name in getattr(declared, part) for declared in signatures.values() for part in parts)
                if not is_found and not self._may_exist(name):
                    raise _unknown_name(op, name, owner)
                self._is_found[owner, name] = is_found


def _unknown_name(op: str, name: str, owner: object, what: str = "input or attr") -> DeclarationError:
    owner_name = getattr(owner, "__name__", f"its {type(owner).__name__}")
    return DeclarationError(f"op {op} has no {what} '{name}', which {owner_name} names")

"""The facets of a node that depend on other nodes: what is put in a list, which table is read, what is fused."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import isclose, sqrt

from shapelint.registry.traits import Makes, Operator, Trait
from shapelint.targets.lite.program import ConvertedNode

_Users = Mapping[ConvertedNode, Sequence[ConvertedNode]]
_STEPS_TO_PRODUCT = 3
"""From the error function to the end of a GELU, there is at most a sum, a halving and the product with the input."""


def note_usage(nodes: Sequence[ConvertedNode]) -> None:
    users: dict[ConvertedNode, list[ConvertedNode]] = defaultdict(list)
    container_users: dict[int | None, list[ConvertedNode]] = defaultdict(list)
    for node in nodes:
        for operand in node.operands:
            if operand.producer:
                users[operand.producer].append(node)
        if node.operands and node.operands[0].container is not None:
            container_users[node.operands[0].container].append(node)
    for node in nodes:
        if node.op.name in ("TensorListReserve", "EmptyTensorList"):
            node.usage |= _list_usage(node, container_users[node.container])
        elif node.op.name.startswith("LookupTable"):
            maker = node.operands[0].producer
            node.usage["mutable"] = str(maker is not None and Makes.TABLE not in maker.op.traits).lower()
        elif node.op.name in ("Erf", "Erfc"):
            node.usage["gelu"] = str(_is_in_gelu(node, users)).lower()


def _list_usage(maker: ConvertedNode, users: Sequence[ConvertedNode]) -> dict[str, str]:
    """The converter turns a list into one tensor, whose shape it takes from the declaration or from the first item."""
    items = [user.operand("item").type.shape for user in users if user.op.name == "TensorListSetItem"]
    counts = [user.op.attrs["num_elements"] for user in users if user.op.name == "TensorListStack"]
    return {
        "items": "none" if not items else "open" if items[0].static is None else "fixed",
        "length": "computed" if not maker.operands[1].is_constant else "unstated" if -1 in counts else "stated",
    }


def _is_in_gelu(node: ConvertedNode, users: _Users) -> bool:
    """Whether an ``Erf`` or ``Erfc`` takes ``x / sqrt(2)`` or its negative, and leads to a product, as in a GELU."""
    scaling = node.operands[0].producer
    if not scaling or not {Operator.MULTIPLY, Operator.DIVIDE} & scaling.op.traits:
        return False
    factors = [each for each in scaling.operands if each.is_constant]
    expected = sqrt(2) if Operator.DIVIDE in scaling.op.traits else sqrt(0.5)
    if len(factors) != 1 or not all(_may_be(element, expected) for element in factors[0].type.value or ()):
        return False
    following = [node]
    for _ in range(_STEPS_TO_PRODUCT):
        following = [user for each in following for user in users.get(each, ()) if Trait.ELEMENTWISE in user.op.traits]
        products = (each for each in following if Operator.MULTIPLY in each.op.traits)
        if any(not any(operand.is_constant for operand in product.operands) for product in products):
            return True
    return False


def _may_be(element: object, magnitude: float) -> bool:
    return not isinstance(element, float) or isclose(abs(element), magnitude, rel_tol=1e-3)

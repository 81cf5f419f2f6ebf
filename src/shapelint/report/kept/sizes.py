"""What a model asks of sizes beyond what its contract states."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from operator import attrgetter

from shapelint.checks import CheckContext
from shapelint.checks.constraints import input_constraints
from shapelint.checks.recorded import feed_limit
from shapelint.compatibility.interface import Axis
from shapelint.contracts import Derivation
from shapelint.refiner import NodeInstance, Port, Reach, infer
from shapelint.types import (
    MAYBE,
    UNKNOWN_SHAPE,
    Condition,
    Dim,
    Expr,
    Symbol,
    SymbolKind,
    TensorType,
    eq,
    is_data_dependent,
    symbol,
)
from shapelint.types.conditions import Comparison, Junction, broadcastable, conjuncts
from shapelint.types.dims import broadcast_operands
from shapelint.types.parsing import parse_condition
from shapelint.types.region import FittingSizes
from shapelint.types.shape import numbers_only

_LONGEST_NEED = 400


def declared_shapes(context: CheckContext) -> dict[Port, TensorType]:
    """For each tensor that the user gave a shape, what the graph and its signatures take without that."""
    inference = context.inference
    if not (given := [feed for feed in inference.feeds if feed.shape.rank is not None]):
        return {}
    feeds = tuple(feed._replace(shape=UNKNOWN_SHAPE, is_request=False) for feed in inference.feeds)
    unaided = infer(inference.program, inference.settings._replace(feeds=feeds))
    declared = {}
    for feed in given:
        if unaided.has_tensor(port := (feed.node, feed.port)):
            tensor = unaided.main.tensor(port)
            shape = numbers_only(tensor.shape)
            for limit in (feed.promised, feed_limit(unaided, port)):
                if (narrower := shape.merge(limit)) is not None:
                    shape = narrower
            declared[port] = TensorType(tensor.dtype, shape)
    return declared


def needs_of(instances: Iterable[NodeInstance]) -> list[str]:
    """A node's conditions on the sizes and values that depend on data."""
    needs: set[str] = set()
    for instance in instances:
        conditions = [each.condition for each in instance.result.constraints]
        needs.update(_on_data(each for each in conditions if isinstance(each, Condition) and each is not MAYBE))
    return sorted(needs)


def _on_data(conditions: Iterable[Condition]) -> Iterator[str]:
    """The conditions on data, as text. Their symbols are numbered per node, so an edit elsewhere changes nothing."""
    numbered: dict[str, Dim] = {}
    for condition in chain.from_iterable(map(conjuncts, conditions)):
        if names := sorted((name for name in condition.symbols if name.kind is not SymbolKind.INPUT), key=_age):
            for name in names:
                numbered.setdefault(name, symbol(Symbol(f"_{len(numbered) + 1}", name.kind, name.least)))
            if len(spelt := str(condition.substitute(numbered))) <= _LONGEST_NEED:
                yield spelt


def _age(name: Symbol) -> tuple[float, str]:
    """A sort key that has ``_9`` before ``_10``, so that it does not matter how many sizes were named before."""
    return len(name) if is_data_dependent(name) else math.inf, name


def broadcast_axes(context: CheckContext, proof: Derivation) -> list[dict[str, list[int]]]:
    """The groups of axes that may be 1 while the size that the contract ties them to is greater.

    The general view has a size for each axis. Those that it equates form a group, and a group may be 1 if the view's
    constraints then hold in a request that otherwise fits the contract.
    """
    axes: defaultdict[str, list[Axis]] = defaultdict(list)
    tied_to: dict[str, Dim] = {}
    for name, axis, size in general_sizes(context, proof):
        axes[name].append(axis)
        tied_to[name] = size
    if len(set(tied_to.values())) == len(tied_to) or (point := _request_without_ones(proof, tied_to)) is None:
        return []
    about: defaultdict[str, dict[Condition, None]] = defaultdict(dict)
    partners: defaultdict[str, list[frozenset[Symbol]]] = defaultdict(list)
    for condition in required_conditions(context, proof):
        if not condition.symbols <= point.keys():
            continue
        if _is_a_running_broadcast(condition, point):
            for name in condition.symbols:
                partners[name] += (condition.symbols,)
        else:
            for name in condition.symbols:
                about[name][condition] = None
    found = []
    for group in _equal_sizes(tied_to, about):
        conditions = dict.fromkeys(each for name in group for each in about[name])
        size = tied_to[group[0]]
        related = chain((each.symbols for each in conditions), *(partners[name] for name in group))
        is_tied = any(tied_to[name] == size and name not in group for names in related for name in names)
        if is_tied and point[group[0]] > 1 and all(_holds(each, point, ones=group) for each in conditions):
            found.append(_by_input(axis for name in group for axis in axes[name]))
    return found


def _is_a_running_broadcast(condition: Condition, point: Mapping[str, int]) -> bool:
    """Whether it only broadcasts several sizes that are equal at ``point``, and so holds whichever of them are 1.

    A running sum has such a condition for each input, and it need not be tried for each of its sizes.
    """
    match condition:
        case Junction("or", (_, Comparison(first), Comparison(second))) if len(condition.symbols) > 2:
            a, b = first + 1, second + 1
            is_plain = all(map(attrgetter("name"), (*broadcast_operands(a), *broadcast_operands(b))))
            return is_plain and condition == broadcastable(a, b) and len({*map(point.get, condition.symbols)}) == 1
    return False


def required_conditions(context: CheckContext, proof: Derivation) -> list[Condition]:
    """What a run is sure to need of the input sizes, in the names of the general view."""
    constraints = input_constraints(context._replace(needed=proof.nodes))
    return list(dict.fromkeys(each.condition for each in constraints if each.instance.reach < Reach.MAYBE))


def general_sizes(context: CheckContext, proof: Derivation) -> Iterator[tuple[str, Axis, Dim]]:
    """Each input size of the general view, with its axis and what the contract calls it."""
    for label, port in proof.entry.inputs.items():
        general, tied = context.inference.main.tensor(port).shape, proof.contract.inputs[label].shape
        for axis, (dim, size) in enumerate(zip(general, tied) if general.rank and general.rank == tied.rank else ()):
            if isinstance(dim, Expr) and dim.operator == "symbol":
                yield str(dim), (label, axis), size


def _request_without_ones(proof: Derivation, tied_to: Mapping[str, Dim]) -> dict[str, int] | None:
    """A number for each general size, as near to 2 as the contract allows."""
    names = [name for each in proof.contract.inputs.values() for name in sorted(each.shape.symbols)]
    region = FittingSizes(names, map(parse_condition, proof.contract.conditions))
    if (point := region.point_near(dict.fromkeys(names, 2))) is None:
        return None
    return {name: size if isinstance(size, int) else point.get(str(size), 1) for name, size in tied_to.items()}


def _equal_sizes(sizes: Iterable[str], about: Mapping[str, Iterable[Condition]]) -> Iterator[list[str]]:
    seen: set[str] = set()
    for first in sizes:
        if first in seen:
            continue
        group = [first]
        seen.add(first)
        for name in group:
            pairs = (each for each in about[name] if len(each.symbols) == 2)
            equal = {other for each in pairs if each == eq(*map(symbol, each.symbols)) for other in each.symbols}
            group += sorted(equal - seen)
            seen |= equal
        yield group


def _holds(condition: Condition, point: Mapping[str, int], ones: list[str]) -> bool:
    return condition.substitute({name: 1 if name in ones else point[name] for name in condition.symbols}) is True


def _by_input(axes: Iterable[Axis]) -> dict[str, list[int]]:
    by_input: dict[str, list[int]] = {}
    for label, axis in sorted(axes):
        by_input.setdefault(label, []).append(axis)
    return by_input

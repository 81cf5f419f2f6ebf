"""Changes to what a signature takes: its inputs, their sizes, and the values and features in them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from shapelint.compatibility.changes import Change, Impact, NotCompared, Outcome
from shapelint.compatibility.hindsight import MAY_NOT_HAVE_KNOWN, Hindsight
from shapelint.compatibility.interface import Interface, KeptFeature, KeptInput
from shapelint.compatibility.ledger import compares
from shapelint.compatibility.requests import Demand, Requests, Translation
from shapelint.compatibility.values import Holder, ValueComparison
from shapelint.diagnostics import join_words, pluralize
from shapelint.types import Condition, Shape
from shapelint.types.constrained import constrained_sizes

_CONDITIONS_QUOTED = 3


@compares(Interface, "inputs")
def compare_inputs(old: Requests, new: Interface, values: ValueComparison) -> Iterator[Outcome]:
    for name, before in old.interface.inputs.items():
        if after := new.inputs.get(name):
            yield from _compare_input(old, name, before, after, values)
        else:
            yield Change(Impact.BREAKING, f"input '{name}' is gone", example=old.example(about=[name]))
    constrained = constrained_sizes((each.shape for each in new.inputs.values()), new.conditions or ())
    for name, after in new.inputs.items():
        if name in old.interface.inputs:
            continue
        if after.optional:
            yield Change(Impact.COMPATIBLE, f"input '{name}' is new, and has a default")
            if not after.shape.symbols.isdisjoint(constrained):
                yield NotCompared(f"the default of input '{name}'", "its sizes may have to suit those of a request")
        else:
            yield Change(Impact.BREAKING, f"input '{name}' is new, and must be given", example=old.example())


@compares(KeptInput, "dtype", "shape", "optional", "values", "features")
@compares(KeptFeature, "values")
def _compare_input(
    old: Requests, name: str, before: KeptInput, after: KeptInput, values: ValueComparison
) -> Iterator[Change]:
    def breaking(message: str, content: str | None = None) -> Change:
        return Change(Impact.BREAKING, message, example=old.example(about=[name]), content=content)

    if before.optional and not after.optional:
        rest = {other: shape for other, shape in (old.example() or {}).items() if other != name}
        yield Change(Impact.BREAKING, f"input '{name}' no longer has a default", example=rest)
    elif after.optional and not before.optional:
        yield Change(Impact.COMPATIBLE, f"input '{name}' now has a default")

    if after.shape.rank is None:
        if before.shape.rank is not None:
            yield Change(Impact.COMPATIBLE, f"input '{name}' may now have any rank")
    elif before.shape.rank is None:
        other_rank = {**(old.example(about=[name]) or {}), name: [1] * (after.shape.rank + 1)}
        yield Change(Impact.BREAKING, f"input '{name}' must now have rank {after.shape.rank}", example=other_rank)
    elif before.shape.rank != after.shape.rank:
        yield breaking(f"input '{name}' had the shape {before.shape}, and now has {after.shape}")

    if before.dtype and after.dtype and before.dtype != after.dtype:
        yield breaking(f"input '{name}' was {before.dtype}, and is now {after.dtype}", f"'{name}' is {before.dtype}")
        return
    yield from values.changes(Holder(name, before.dtype), before.values, after.values)
    for key in dict.fromkeys([*before.features, *after.features]):
        subject = f"feature '{key}' of input '{name}'"
        had, has = before.features.get(key), after.features.get(key)
        if had and has and had.dtype == has.dtype:
            yield from values.changes(Holder(name, had.dtype, key), had.values, has.values)
        for predicate, content in _compare_features(had, has):
            if content:
                yield breaking(f"{subject} {predicate}", f"in a record of '{name}', '{key}' {content}")
            else:
                yield Change(Impact.COMPATIBLE, f"{subject} {predicate}")


# Sizes


def unmet_demands(requests: Requests, translation: Translation) -> list[Demand]:
    """What the other contract asks that does not follow from this one."""
    return [demand for demand in translation.demands if not requests.region.proves(demand.claim)]


@compares(Interface, "conditions")
def narrowed_sizes(old: Requests, demands: list[Demand], hindsight: Hindsight) -> Iterator[Change]:
    for demand in demands:
        message = f"{demand.subject} must now {demand.predicate}{_as_before(old, demand)}"
        if hindsight.may_explain(demand):
            yield Change(Impact.WARNING, f"{message}; {MAY_NOT_HAVE_KNOWN}")
        elif (sizes := old.region.refute(demand.claim)) is not None:
            yield Change(Impact.BREAKING, message, example=old.example(sizes, demand.inputs))
        else:
            yield Change(Impact.WARNING, f"{message}; no request was found that this rules out, but there may be one")


def widened_sizes(new: Requests, old: Interface) -> Iterator[Change]:
    for demand in unmet_demands(new, Translation(new.interface, old)):
        is_fixed_anew = demand.claim is False and demand.inputs  # a changed fixed size is reported as breaking
        if not is_fixed_anew and new.region.refute(demand.claim) is not None:
            yield Change(Impact.COMPATIBLE, f"{demand.subject} need no longer {demand.predicate}")


def _as_before(old: Requests, demand: Demand) -> str:
    names = sorted(demand.claim.symbols) if isinstance(demand.claim, Condition) else []
    about = (each for name in names for each in old.region.conditions_on(name)[:_CONDITIONS_QUOTED])
    near = (each for each in about if each.symbols <= set(names))
    quoted = list(dict.fromkeys(map(str, islice(near, _CONDITIONS_QUOTED))))
    return f", where {join_words(quoted)} was enough" if quoted else ""


# Features


@compares(KeptFeature, "dtype", "shape", "required")
def _compare_features(before: KeptFeature | None, after: KeptFeature | None) -> Iterator[tuple[str, str | None]]:
    """Each change to a feature. For a breaking one, also the feature's state in a record that shows it."""
    if after is None:
        yield "is no longer read", None
    elif before is None:
        yield ("is new, and is required", "is absent") if after.required else ("is new, and may be absent", None)
    else:
        if before.required != after.required:
            yield ("is now required", "is absent") if after.required else ("may now be absent", None)
        if before.dtype and after.dtype and before.dtype != after.dtype:
            yield f"was {before.dtype}, and is now {after.dtype}", f"is {before.dtype}"
        yield from _compare_lengths(before.shape, after.shape)


def _compare_lengths(before: Shape, after: Shape) -> Iterator[tuple[str, str | None]]:
    """A record holds a flat list, so only the number of values counts."""
    (had, was_fixed), (has, is_fixed) = _length(before), _length(after)
    if (had, was_fixed) == (has, is_fixed):
        return
    predicate = f"had {_spell_length(had, was_fixed)}, and must now have {_spell_length(has, is_fixed)}"
    misfits = [
        count for count in ([had] if was_fixed else [had, 2 * had]) if (count != has if is_fixed else count % has)
    ]
    yield predicate, f"has {_spell_length(misfits[0], True)}" if misfits else None


def _length(shape: Shape) -> tuple[int, bool]:
    """A feature's number of values, and whether it is exact. If not, a record may have any multiple of it."""
    if isinstance(size := shape.size, int):
        return size, True
    numbers = Shape.of(dim for dim in shape if isinstance(dim, int)).size if shape.rank else 1
    return numbers if isinstance(numbers, int) else 1, False


def _spell_length(count: int, is_fixed: bool) -> str:
    if is_fixed:
        return pluralize(count, "value")
    return "any number of values" if count == 1 else f"a multiple of {count} values"

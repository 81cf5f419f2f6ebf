"""Changes to sizes that a contract's shapes hide, because the user overrode the shape or the sizes are tied."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from shapelint.compatibility.changes import Change, Impact, Outcome
from shapelint.compatibility.interface import Axis, Interface, KeptInput
from shapelint.compatibility.ledger import compares, unrecorded
from shapelint.compatibility.requests import Requests
from shapelint.types import Dim, Shape, eq
from shapelint.types.shape import numbers_only


@compares(KeptInput, "declared")
def compare_declarations(old: Requests, new: Interface, given_shapes_only: bool) -> Iterator[Change]:
    """Compare the declared shapes. A user's shape replaces them in both contracts, but clients still meet them."""
    for name, before in old.interface.inputs.items():
        has = new.inputs[name].declared if name in new.inputs else None
        had = before.declared
        if had is None and old.interface.options is not None:  # else a given shape may have gone unrecorded
            had = numbers_only(before.shape)
        if had is None or has is None:
            continue
        example = old.example(about=[name]) or {}
        merged = had.merge(numbers_only(before.shape)) if given_shapes_only else None
        if (misfit := _misfit(had if merged is None else merged, has, example.get(name, []))) is not None:
            message = f"input '{name}' was declared {had}, and is now declared {has}"
            yield Change(Impact.BREAKING, message, example={**example, name: misfit})


def _misfit(had: Shape, has: Shape, near: list[int]) -> list[int] | None:
    """Sizes that fit ``had`` and not ``has``, as close to ``near`` as they can be."""
    if has.rank is None:
        return None
    if had.rank is None:
        return [1] * (has.rank + 1)
    usual = near if len(near) == had.rank else [1] * had.rank
    sizes = [dim if isinstance(dim, int) else size for dim, size in zip(had, usual)]
    if has.merge(Shape.of(sizes)) is None:
        return sizes
    for axis, (before, after) in enumerate(zip(had, has)):
        if isinstance(after, int) and before != after:
            sizes[axis] = after + 1
            return sizes
    return None


@compares(Interface, "broadcasts")
def compare_broadcasts(old: Requests, new: Interface) -> Iterator[Outcome]:
    """Find sizes that could be broadcast and must now be equal. A contract ties them in both cases."""
    before = old.interface
    had_ties, ties = _ties(before), _ties(new)
    if before.broadcasts is None or new.broadcasts is None:
        if had_ties and ties:
            yield unrecorded("which tied sizes may be 1", before.broadcasts, new.broadcasts)
        return
    groups = {axis: group for group in new.broadcasts for axis in group}
    for ones in before.broadcasts:
        for name, axis in sorted(ones):
            # If the axis may still be 1, it must equal its group. Otherwise it must equal all its ties.
            equal = groups.get((name, axis)) or ties.get((name, axis), set())
            others = (equal & had_ties.get((name, axis), set())) - ones
            size = before.inputs[name].shape[axis]
            if not others or old.region.proves(eq(size, 1)):
                continue
            other, other_axis = min(others)
            message = f"axis {axis} of input '{name}' must now equal axis {other_axis} of input '{other}'"
            if example := _with_ones(old, ones, size):
                yield Change(Impact.BREAKING, f"{message}, where it could also be 1", example=example)
            else:
                yield Change(Impact.WARNING, f"{message}, where it could also be 1; no request was found that shows it")
            break


def _ties(interface: Interface) -> dict[Axis, set[Axis]]:
    """For each axis that shares its size, all the axes of that size."""
    by_size: defaultdict[Dim, set[Axis]] = defaultdict(set)
    for name, each in interface.inputs.items():
        for axis, dim in enumerate(each.shape if each.shape.rank else ()):
            if not isinstance(dim, int):
                by_size[dim].add((name, axis))
    return {axis: axes for axes in by_size.values() if len(axes) > 1 for axis in axes}


def _with_ones(old: Requests, ones: frozenset[Axis], size: Dim) -> dict[str, list[int]] | None:
    """A request in which ``size`` is greater than 1, but for the axes among ``ones``."""
    if (sizes := old.region.refute(eq(size, 1))) is None:
        return None
    example = old.example(sizes, sorted(name for name, _ in ones)) or {}
    return {name: [1 if (name, axis) in ones else n for axis, n in enumerate(shape)] for name, shape in example.items()}

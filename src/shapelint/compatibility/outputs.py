"""Changes to what a signature gives. Formulas are compared by their values, at the requests that both versions take."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.compatibility.changes import Change, Impact
from shapelint.compatibility.interface import Interface, KeptOutput
from shapelint.compatibility.ledger import compares
from shapelint.compatibility.requests import Requests, Translation
from shapelint.types import UNKNOWN, Shape, eq


@compares(Interface, "outputs")
@compares(KeptOutput, "dtype", "shape")
def compare_outputs(old: Requests, common: Requests, new: Interface, translation: Translation) -> Iterator[Change]:
    example = common.example() or old.example()
    for name, before in old.interface.outputs.items():
        after = new.outputs.get(name)
        if after is None:
            yield Change(Impact.BREAKING, f"output '{name}' is gone", example=example)
            continue
        if before.dtype and after.dtype and before.dtype != after.dtype:
            message = f"output '{name}' was {before.dtype}, and is now {after.dtype}"
            yield Change(Impact.BREAKING, message, example=example)
        elif before.dtype and not after.dtype:
            yield Change(Impact.WARNING, f"output '{name}' was {before.dtype}, and its dtype is no longer known")
        if before.shape.rank is None:
            continue
        if after.shape.rank is None:
            yield Change(Impact.WARNING, f"output '{name}' had the shape {before.shape}, which is no longer known")
        elif before.shape.rank != after.shape.rank:
            yield Change(Impact.BREAKING, _reshaped(name, before, after), example=example)
        elif change := _compare_sizes(common, name, before, after, translation):
            yield change
    for name in new.outputs:
        if name not in old.interface.outputs:
            yield Change(Impact.COMPATIBLE, f"output '{name}' is new")


def _reshaped(name: str, before: KeptOutput, after: KeptOutput) -> str:
    return f"output '{name}' had the shape {before.shape}, and now has {after.shape}"


def _compare_sizes(
    common: Requests, name: str, before: KeptOutput, after: KeptOutput, translation: Translation
) -> Change | None:
    """The old contract promises nothing of a size that it does not know."""
    message = _reshaped(name, before, after)
    translated = list(map(translation.dim, after.shape))
    doubt = None
    for had, has in zip(before.shape, translated):
        if had is UNKNOWN or has is None or common.region.proves(claim := eq(had, has)):
            continue
        if (sizes := common.region.refute(claim)) is None:
            doubt = Change(Impact.WARNING, f"{message}; the two may differ, though no request was found that shows it")
            continue
        shapes = (before.shape, [UNKNOWN if dim is None else dim for dim in translated])
        old_shape, new_shape = (Shape.of(common.value(dim, sizes) for dim in shape) for shape in shapes)
        if old_shape != before.shape:
            message += f"; the example gets {new_shape} instead of {old_shape}"
        return Change(Impact.BREAKING, message, example=common.example(sizes))
    return doubt

"""Constraints that the sizes of ordinary data break."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from shapelint.checks.constraints import all_constraints
from shapelint.checks.finding import CheckContext, Finding
from shapelint.diagnostics import Code, Diagnostic, join_words, warning
from shapelint.refiner import Reach
from shapelint.registry import Trait
from shapelint.types import Condition, ge, is_data_dependent, negation, symbol

_SAMPLE_SIZES = (1, 64, 1920)
"""Almost every condition holds at one of these, and then needs no proof."""


def check_sizes_of_data(context: CheckContext) -> Iterator[Finding]:
    reported = set()
    for condition, instance, is_soft in all_constraints(context):
        if is_soft or instance.reach >= Reach.MAYBE or condition in reported or Trait.ASSERTION in instance.node.traits:
            continue
        if diagnostic := _short_batch(condition) or _full_batches(condition) or _only_empty(condition):
            reported.add(condition)
            yield Finding.at(instance, diagnostic)


def _short_batch(condition: Condition) -> Diagnostic | None:
    if len(condition.symbols) != 1 or not (batch := min(condition.symbols)).attains_bounds:
        return None
    full, last = int(batch.greatest), int(batch.least)
    if not last:
        return None
    if condition.substitute({batch: last}) is not False or condition.substitute({batch: full}) is not True:
        return None
    message = f"this node takes a full batch of {full}, but fails on the dataset's last batch, of {last}"
    hint = "take the size from the batch's shape, or batch with drop_remainder=True"
    return warning(Code.SHORT_BATCH, message, hint=hint)


def _full_batches(condition: Condition) -> Diagnostic | None:
    """The walk lets such a node pass, since the sizes of short batches lie between the bounds too."""
    if not all(name.attains_bounds for name in condition.symbols):
        return None
    sizes = {name: int(name.greatest) for name in sorted(condition.symbols, key=lambda name: name.greatest)}
    if condition.substitute(sizes) is not False:
        return None
    batches = "a full batch" if len(sizes) == 1 else "full batches"
    message = f"this node fails on {batches} of {join_words([str(size) for size in sizes.values()])}"
    return warning(Code.SHAPE_MISMATCH, message, hint="batch the data with one size, after zipping it")


@lru_cache(maxsize=1024)
def _only_empty(condition: Condition) -> Diagnostic | None:
    """A single input size that must be 0 is a fixed size, and is reported as that."""
    names = sorted(condition.symbols)
    if len(names) == 1 and not is_data_dependent(names[0]):
        return None
    if any(condition.substitute(dict.fromkeys(names, size)) is True for size in _SAMPLE_SIZES):
        return None
    from shapelint.types.facts import Facts

    if not Facts([ge(symbol(name), 1) for name in names]).proves(negation(condition)):
        return None
    return warning(Code.ONLY_EMPTY, f"this node works only on empty tensors: it needs {condition}")

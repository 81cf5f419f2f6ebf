"""Whether the data lasts for the steps that are asked for, and whether an epoch ever ends."""

from __future__ import annotations

from collections.abc import Iterator

import tensorflow as tf

from shapelint.diagnostics import Code, Diagnostic, warning
from shapelint.fit.batches import Batches
from shapelint.fit.dialects import Dialect


def check_supply(dialect: Dialect, batches: Batches) -> Iterator[Diagnostic]:
    data, count = batches.data, batches.count
    steps, argument = data.steps, data.steps_argument
    if count == tf.data.INFINITE_CARDINALITY and not steps:
        message = f"{data.noun} never ends, and so neither does the first epoch"
        yield warning(Code.STEP_COUNT, message, hint=f"give {argument}, or do not repeat the data")
    if not steps or steps < 0 or not count or count < 0:
        return
    epoch = dialect.epoch_that_runs_out(batches, steps, count)
    if epoch is not None and epoch <= data.epochs:
        when = "" if data.is_validation else f" in epoch {epoch}"
        message = f"{argument} is {steps}, but {data.noun} runs out{when}: it has {count} batch{'es' * (count != 1)}"
        remedy = ", or repeat() the dataset" if batches.form == "dataset" else ""
        yield warning(Code.STEP_COUNT, message, hint=f"{argument} counts batches, not examples: leave it out{remedy}")

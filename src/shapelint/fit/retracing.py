"""For which shapes ``fit`` traces a step, and so whether a failure to trace it is sure to be the job's.

``tf_keras`` traces once, for the shapes that its dataset declares. Keras 3 traces for the first batch as it comes, and
when another differs, again with those sizes left open.
"""

from __future__ import annotations

from collections.abc import Sequence

from shapelint.fit.batches import Batches, declared_shape, static_sizes
from shapelint.fit.dialects import Dialect
from shapelint.fit.refusals import Refusal, TraceFailure
from shapelint.fit.steps import TracedStep, trace_step
from shapelint.fit.wording import on_later_batch, retell_failure
from shapelint.types import Shape

_STAND_IN_SIZE = 64


class Untraceable(Exception):
    """The step cannot be traced here, although the job may well run."""


def trace_as_fit_does(dialect: Dialect, batches: Batches, inputs: Sequence[Shape]) -> TracedStep:
    """One graph for every kind of batch. It raises a `Refusal` if the job would fail to trace its own."""
    components = batches.components
    if dialect.traces_real_batches:
        shapes = [each.common_shape for each in components]
    else:
        shapes = [declared_shape(each.spec) for each in components]
    try:
        return trace_step(dialect, batches, shapes)
    except TraceFailure as raised:
        failure = raised
    if not dialect.traces_real_batches:
        raise Refusal(retell_failure(failure, batches, inputs))

    # The failure may be due to a size that is open here, and that the real first batch has.
    first = [each.shapes[0] for each in components]
    if any(shape.rank is None for shape in first):
        raise Untraceable("only a real batch tells the ranks of its tensors: state them with tf.ensure_shape")
    is_known = all(shape.static is not None for shape in first)
    concrete = [Shape.of(static_sizes(shape, _STAND_IN_SIZE)) for shape in first]  # type: ignore[arg-type]
    again = failure if concrete == shapes else _failure(dialect, batches, concrete)
    if dialect.runs_eagerly and (again is None or again.has_users_code):
        raise Untraceable(f"it runs eagerly, and cannot be traced: {failure.reason}")
    if again and is_known:
        raise Refusal(retell_failure(again, batches, inputs))
    if again and again.raised_at == failure.raised_at:
        raise Refusal(retell_failure(failure, batches, inputs))
    if is_known:
        raise Refusal(on_later_batch(retell_failure(failure, batches, inputs), batches, batches.kinds - 1))
    raise Untraceable(f"it needs sizes that only a real batch tells: {failure.reason}")


def _failure(dialect: Dialect, batches: Batches, shapes: Sequence[Shape]) -> TraceFailure | None:
    try:
        trace_step(dialect, batches, shapes)
    except TraceFailure as failure:
        return failure
    return None

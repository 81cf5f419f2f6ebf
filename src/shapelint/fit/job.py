"""Going through a job as ``fit`` would: the data and the step of training, then those of validation."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import tensorflow as tf
from attrs import evolve
from tensorflow.python.util import nest

from shapelint.checks import CheckContext, Finding, run_checks, run_lints
from shapelint.checks.gaps import gaps_of
from shapelint.checks.options import Options
from shapelint.diagnostics import Code, Diagnostic, Severity, join_words, run_error
from shapelint.fit.arguments import bind, stages
from shapelint.fit.arrays import array_batches
from shapelint.fit.batches import Batches, Data, declared_shape
from shapelint.fit.call import Fit, line_of
from shapelint.fit.dialects import dialect_of
from shapelint.fit.isolation import isolated
from shapelint.fit.lints import check_uneven_axis, lint_step, needs_a_batch_of_padding, unchecked_indices
from shapelint.fit.pipelines import Pipeline, read_pipeline
from shapelint.fit.refusals import Refusal, refusal, refusing
from shapelint.fit.report import FitReport
from shapelint.fit.retracing import Untraceable, trace_as_fit_does
from shapelint.fit.runs import Run
from shapelint.fit.sequences import sequence_batches
from shapelint.fit.steps import TracedStep
from shapelint.fit.supply import check_supply
from shapelint.fit.wording import on_later_batch, retell, top_level_node
from shapelint.formats.live.assembler import Assembler
from shapelint.graph import Model
from shapelint.report.diagnose import diagnose
from shapelint.types import Shape, TensorType

_ABOUT_OPEN_INPUTS = (Code.FIXED_SIZE, Code.AMBIGUOUS_SQUEEZE)
"""Codes that are not reported for a step. Its dynamic sizes are merely unknown, and no client chooses them."""


class Infer(Protocol):
    def __call__(self, model: Model, *, options: Options, inputs: Mapping[str, TensorType]) -> CheckContext: ...


def check_fit(call: Fit, options: Options, infer: Infer) -> FitReport:
    job = _Job(call, options, infer)
    held_out = call.kwargs.get("validation_data")
    with isolated(call.model, *call.args[:1], call.kwargs.get("x"), held_out), job.dialect.whole_tracebacks():
        job.check()
    return job.report()


class _Job:
    def __init__(self, call: Fit, options: Options, infer: Infer) -> None:
        self.dialect = dialect_of(call.model)
        self._call = call
        self._options = options
        self._infer = infer
        self._diagnostics: list[Diagnostic] = []
        self._unchecked: list[str] = []
        self._training: CheckContext | None = None
        self._inputs = _declared_inputs(call.model)

    def report(self) -> FitReport:
        context = self._training or self._infer(Assembler().model(), options=self._options, inputs={})
        line = line_of(self._call)
        # Many ops call their inputs x and y, which would be taken for the arguments of `fit`.
        diagnostics = [evolve(each, source=each.source or line, inputs=()) for each in self._diagnostics]
        return FitReport(context, repr(self._call), diagnostics, list(dict.fromkeys(self._unchecked)))

    def check(self) -> None:
        try:
            with refusing("the model cannot be trained"):
                self.dialect.require_compiled()
            arguments = bind(self._call, self.dialect)
            self._note_other_code(arguments)
            for data in stages(arguments):
                self._check_stage(data)
        except Refusal as refused:
            self._diagnostics.append(refused.diagnostic)
            self._unchecked.append("the rest of the job, which does not get past the error")

    def _note_other_code(self, arguments: Mapping[str, Any]) -> None:
        if arguments["callbacks"]:
            self._unchecked.append("the callbacks")
        if self.dialect.overrides_fit:
            self._unchecked.append(f"what {type(self._call.model).__name__}.fit does beyond Keras's own")

    def _check_stage(self, data: Data) -> None:
        try:
            batches, pipeline = self._read(data)
            self._diagnostics += check_supply(self.dialect, batches)
            self._check_class_weights(batches)
            batches = self._for_one_replica(batches.as_far_as_used())
            step = trace_as_fit_does(self.dialect, batches, self._inputs)
        except Untraceable as reason:
            self._unchecked.append(f"the {'validation' if data.is_validation else 'training'} step ({reason})")
            return
        self._note_open_sizes(batches)
        run = self._run(step, batches, 0)
        if not data.is_validation:
            self._training = run.context
        if self._check_full_batch(run, pipeline):
            for kind in range(1, batches.kinds):
                self._check_later_batch(self._run(step, batches, kind))

    # The data

    def _read(self, data: Data) -> tuple[Batches, Pipeline | None]:
        x = data.x
        is_dataset, is_sequence = isinstance(x, tf.data.Dataset), self.dialect.is_sequence(x)
        if not is_dataset and not is_sequence and (x is None or nest.is_nested(x) or hasattr(x, "shape")):
            return array_batches(self.dialect, data), None
        if data.share != (0, 1):
            hint = "split the data yourself, and pass the rest as validation_data"
            raise refusal(f"validation_split needs arrays, but `x` is a {type(x).__name__.lstrip('_')}", hint)
        if is_dataset:
            pipeline = self._read_pipeline(data)
            return pipeline.batches, pipeline
        if is_sequence:
            batches = sequence_batches(self.dialect, data)
            if batches.count not in (1, 2, 3):
                self._unchecked.append(f"the batches of {data.noun} other than the first two and the last")
            return batches, None
        if isinstance(x, str | os.PathLike):
            raise refusal(f"{data.label((0,))} is a path, and fit takes the data itself")
        raise Untraceable(f"its data comes from a {type(x).__name__}, which is not run")

    def _read_pipeline(self, data: Data) -> Pipeline:
        pipeline = read_pipeline(self.dialect, data, lambda model: self._infer(model, options=self._options, inputs={}))
        batches, context = pipeline.batches, pipeline.context
        if context:
            found = diagnose(context, run_checks(context) + run_lints(context))
            self._diagnostics += [
                each.with_message(f"in the pipeline of {data.noun}, {each.message}") for each in found
            ]
            self._unchecked += gaps_of(context)
        else:
            self._unchecked.append(f"the pipeline of {data.noun} (its graph cannot be had without copying its arrays)")
        unread = [data.label(each.path) for each in batches.components if not each.values and each.path[0] < 2]
        if unread:
            self._unchecked.append(f"the values of {join_words(unread)} (a pipeline is not run)")
        if pipeline.may_end_short:
            self._unchecked.append(f"the last batch of {data.noun} (its size is not known)")
        if batches.count is None and data.steps:
            self._unchecked.append(f"whether {data.noun} lasts for {data.steps_argument}")
        return pipeline

    def _check_class_weights(self, batches: Batches) -> None:
        weights = batches.data.class_weight
        labels = next((each for each in batches.components if each.path == (1,)), None)
        if not weights or not self.dialect.needs_every_class_weighed or not labels or not labels.values:
            return
        shape = labels.common_shape
        is_sparse = shape.rank == 1 or (shape.rank is not None and shape[-1] == 1)
        if is_sparse and labels.values.are_all_used and (greatest := round(labels.values.greatest)) >= len(weights):
            message = f"`y` holds {greatest}, but class_weight has only the classes 0 to {len(weights) - 1}"
            self._diagnostics.append(run_error(Code.INDEX_OUT_OF_RANGE, message, hint="give every class a weight"))

    def _for_one_replica(self, batches: Batches) -> Batches:
        if self._call.model.distribute_strategy.num_replicas_in_sync == 1:
            return batches
        self._unchecked.append("how a batch is split among the replicas")
        return batches.with_any_rows()

    def _note_open_sizes(self, batches: Batches) -> None:
        labels = [batches.data.label(each.path) for each in batches.components if each.shapes[0][1:].static is None]
        if labels:
            self._unchecked.append(f"the sizes of {join_words(labels)} that only the data tells")

    # The steps

    def _run(self, step: TracedStep, batches: Batches, kind: int) -> Run:
        inputs = {
            each.name: TensorType(shape=each.shapes[kind], range=each.elements)
            for each in batches.components
            if each.is_dense
        }
        options = self._options._replace(runtime="xla") if self._call.model.jit_compile else self._options
        return Run(step, batches, kind, self._infer(step.model, options=options, inputs=inputs))

    def _check_full_batch(self, run: Run, pipeline: Pipeline | None) -> bool:
        """Check the step on a full batch, and return whether it runs."""
        found = self._engine_findings(run)
        does_run = not any(map(_is_error, found))
        lints = list(lint_step(run))
        explained = {each.diagnostic.code for each in lints}  # a lint explains a fault better than the engine
        found = [each for each in found if _is_error(each) or each.diagnostic.code not in explained]
        self._add(diagnose(run.context, [*found, *lints]))
        self._unchecked += [*gaps_of(run.context), *unchecked_indices(run)]
        given = [each.path for each in run.batches.components if each.path[0] == 0]
        declared = dict(zip(given, self._inputs)) if len(given) == len(self._inputs) else {}
        for component, axis in pipeline.uneven_axes if pipeline and does_run else ():
            if uneven := check_uneven_axis(run, component, axis, declared.get(component.path)):
                self._add([uneven])
                break
        return does_run

    def _check_later_batch(self, run: Run) -> None:
        errors = diagnose(run.context, list(filter(_is_error, self._engine_findings(run))))
        self._add(on_later_batch(each, run.batches, run.kind) for each in errors[:1])

    def _engine_findings(self, run: Run) -> list[Finding]:
        """The engine's findings for a step.

        The gradients and the update repeat the forward pass's faults, so theirs are reported only if it has none.
        """
        findings = run_checks(run.context) + run_lints(run.context)
        findings = [each for each in findings if each.diagnostic.code not in _ABOUT_OPEN_INPUTS]
        findings = [each for each in findings if not needs_a_batch_of_padding(each, run)]
        forward = [each for each in findings if not run.step.is_backward(top_level_node(each))]
        is_at_fault = any(_is_error(each) or each.diagnostic.code is Code.INDEX_OUT_OF_RANGE for each in forward)
        return [retell(each, run, self._inputs) for each in (forward if is_at_fault else findings)]

    def _add(self, diagnostics: Iterable[Diagnostic]) -> None:
        """Add diagnostics without repeats. One fault can appear in both steps, and at several nodes."""
        for each in diagnostics:
            told = {earlier.message for earlier in self._diagnostics}
            if told.isdisjoint([each.message, each.message.removeprefix("in validation, ")]):
                self._diagnostics.append(each)


def _is_error(finding: Finding) -> bool:
    return finding.diagnostic.severity is Severity.ERROR


def _declared_inputs(model: Any) -> Sequence[Shape]:
    """The model's input shapes. Empty for a subclassed model, or for one that is not built."""
    return [declared_shape(each) for each in getattr(model, "inputs", None) or ()]

"""Resources that a saved model reads, and that nothing fills when it is loaded."""

from __future__ import annotations

from collections.abc import Iterator

from shapelint.checks.finding import Finding, Subject
from shapelint.checks.locating import folded
from shapelint.diagnostics import Code, Fault
from shapelint.refiner import Step
from shapelint.signatures import loading_nodes, read_signatures

_VARIABLE = Fault(
    Code.CHECKPOINT_MISMATCH,
    "a signature reads the variable, but loading the model neither restores nor initializes it",
    hint="add it to the saver's variables, or run its initializer in the model's main op",
)
_TABLE = Fault(
    Code.UNINITIALIZED_TABLE,
    "a signature searches the table, but loading the model does not fill it",
    hint="export the model with main_op=tf.compat.v1.tables_initializer()",
)
_ITERATOR = Fault(
    Code.HANDLE_MISMATCH,
    "the iterator is read, but no node gives it a dataset",
    hint="keep its MakeIterator node when freezing the graph, or put a placeholder in the place of its elements",
)
_IF_NOT_LOADED = {"VarHandleOp": _VARIABLE, "VariableV2": _VARIABLE, "HashTable": _TABLE, "HashTableV2": _TABLE}
_READS = frozenset([
    "Gather", "GatherV2", "IteratorGetNext", "IteratorGetNextSync", "IteratorToStringHandle", "LookupTableFind",
    "LookupTableFindV2", "ReadVariableOp", "ResourceGather",
])  # fmt: skip


def check_loaded_resources(subject: Subject) -> Iterator[Finding]:
    """A server runs the restore op and the init op, then signatures. One of those may fill what another reads."""
    inference, model = subject.inference, subject.model
    if model.format != "saved_model":
        return iter(())
    signatures = read_signatures(model).values()
    served = inference.needed_by(entry.port[0] for each in signatures for entry in each.outputs)
    running = served | inference.needed_by(loading_nodes(model).values())
    return folded(
        Finding(fault, step.node)
        for step in _only_read(subject, [step for name, step in inference.plan.steps.items() if name in running])
        if step.name in served and (fault := _IF_NOT_LOADED.get(step.op.name))
        if fault is not _VARIABLE or model.meta.saver_def.restore_op_name  # or Python makes a saver of its own
    )


def check_iterators(subject: Subject) -> Iterator[Finding]:
    """A graph in memory may yet be given the node that is missing. A saved one is complete."""
    inference = subject.inference
    names = {op.name for op in inference.library.bound.values()}
    if subject.model.path is None or names.isdisjoint(["Iterator", "IteratorV2"]):
        return
    steps = list(inference.plan.steps.values())
    unfilled = {step.name for step in _only_read(subject, steps) if step.op.name.startswith("Iterator")}
    for step in steps:
        if step.op.name.startswith("IteratorGetNext") and step.sources and step.sources[0][0] in unfilled:
            is_fed = any(node == step.name for node, _ in inference.fed)
            if not is_fed and (subject.needed is None or step.name in subject.needed):
                yield Finding(_ITERATOR, step.node)


def _only_read(subject: Subject, steps: list[Step]) -> list[Step]:
    """The sources among ``steps`` that the rest only read, also under any name that they share."""
    plan = subject.inference.plan
    touched = {_identity(plan.steps[name]) for name, _ in subject.inference.fed}
    for step in steps:
        for name, _ in step.sources if step.op.name not in _READS else ():
            if (source := plan.steps.get(name)) and not _is_snapshot(step, source):
                touched.add(_identity(source))
    return [step for step in steps if not step.sources and _identity(step) not in touched]


def _identity(step: Step) -> str:
    return str(step.op.attrs.get("shared_name") or step.name)


def _is_snapshot(step: Step, source: Step) -> bool:
    """Whether ``step`` takes something from a resource that cannot be used to fill it."""
    return (step.op.name, source.op.name) == ("Identity", "VariableV2")

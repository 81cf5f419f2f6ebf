"""Inferring one node: checking its inputs, running its shape function, and typing what that returns."""

from __future__ import annotations

from shapelint.diagnostics import Code, Fault
from shapelint.errors import ShapelintError
from shapelint.refiner.context import InferenceContext, RuleFailure
from shapelint.refiner.effects import Effects
from shapelint.refiner.outcome import Outcome
from shapelint.refiner.plan import Step
from shapelint.registry import Output, Outputs
from shapelint.types import DType, dtypes
from shapelint.types.dims import MAX_INT
from shapelint.types.shape import MAX_RANK, SCALAR, UNKNOWN_SHAPE, Shape, Undetermined
from shapelint.types.tensor import Handle, TensorType

_HANDLE_CARRIERS = (dtypes.RESOURCE, dtypes.VARIANT, dtypes.STRING)
_MAX_NESTING = 8
_MAX_NESTED_PARTS = 256


def infer_node(step: Step, inputs: tuple[TensorType, ...], effects: Effects, trust_records: bool) -> Outcome:
    op = step.op
    output_dtypes = op.outputs.dtypes if op.outputs else (None,) * step.width
    faults = op.faults + op.input_faults(inputs)
    if op.rule is None or op.rule.function is None or not op.is_complete or faults:
        _let_handles_escape(inputs, effects)
        believed = trust_records and (op.op_def is None or not faults)
        shapes = op.extra("_output_shapes", "list(shape)") if believed else None
        if shapes and op.outputs is None:
            output_dtypes += (None,) * (len(shapes) - len(output_dtypes))
        padded = (*(shapes or ()), *[UNKNOWN_SHAPE] * len(output_dtypes))
        return Outcome(inputs, tuple(map(TensorType, output_dtypes, padded)), faults)

    context = InferenceContext(op, inputs, effects)
    try:
        outputs = _typed(op.rule.function(context), output_dtypes)
        return Outcome(inputs, outputs, context.faults, context.requirements, effects.calls)
    except Undetermined:
        faults = context.faults
    except RuleFailure as failure:
        faults, context.requirements = (failure.fault,), ()
    except ShapelintError:
        raise
    except Exception as error:
        message = f"the shape function of {op.name} failed: {type(error).__name__}: {error}"
        faults, context.requirements = (Fault(Code.INTERNAL_ERROR, message, at_load=True),), ()
    if not (faults and effects.has_read):  # or a reader's fault would wipe out the content that proves it
        _let_handles_escape(inputs, effects)
    return Outcome(inputs, tuple(map(TensorType, output_dtypes)), faults, context.requirements, effects.calls)


def _let_handles_escape(inputs: tuple[TensorType, ...], effects: Effects) -> None:
    """A node that is not understood may put anything in a resource. Variables are taken to keep their shapes."""
    for tensor in inputs:
        if tensor.handle and tensor.handle.resources and tensor.handle.kind != "variable":
            effects.write(tensor.handle, Handle(tensor.handle.kind))


def _typed(result: Outputs, output_dtypes: tuple[DType | None, ...]) -> tuple[TensorType, ...]:
    if result is None:
        return tuple(map(TensorType, output_dtypes))
    if isinstance(result, (Shape, TensorType, Handle)):
        if len(output_dtypes) == 1:
            return (_with_dtype(result, output_dtypes[0]),)
        return tuple([_with_dtype(result, dtype) for dtype in output_dtypes])
    if len(result) != len(output_dtypes):
        raise TypeError(f"it returned {len(result)} outputs, and the op has {len(output_dtypes)}")
    return tuple(map(_with_dtype, result, output_dtypes))


def _with_dtype(output: Output, dtype: DType | None) -> TensorType:
    if isinstance(output, Shape):
        return TensorType(dtype, _representable(output))
    if isinstance(output, Handle):
        return TensorType(dtype, SCALAR, None, _bounded(output))
    if dtype is dtypes.VARIANT and output.handle:
        output = output._replace(handle=_bounded(output.handle))
    if output.dtype is dtype:
        _representable(output.shape)
        return output
    _, shape, value, handle, dead = output
    if handle and dtype and not (dtype.is_ref or dtype in _HANDLE_CARRIERS):
        handle = None
    return TensorType(dtype, _representable(shape), value, handle, dead)


def _bounded(handle: Handle) -> Handle:
    """``handle``, less what its parts hold in turn if containers within containers have made that too much."""
    level, count = handle.parts, 0
    for _ in range(_MAX_NESTING):
        level = tuple([inner for part in level if part.handle for inner in part.handle.parts])
        if not level:
            return handle
        if (count := count + len(level)) > _MAX_NESTED_PARTS:
            break
    return handle._replace(parts=tuple(part._replace(handle=None) for part in handle.parts))


def _representable(shape: Shape) -> Shape:
    if shape is not UNKNOWN_SHAPE:
        if len(shape) > MAX_RANK:
            raise RuleFailure(Fault(Code.INVALID_ARGUMENT, f"the output would have more than {MAX_RANK} dimensions"))
        for dim in shape:
            if type(dim) is int and not 0 <= dim <= MAX_INT:
                raise RuleFailure(Fault(Code.INVALID_ARGUMENT, f"the output would have the impossible shape {shape}"))
    return shape

"""Inferring one node: checking its inputs, running its shape function, and typing what that returns."""

from __future__ import annotations

from shapelint.diagnostics import Code, Diagnostic, import_error, run_error
from shapelint.errors import ShapelintError
from shapelint.refiner.effects import DetachedEffects, WalkEffects
from shapelint.refiner.resolved import ResolvedNode
from shapelint.refiner.results import NodeResult
from shapelint.registry import Output, Outputs
from shapelint.rules import Effects, InferenceContext, RuleFailure
from shapelint.types import DType, dtypes
from shapelint.types.dims import MAX_INT
from shapelint.types.shape import MAX_RANK, SCALAR, UNKNOWN_SHAPE, Shape, Undetermined
from shapelint.types.tensor import Handle, TensorType

_HANDLE_CARRIERS = (dtypes.RESOURCE, dtypes.VARIANT, dtypes.STRING)
_MAX_NESTING = 8
_MAX_NESTED_PARTS = 256


def apply_rule(
    node: ResolvedNode, inputs: tuple[TensorType, ...], effects: WalkEffects | DetachedEffects
) -> NodeResult:
    op = node.op
    output_dtypes = op.outputs.dtypes if op.outputs else (None,) * node.outputs_used
    diagnostics = op.diagnostics + op.input_diagnostics(inputs)
    if op.rule is None or op.rule.function is None or not op.is_complete or diagnostics:
        _let_handles_escape(inputs, effects)
        believes_record = effects.trusts_records and (op.op_def is None or not diagnostics)
        shapes = (op.recorded_shapes or ()) if believes_record else ()
        if op.outputs is None:
            output_dtypes += (None,) * (len(shapes) - len(output_dtypes))
        padded = (*shapes, *[UNKNOWN_SHAPE] * len(output_dtypes))
        return NodeResult(inputs, tuple(map(TensorType, output_dtypes, padded)), diagnostics)

    context = InferenceContext(op, inputs, effects)
    try:
        outputs = _typed(op.rule.function(context), output_dtypes)
        return NodeResult(inputs, outputs, context.diagnostics, context.constraints, effects.calls)
    except Undetermined:
        diagnostics, constraints = context.diagnostics, context.constraints
    except RuleFailure as failure:
        diagnostics, constraints = (failure.diagnostic,), ()
    except ShapelintError:
        raise
    except Exception as error:
        diagnostics, constraints = (_internal_error(op.name, error),), ()
    # An error in what the node read from a resource would vanish on the next walk if the resource became unknown.
    if not (diagnostics and effects.has_read):
        _let_handles_escape(inputs, effects)
    return NodeResult(inputs, tuple(map(TensorType, output_dtypes)), diagnostics, constraints, effects.calls)


def _internal_error(op: str, error: Exception) -> Diagnostic:
    return import_error(Code.INTERNAL_ERROR, f"the shape function of {op} failed: {type(error).__name__}: {error}")


def _let_handles_escape(inputs: tuple[TensorType, ...], effects: Effects) -> None:
    """A node that is not understood may put anything in a resource."""
    for tensor in inputs:
        if tensor.handle and tensor.handle.resources and not tensor.handle.survives_opaque_ops:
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
    handle = output.handle
    if handle and dtype and not (dtype.is_ref or dtype in _HANDLE_CARRIERS):
        handle = None
    return TensorType(dtype, _representable(output.shape), output.value, handle, output.dead)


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
            raise RuleFailure(
                run_error(Code.INVALID_ARGUMENT, f"the output would have more than {MAX_RANK} dimensions")
            )
        for dim in shape:
            if type(dim) is int and not 0 <= dim <= MAX_INT:
                raise RuleFailure(
                    run_error(Code.INVALID_ARGUMENT, f"the output would have the impossible shape {shape}")
                )
    return shape

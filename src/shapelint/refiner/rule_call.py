"""Inferring one node: checking its inputs, running its shape function, and typing what that returns."""

from __future__ import annotations

from attrs import evolve

from shapelint.diagnostics import Code, Diagnostic, import_error, run_error
from shapelint.errors import DeclarationError, LoadError, Undetermined
from shapelint.refiner.detached import DetachedEffects
from shapelint.refiner.effects import WalkEffects
from shapelint.refiner.fed_values import moves_fed_values, vouched_for, with_fed_range
from shapelint.refiner.obligations import state_obligations
from shapelint.refiner.proving import named
from shapelint.refiner.resolved import ResolvedNode
from shapelint.registry import Definition, Output, Outputs, Trait
from shapelint.rules import Concern, Effects, InferenceContext, RuleFailure
from shapelint.rules.arguments import Derived, apply_rule, apply_to_results
from shapelint.rules.binding import DISCRETE
from shapelint.types import DType, dtypes
from shapelint.types.dims import MAX_INT, UNKNOWN
from shapelint.types.shape import MAX_RANK, SCALAR, UNKNOWN_SHAPE, Shape
from shapelint.types.tensor import Handle, TensorType, fitted_to_shape, with_range

_HANDLE_CARRIERS = (dtypes.RESOURCE, dtypes.VARIANT, dtypes.STRING)
_MAX_NESTING = 8
_MAX_NESTED_PARTS = 256


def infer_outputs(
    node: ResolvedNode, context: InferenceContext, effects: WalkEffects | DetachedEffects
) -> tuple[TensorType, ...]:
    """The types of a node's outputs. Its diagnostics and constraints are left in the context."""
    op = node.op
    output_dtypes = op.outputs.dtypes if op.outputs else (None,) * node.outputs_used
    context.diagnostics = op.diagnostics + op.input_diagnostics(context.arguments)
    if op.definition is None or op.definition.shape is None or not op.is_complete or context.diagnostics:
        outputs = _opaque(context, output_dtypes)
    else:
        outputs = _run(op.definition, context, output_dtypes, effects)
    if effects.is_proving and Trait.MUST_BE_FED not in op.traits:
        if effects.has_unfollowed_call:
            context.cannot_prove(
                "the call is recursive or nested too deeply, so it is not followed", concern=Concern.OPAQUE
            )
        outputs = tuple([named(context, vouched_for(op.traits, output)) for output in outputs])
    return outputs


def _opaque(c: InferenceContext, output_dtypes: tuple[DType | None, ...]) -> tuple[TensorType, ...]:
    """The outputs of a node whose shape function is absent or cannot run: those that it records, or unknown ones."""
    op = c.op
    _let_handles_escape(c.arguments, c.effects)
    if op.definition is None:
        c.cannot_prove("{} has no shape function", op.name, concern=Concern.NOT_MODELLED)
    else:
        c.cannot_prove("what {} runs is not in the graph", op.name, concern=Concern.OPAQUE)
    believes_record = c.effects.trusts_records and (op.op_def is None or not c.diagnostics)
    shapes = (op.recorded_shapes or ()) if believes_record else ()
    if op.outputs is None:
        output_dtypes += (None,) * (len(shapes) - len(output_dtypes))
    return tuple(map(TensorType, output_dtypes, (*shapes, *[UNKNOWN_SHAPE] * len(output_dtypes))))


def _run(
    definition: Definition,
    c: InferenceContext,
    output_dtypes: tuple[DType | None, ...],
    effects: WalkEffects | DetachedEffects,
) -> tuple[TensorType, ...]:
    assert definition.shape is not None
    derived: Derived = {}
    try:
        outputs = _typed(apply_rule(definition.shape, c, derived), output_dtypes)
        moves_fed = effects.is_proving and moves_fed_values(definition.traits, c.arguments)
        if moves_fed or (c.op.outputs and c.op.outputs.has_discrete and any(map(_lacks_elements, outputs))):
            outputs = _with_ranges(definition, c, outputs, derived, moves_fed)
        if effects.is_proving:
            state_obligations(definition, c, outputs, derived)
        return outputs
    except Undetermined as unknown:
        c.cannot_prove("it cannot be checked, since {}", unknown, concern=Concern.UNKNOWN_SHAPE)
    except RuleFailure as failure:
        c.diagnostics, c.constraints = (failure.diagnostic,), ()
    except (DeclarationError, LoadError):
        raise
    except Exception as error:
        c.diagnostics, c.constraints = (_internal_error(c.op.name, error),), ()
    # An error in what the node read from a resource would vanish on the next walk if the resource became unknown.
    if not (c.diagnostics and effects.has_read):
        _let_handles_escape(c.arguments, effects)
    return tuple(map(TensorType, output_dtypes))


def _with_ranges(
    definition: Definition, c: InferenceContext, outputs: tuple[TensorType, ...], derived: Derived, moves_fed: bool
) -> tuple[TensorType, ...]:
    """``outputs``, with what the op's range rule says of the unknown integers and booleans in them."""
    if definition.ranges is None:
        return outputs
    unanswered = c.unanswered
    try:
        found = apply_to_results(definition.ranges, c, outputs, derived)
    except Undetermined:
        return outputs
    finally:
        c.unanswered = unanswered  # a range rule checks nothing, so what it is not told costs only precision
    ranges = found if isinstance(found, list) else [found] * len(outputs)
    if moves_fed:
        outputs = tuple(map(with_fed_range, outputs, ranges))
    return tuple(
        [with_range(output, each) if _lacks_elements(output) else output for output, each in zip(outputs, ranges)]
    )


def _lacks_elements(tensor: TensorType) -> bool:
    return tensor.dtype in DISCRETE and (tensor.value is None or UNKNOWN in tensor.value)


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
    output = fitted_to_shape(output)
    given, shape, value, handle, dead, elements = output
    _representable(shape)
    if handle and dtype is dtypes.VARIANT:
        handle = _bounded(handle)
    elif given is dtype:
        return output
    elif handle and dtype and not (dtype.is_ref or dtype in _HANDLE_CARRIERS):
        handle = None
    return TensorType(dtype, shape, value, handle, dead, elements)


def _bounded(handle: Handle) -> Handle:
    """``handle``, less what its parts hold in turn if containers within containers have made that too much."""
    level, count = handle.parts, 0
    for _ in range(_MAX_NESTING):
        level = tuple([inner for part in level if part.handle for inner in part.handle.parts])
        if not level:
            return handle
        if (count := count + len(level)) > _MAX_NESTED_PARTS:
            break
    return evolve(handle, parts=tuple(part._replace(handle=None) for part in handle.parts))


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

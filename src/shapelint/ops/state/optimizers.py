"""The ops that apply one step of an optimizer. They differ only in their signatures, so they share rules."""

import operator
from functools import partial

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import BOOLEANS, COMPLEX, FLOATS, INDICES
from shapelint.ops.common.handles import prove_known_variable, variable
from shapelint.ops.common.positions import check_range
from shapelint.ops.common.sizes import equal_shapes
from shapelint.registry import ALL, Proof, Results, define, defines, derived, named
from shapelint.rules import InferenceContext, Input, Inputs
from shapelint.types import DType, Shape, TensorType, dtypes, ge, gt

_SIGNS = {"positive": operator.gt, "0 or more": operator.ge, "0 or less": operator.le}
_OPTIONS = dict.fromkeys(("use_locking", "use_nesterov", "update_slots", "multiply_linear_by_lr"), BOOLEANS)


def _ops(form: str, optimizers: str) -> list[str]:
    """Each optimizer has an op for references, and one for resources."""
    return [f"{prefix}{form}{name}" for prefix in ("", "Resource") for name in optimizers.split()]


def _variables(c: InferenceContext) -> Inputs:
    """The inputs that the op changes: the variable, and then its slots."""
    assert c.op.inputs is not None
    declared = zip(c.operands, c.op.inputs.dtypes)
    return tuple(operand for operand, dtype in declared if dtype and (dtype.is_ref or dtype is dtypes.RESOURCE))


def _state(
    c: InferenceContext,
    variables: Inputs = derived(_variables),
    dtype: DType = named("T"),
    gradient: Input = named("grad", "delta"),
    indices: Input | None = None,
    vhat: Input | None = None,
) -> Shape:
    """The shape that the variable shares with its slots. All other inputs but the gradient's are scalars."""
    shape = variable(c, variables[0], dtype)
    for slot in variables[1:]:
        held = variable(c, slot, dtype)
        if vhat is None or slot.port != vhat.port:
            shape = c.merge(shape, held, f"the shapes of the variable and of its slot '{slot.name}'")
            continue
        c.assume(equal_shapes(shape, held), "the variable and its slot 'vhat' may differ in shape")
        if shape.merge(held) is None:  # the kernel does not check this slot
            c.warn("the variable has shape {}, but its slot 'vhat' has {}", shape, held, code=Code.SHAPE_MISMATCH)
    for operand in c.operands[len(variables) :]:
        if operand.port not in (gradient.port, indices and indices.port):
            operand.ranked(0)
    return shape


def _check_sign(c: InferenceContext, hyperparameter: Input, sign: str) -> None:
    value = hyperparameter.element()
    if isinstance(value, float):
        c.require(_SIGNS[sign](value, 0), "input '{}' must be {}, but is {}", hyperparameter.name, sign, value)
    else:
        c.cannot_prove("input '{}' must be {}, and is only known at run time", hyperparameter.name, sign)


def _check_signs(
    c: InferenceContext,
    lr: Input,
    l1: Input,
    l2: Input,
    l2_shrinkage: Input | None = None,
    lr_power: Input | None = None,
    multiply_linear_by_lr: bool = False,
) -> None:
    """Only a few kernels look at their hyperparameters."""
    _check_sign(c, lr, "0 or more" if multiply_linear_by_lr else "positive")
    for strength in filter(None, (l1, l2, l2_shrinkage)):
        _check_sign(c, strength, "0 or more")
    if lr_power:
        _check_sign(c, lr_power, "0 or less")


def _prove_step(c: InferenceContext, results: Results, variables: Inputs = derived(_variables)) -> None:
    for each in variables:
        prove_known_variable(c, each)


_STEP = Proof(data=ALL, covers={"T": FLOATS | COMPLEX, "Tindices": INDICES, **_OPTIONS}, check=_prove_step)


# On the whole variable


@defines(
    [
        *_ops("Apply", "AdaMax Adadelta Adagrad AdagradDA AdagradV2 Adam AddSign CenteredRMSProp Ftrl FtrlV2"),
        *_ops("Apply", "GradientDescent Momentum PowerSign ProximalGradientDescent RMSProp"),
        "ResourceApplyAdamWithAmsgrad",
        "ResourceApplyKerasMomentum",
    ],
    proof=_STEP,
)
def apply_dense(
    c: InferenceContext, var: Input, gradient: Input = named("grad", "delta"), shape: Shape = derived(_state)
) -> TensorType:
    return var.type._replace(shape=c.merge(shape, gradient.shape, "the shapes of the variable and its gradient"))


@defines(_ops("Apply", "ProximalAdagrad"), proof=_STEP)
def apply_dense_with_signs(
    c: InferenceContext, stepped: TensorType = derived(apply_dense), _: None = derived(_check_signs)
) -> TensorType:
    return stepped


# On some of its rows


@defines(_ops("SparseApply", "Adagrad AdagradDA AdagradV2 ProximalGradientDescent"), proof=_STEP)
def apply_sparse(
    c: InferenceContext,
    var: Input,
    grad: Input,
    indices: Input,
    state: Shape = derived(_state),
    *,
    takes_empty_rows: bool = False,
) -> TensorType:
    shape, gradient = c.ranked(state, "the variable", min_rank=1), grad.ranked(min_rank=1)
    c.same(gradient[0], indices.ranked(1)[0], "the numbers of gradient rows and of indices")
    row = c.merge(shape[1:], gradient[1:], "the rows of the variable and of its gradient")
    if not takes_empty_rows:
        c.require(gt(row.size, 0), "the variable's rows have the shape {}, which is empty", row)
    if rows := indices.constants():
        c.require(ge(min(rows), 0), "index {} is negative", min(rows))
        c.require(gt(shape[0], max(rows)), "index {} is beyond the variable's {} rows", max(rows), shape[0])
    else:
        check_range(c, indices, [shape[0]])
    return var.type._replace(shape=Shape(shape[0]) + row)


define(
    [*_ops("SparseApply", "Adadelta CenteredRMSProp Momentum RMSProp"), "ResourceSparseApplyKerasMomentum"],
    partial(apply_sparse, takes_empty_rows=True),
    proof=_STEP,
)


@defines(_ops("SparseApply", "Ftrl FtrlV2 ProximalAdagrad"), proof=_STEP)
def apply_sparse_with_signs(
    c: InferenceContext, stepped: TensorType = derived(apply_sparse), _: None = derived(_check_signs)
) -> TensorType:
    return stepped

"""The ops that apply one step of an optimizer. They differ only in their signatures, so they share rules."""

import operator

from shapelint.diagnostics import Code
from shapelint.ops.common.handles import variable
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import Shape, TensorType, dtypes, ge, gt

_SPARSE = (
    "Adadelta", "Adagrad", "AdagradDA", "AdagradV2", "CenteredRMSProp", "Ftrl", "FtrlV2", "Momentum",
    "ProximalAdagrad", "ProximalGradientDescent", "RMSProp",
)  # fmt: skip
_DENSE = (*_SPARSE, "AdaMax", "Adam", "AddSign", "GradientDescent", "PowerSign")

_SIGNS = {"positive": operator.gt, "0 or more": operator.ge, "0 or less": operator.le}
_REGULARISED = {"lr": "positive", "l1": "0 or more", "l2": "0 or more"}
_FTRL = {**_REGULARISED, "l2_shrinkage": "0 or more", "lr_power": "0 or less"}
_CHECKED_SIGNS = {
    "ApplyProximalAdagrad": _REGULARISED,
    "SparseApplyProximalAdagrad": _REGULARISED,
    "SparseApplyFtrl": _FTRL,
    "SparseApplyFtrlV2": _FTRL,
}

_ACCEPT_EMPTY_ROWS = ("Adadelta", "Momentum", "RMSProp")


def _state(c: InferenceContext) -> Shape:
    """The shape that the variable shares with its slots. Every input but the gradient and its indices is checked."""
    assert c.op.op_def is not None
    shape = variable(c, "var", c.attr("T"))
    for arg in c.op.op_def.inputs[1:]:
        if arg.is_ref or arg.dtype is dtypes.RESOURCE:
            slot = variable(c, arg.name, c.attr("T"))
            if arg.name != "vhat":
                shape = c.merge(shape, slot, f"the shapes of the variable and of its slot '{arg.name}'")
            elif shape.merge(slot) is None:  # the kernel does not check this slot
                c.warn("the variable has shape {}, but its slot 'vhat' has {}", shape, slot, code=Code.SHAPE_MISMATCH)
        elif arg.name not in ("grad", "delta", "indices"):
            _check_hyperparameter(c, arg.name)
    return shape


def _check_hyperparameter(c: InferenceContext, name: str) -> None:
    value, sign = c.scalar(name), _CHECKED_SIGNS.get(c.op.name.removeprefix("Resource"), {}).get(name)
    if sign == "positive" and c.attr("multiply_linear_by_lr", False):
        sign = "0 or more"
    if sign and isinstance(value, float):
        c.require(_SIGNS[sign](value, 0), "input '{}' must be {}, but is {}", name, sign, value)


@shape_fn(
    *[f"{prefix}Apply{name}" for prefix in ("", "Resource") for name in _DENSE],
    "ResourceApplyAdamWithAmsgrad",
    "ResourceApplyKerasMomentum",
)
def apply_dense(c: InferenceContext) -> TensorType:
    gradient = c.input("grad" if c.has_input("grad") else "delta")
    return c.tensor("var")._replace(shape=c.merge(_state(c), gradient, "the shapes of the variable and its gradient"))


@shape_fn(
    *[f"{prefix}SparseApply{name}" for prefix in ("", "Resource") for name in _SPARSE],
    "ResourceSparseApplyKerasMomentum",
)
def apply_sparse(c: InferenceContext) -> TensorType:
    shape, gradient = c.ranked(_state(c), "the variable", min_rank=1), c.input("grad", min_rank=1)
    c.same(gradient[0], c.input("indices", 1)[0], "the numbers of gradient rows and of indices")
    row = c.merge(shape[1:], gradient[1:], "the rows of the variable and of its gradient")
    if not c.op.name.endswith(_ACCEPT_EMPTY_ROWS):
        c.require(gt(row.size, 0), "the variable's rows have the shape {}, which is empty", row)
    if indices := c.constants("indices"):
        c.require(ge(min(indices), 0), "index {} is negative", min(indices))
        c.require(gt(shape[0], max(indices)), "index {} is beyond the variable's {} rows", max(indices), shape[0])
    return c.tensor("var")._replace(shape=Shape(shape[0]) + row)
